#include "core/tensor/tensor.h"

#include <stdexcept>
#include <utility>

#include "core/tensor/element.h"

namespace tl {
namespace {

void requireByteCount(const TensorDesc& desc, std::size_t count) {
    if (std::cmp_not_equal(desc.byteCount(), count)) {
        throw std::logic_error("the values do not fill a tensor of " + desc.text());
    }
}

}  // namespace

Tensor::Tensor(const TensorDesc& desc, Bytes bytes)
    : Tensor(desc, std::make_shared<const Bytes>(std::move(bytes))) {}

Tensor::Tensor(const TensorDesc& desc, std::shared_ptr<const Bytes> bytes)
    : desc_(desc), bytes_(std::move(bytes)) {
    requireByteCount(desc, bytes_->size());
}

Tensor Tensor::fromValues(const TensorDesc& desc, std::span<const double> values) {
    Bytes bytes(values.size() * sizeOf(desc.dtype));
    std::int64_t index = 0;
    for (const double value : values) {
        storeElement(desc.dtype, bytes.data(), index++, value);
    }
    return {desc, std::move(bytes)};
}

double Tensor::at(std::int64_t index) const {
    return loadElement(desc_.dtype, bytes_->data(), index);
}

double Tensor::at(const Dims& position) const {
    return at(position.dot(desc_.strides()));
}

std::vector<double> Tensor::values() const {
    std::vector<double> result(desc_.elementCount());
    for (std::int64_t i = 0; i < desc_.elementCount(); ++i) {
        result[i] = at(i);
    }
    return result;
}

Tensor Tensor::reinterpreted(const TensorDesc& desc) const {
    requireByteCount(desc, bytes_->size());
    Tensor result = *this;
    result.desc_ = desc;
    return result;
}

Tensor Tensor::withLayout(Layout layout) const {
    const TensorDesc desc = desc_.withLayout(layout);
    const auto longAxes = [this](const Layout& order) {
        std::vector<Axis> axes(order.axes().begin(), order.axes().end());
        std::erase_if(axes, [this](Axis axis) { return desc_.size[axis] == 1; });
        return axes;
    };
    if (longAxes(layout) == longAxes(desc_.layout)) {
        return reinterpreted(desc);
    }
    if (longAxes(layout).size() != longAxes(desc_.layout).size()) {
        throw std::logic_error(layout.name() + " cannot hold " + desc_.text());
    }
    Bytes bytes(desc.byteCount());
    copyRegion(*this, desc_.whole(), desc, bytes.data(), {});
    return {desc, std::move(bytes)};
}

Tensor Tensor::cropped(const Region& region) const {
    if (region == desc_.whole()) {
        return *this;
    }
    const TensorDesc desc = desc_.cropped(region);
    Bytes bytes(desc.byteCount());
    copyRegion(*this, region, desc, bytes.data(), {});
    return {desc, std::move(bytes)};
}

Tensor convertedTo(const Tensor& tensor, DType type) {
    return tensor.desc().dtype == type ? tensor
                                       : Tensor::fromValues(tensor.desc().withType(type), tensor.values());
}

void copyRegion(const Tensor& source, const Region& region, const TensorDesc& targetDesc, std::byte* target,
                const Dims& origin) {
    const Dims from = source.desc().strides();
    const Dims to = targetDesc.strides();
    const Layout order = targetDesc.asImages().layout.with(Axis::N).with(Axis::C);
    const std::span<const Axis> axes = order.axes();

    // Inner axes that are contiguous on both sides are copied as one run.
    Dims count = region.size;
    std::int64_t run = 1;
    for (std::size_t i = axes.size(); i-- > 0;) {
        if (count[axes[i]] > 1 && (from[axes[i]] != run || to[axes[i]] != run)) {
            break;
        }
        run *= std::exchange(count[axes[i]], 1);
    }

    const std::int64_t size = sizeOf(targetDesc.dtype);
    Dims at;
    for (std::int64_t left = count.product(); left > 0; --left) {
        std::memcpy(target + (origin + at).dot(to) * size,
                    source.bytes().data() + (region.origin + at).dot(from) * size, run * size);
        for (std::size_t i = axes.size(); i-- > 0;) {
            if (++at[axes[i]] < count[axes[i]]) {
                break;
            }
            at[axes[i]] = 0;
        }
    }
}

}  // namespace tl
