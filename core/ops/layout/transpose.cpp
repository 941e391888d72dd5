#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

/// The usual ones first.
std::vector<std::string_view> layoutNames() {
    static const std::vector<std::string> all = [] {
        std::vector<std::string> names{"nchw", "nhwc", "chw", "hwc", "hw", "nhw", "hwcn", "yxfb", "bfyx"};
        for (std::string letters : {"hw", "chw", "hnw", "chnw"}) {
            do {
                if (std::ranges::count(names, letters) == 0) {
                    names.push_back(letters);
                }
            } while (std::ranges::next_permutation(letters).found);
        }
        return names;
    }();
    return {all.begin(), all.end()};
}

const Parameter kTransposeLayout{.key = "layout",
                                 .label = "Layout",
                                 .help = "The new order of the axes, slowest first.",
                                 .kind = ParameterKind::Choice,
                                 .choices = layoutNames(),
                                 .fallback = "nchw"};

class Transpose final : public Rearrangement {
public:
    using Rearrangement::Rearrangement;

    Dims sourceOf(const Dims& at) const override { return at; }
    bool hasConstantSteps() const override { return true; }
};

std::shared_ptr<const Computation> prepareTranspose(const Arguments& args) {
    const TensorDesc& input = args.input();
    const Layout chosen = Layout::parse(kTransposeLayout.choices[args.choice<std::size_t>(kTransposeLayout)]);
    const TensorDesc output =
        input.withLayout(chosen.withBatchRank(std::max<std::size_t>(1, input.layout.batchRank())));
    for (const Axis axis : {Axis::N, Axis::C}) {
        if (output.size[axis] > 1 && !output.layout.has(axis)) {
            throw UserError(
                fmt::format("{} has no {} axis, but the input's is {} long; use {}", output.layout.name(),
                            letterOf(axis), output.size[axis], output.layout.with(axis).name()),
                Remedy::setting("layout=" + output.layout.with(axis).name()));
        }
    }
    return std::make_shared<Transpose>(input, output);
}

}  // namespace

const Operation& operations::transpose() {
    static const Operation operation{
        .name = "transpose",
        .title = "Transpose",
        .help = "Changes the order of the axes in memory; the picture stays the same.",
        .keywords = "layout planar interleaved nchw nhwc chw hwc batch",
        .parameters = {&kTransposeLayout},
        .prepare = prepareTranspose};
    return operation;
}

}  // namespace tl
