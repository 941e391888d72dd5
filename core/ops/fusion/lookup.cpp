#include "core/ops/fusion/lookup.h"

#include <algorithm>
#include <cmath>

#include "core/ops/common/onnx_planes.h"
#include "core/ops/device_plan.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

class IndexedLookup final : public LookupComputation {
public:
    using LookupComputation::LookupComputation;

    double apply(double value, std::int64_t channel) const override {
        if (isAlpha(channel)) {
            return value * *lookup().alphaScale;
        }
        const Interval& domain = lookup().domain;
        const double inside = std::clamp(value, domain.low, domain.high);
        if (inside != value && lookup().outside != Outside::Clamp) {
            return lookup().outside == Outside::Keep ? value : lookup().fill;
        }
        return lookup().columns[columnOf(channel)][static_cast<std::size_t>(inside - domain.low)];
    }

    std::vector<Snippet> snippets() const override {
        const Interval values = limitsOf(input().dtype);
        const auto length = static_cast<std::int64_t>(values.width()) + 1;
        Snippet snippet{"pointwise/lut.cl", {{"INTERPOLATES", "0"}}, {{}}, {}, true};
        std::int64_t entries = 0;
        for (std::int64_t channel = 0; channel < output().size.c; ++channel) {
            if (channel < std::ssize(lookup().columns) || isAlpha(channel)) {
                snippet.constants.resize((entries + length) * sizeOf(output().dtype));
                for (std::int64_t i = 0; i < length; ++i) {
                    const double entry = apply(values.low + static_cast<double>(i), channel);
                    storeElement(output().dtype, snippet.constants.data(), entries++, entry);
                }
            }
            snippet.perChannel[0].push_back(entries - length - static_cast<std::int64_t>(values.low));
        }
        const bool hasOneByteTable = input().dtype == DType::U8 && std::ssize(snippet.constants) == length;
        snippet.defines.emplace_back("HAS_ONE_BYTE_TABLE", hasOneByteTable ? "1" : "0");
        return only(std::move(snippet));
    }
};

/// Its arithmetic is f32 throughout, so that every device finds the same entry.
class InterpolatedLookup final : public LookupComputation {
public:
    using LookupComputation::LookupComputation;

    double apply(double value, std::int64_t channel) const override {
        const auto x = static_cast<float>(value);
        if (isAlpha(channel) || std::isnan(x)) {
            return x * header_.alphaScale;
        }
        if ((x < header_.low || x > header_.high) && lookup().outside != Outside::Clamp) {
            return lookup().outside == Outside::Keep ? x : header_.fill;
        }
        const float scaled = (x - header_.low) * header_.entriesPerUnit;
        const float position =
            x < header_.high ? std::fmin(std::fmax(scaled, 0.0F), header_.lastEntry) : header_.lastEntry;
        const std::vector<double>& column = lookup().columns[columnOf(channel)];
        const auto entry = static_cast<std::size_t>(position);
        const auto below = static_cast<float>(column[entry]);
        const auto above = static_cast<float>(column[std::min(entry + 1, column.size() - 1)]);
        return std::fma(position - static_cast<float>(entry), above - below, below);
    }

    std::vector<Snippet> snippets() const override {
        Snippet snippet{"pointwise/lut.cl", {{"INTERPOLATES", "1"}}, {{}, {}}, {}, true};
        appendBytes(snippet.constants, std::span(&header_, 1));
        for (const std::vector<double>& column : lookup().columns) {
            std::vector<float> entries(column.begin(), column.end());
            entries.push_back(entries.back());
            appendBytes<float>(snippet.constants, entries);
        }
        for (std::int64_t channel = 0; channel < output().size.c; ++channel) {
            snippet.perChannel[0].push_back(columnOf(channel) * (lookup().columns[0].size() + 1));
            snippet.perChannel[1].push_back(isAlpha(channel) ? 1 : 0);
        }
        return only(std::move(snippet));
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        std::vector<double> entries;
        for (const std::vector<double>& column : lookup().columns) {
            entries.insert(entries.end(), column.begin(), column.end());
            entries.push_back(column.back());
        }
        const OnnxValue x = in[0].floats();
        const OnnxValue position = ((x - header_.low) * header_.entriesPerUnit)
                                       .clamped(0, header_.lastEntry)
                                       .unless(x.atLeast(header_.high) | x.isNan(), header_.lastEntry);
        const OnnxValue entry = position.floor();
        const OnnxValue first = entry.as(StoredType::S64);
        const OnnxValue index =
            first + constantAlong(first, Axis::C, output().size.c, [this](auto c) {
                return static_cast<double>(columnOf(c) * (lookup().columns[0].size() + 1));
            });
        const OnnxValue table = x.constant({std::ssize(entries)}, entries);
        const OnnxValue below = table.gathered(0, index);
        return withRulesInOnnx(x, (position - entry) * (table.gathered(0, index + 1) - below) + below);
    }

    bool isExactInOnnx() const override { return false; }

private:
    /// As in lut.cl.
    struct Header {
        float low;
        float high;
        float entriesPerUnit;
        float lastEntry;
        std::int32_t keeps;
        std::int32_t fills;
        float fill;
        float alphaScale;
    };

    static Header headerOf(const Lookup& table) {
        const auto last = static_cast<double>(table.columns[0].size() - 1);
        return {static_cast<float>(table.domain.low),
                static_cast<float>(table.domain.high),
                static_cast<float>(last / table.domain.width()),
                static_cast<float>(last),
                table.outside == Outside::Keep ? 1 : 0,
                table.outside == Outside::Fill ? 1 : 0,
                static_cast<float>(table.fill),
                static_cast<float>(table.alphaScale.value_or(1))};
    }

    Header header_ = headerOf(lookup());
};

}  // namespace

std::vector<InputCheck> LookupComputation::checks() const {
    std::vector<InputCheck> all;
    if (lookup_.clippedSide) {
        addCheck(all, lookup_.clipping, [this](double value, std::int64_t channel) {
            return isAlpha(channel) ? 0 : lookup_.clippedSide(value);
        });
    }
    addNanCheck(all);
    return all;
}

std::shared_ptr<const Computation> makeLookup(const TensorDesc& input, DType to, Lookup lookup) {
    TensorDesc output = input.withType(to);
    if (input.size.c == 1 && lookup.columns.size() > 1) {
        output.layout = output.layout.with(Axis::C);
        output.size.c = std::ssize(lookup.columns);
    }
    if (isFloat(input.dtype)) {
        return std::make_shared<InterpolatedLookup>(input, output, std::move(lookup));
    }
    return std::make_shared<IndexedLookup>(input, output, std::move(lookup));
}

OnnxTensor LookupComputation::withRulesInOnnx(const OnnxValue& x, OnnxValue mapped) const {
    if (lookup_.outside == Outside::Keep || lookup_.outside == Outside::Fill) {
        mapped = mapped.unless((x < lookup_.domain.low) | (x > lookup_.domain.high),
                               lookup_.outside == Outside::Keep ? x : x.like(lookup_.fill));
    }
    mapped = mapped.unless(x.isNan(), x);
    if (lookup_.alphaScale) {
        mapped = withAlphaOf(mapped.sliced(placeOf(Axis::C), 0, -1), x * *lookup_.alphaScale, input());
    }
    return resultOfPlanes(*this, mapped);
}

}  // namespace tl
