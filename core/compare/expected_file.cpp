#include "core/compare/expected_file.h"

#include <algorithm>

#include "core/io/input/input.h"

namespace tl {
namespace {

/// Axes of length 1 make no difference to the order in memory.
std::vector<Axis> longAxes(const TensorDesc& desc) {
    std::vector<Axis> axes(desc.layout.axes().begin(), desc.layout.axes().end());
    std::erase_if(axes, [&](Axis axis) { return desc.size[axis] == 1; });
    return axes;
}

Shape longLengths(const TensorDesc& desc) {
    Shape lengths = desc.asImages().shape();
    std::erase(lengths, 1);
    return lengths;
}

}  // namespace

Verdict FormDifference::verdictOn(const Difference& values) const {
    if (hasOtherLayout) {
        return Verdict::Different;
    }
    return hasOtherType ? std::max(values.verdict(), Verdict::WithinTolerance) : values.verdict();
}

std::string_view FormDifference::wordsFor(const Difference& values) const {
    if (hasOtherLayout && values.verdict() != Verdict::Different) {
        return "same values, other layout";
    }
    return hasOtherType && values.verdict() == Verdict::Identical ? "same values, other type"
                                                                  : nameOf(values.verdict());
}

bool isFlat(const TensorDesc& desc) {
    return desc.layout.rank() <= 2 && desc.size.n * desc.size.c == 1 &&
           std::min(desc.size.h, desc.size.w) == 1;
}

LoadedTensor loadExpected(const FileRef& file, const InputOptions& options) {
    InputOptions asStored = options;
    // Only a raw file's rows depend on the layout, so any other file can be looked at first.
    if (!options.raw || !options.raw->rowStride) {
        asStored.layout.reset();
    }
    LoadedTensor loaded = loadInput(file, asStored, LoadPurpose::Comparing);
    const bool needsLayout = asStored != options && !isFlat(loaded.tensor.desc());
    return needsLayout ? loadInput(file, options, LoadPurpose::Comparing) : loaded;
}

Expected readAgainst(const LoadedTensor& file, const TensorDesc& result, const std::optional<Layout>& order) {
    const TensorDesc& desc = file.tensor.desc();
    const TensorDesc sized{.dtype = desc.dtype, .size = result.size, .batchShape = result.batchShape};
    const auto readIn = [&](const Layout& layout) {
        return Operand(file.tensor.reinterpreted(sized.withLayout(layout)), file.storedForm);
    };
    if (desc.elementCount() != result.elementCount()) {
        return {{file.tensor, file.storedForm}};
    }
    if (order) {
        Layout layout = *order;
        for (const Axis axis : longAxes(result)) {
            layout = layout.with(axis);
        }
        return {readIn(layout)};
    }
    if (isFlat(desc) ||
        ((file.layoutIsGuessed || result.isLayoutAmbiguous) && longLengths(desc) == longLengths(result))) {
        return {readIn(result.layout)};
    }
    if (file.layoutIsGuessed && desc.layout.rank() > 2) {
        for (const TensorDesc& reading : desc.readings()) {
            if (reading.size == result.size) {
                return {readIn(reading.layout), longAxes(reading) != longAxes(result)};
            }
        }
    }
    return {{file.tensor, file.storedForm}};
}

}  // namespace tl
