#include "core/ops/computation.h"

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/ops/device_plan.h"
#include "core/ops/onnx/onnx_tensor.h"
#include "core/ops/parameter.h"

namespace tl {

namespace {

TensorDesc completed(TensorDesc output, const TensorDesc& input) {
    if (output.layout.batchRank() > 1 && productOf(output.batchShape) != output.size.n) {
        output.batchShape = input.batchShape;
    }
    if (output.batchShape.size() != output.layout.batchRank() ||
        productOf(output.batchShape) != output.size.n) {
        const bool isAllOnes = output.size.n == 1 && input.size.n == 1;
        output = output.withLayout(isAllOnes ? output.layout : output.layout.withBatchRank(1));
    }
    for (const Axis axis : kAllAxes) {
        output.layout = output.size[axis] > 1 ? output.layout.with(axis) : output.layout;
    }
    return input.size.c == output.size.c ? output : output.withoutProfile();
}

}  // namespace

Computation::Computation(std::vector<TensorDesc> inputs, const TensorDesc& output)
    : inputs_(std::move(inputs)), output_(inputs_.empty() ? output : completed(output, inputs_.front())) {
    checkedByteCount(output_.shape(), sizeOf(output_.dtype));
}

std::vector<Tile> Computation::inputTiles(const Region& outputRegion) const {
    if (outputRegion != output().whole()) {
        return partialInputTiles(outputRegion);
    }
    std::vector<Tile> tiles(inputs_.size());
    std::ranges::transform(inputs_, tiles.begin(), Tile::of);
    return tiles;
}

std::vector<Tile> Computation::partialInputTiles(const Region& outputRegion) const {
    return {{input(), inputRegion(outputRegion)}};
}

std::int64_t Computation::bytesMoved() const {
    std::int64_t bytes = output().byteCount();
    for (const TensorDesc& each : inputs_) {
        bytes += each.byteCount();
    }
    return bytes;
}

bool Computation::hasFiniteTerms(const TileReader& in, const Dims& at) const {
    // A double does not overflow, so only an input that is not finite makes such a reference.
    return std::isfinite(reference(in, at));
}

Region Computation::inputRegion(const Region& outputRegion) const {
    Region region = outputRegion;
    region.size.c = input().size.c;
    return region;
}

std::vector<Schedule> Computation::variations(const DeviceTraits& /*device*/) const {
    return {};
}

std::span<const Parameter> Computation::declaredParameters() const {
    return {};
}

OnnxTensor Computation::toOnnx(const std::vector<OnnxTensor>& /*in*/) const {
    throw UserError("ONNX has no operators for it");
}

}  // namespace tl
