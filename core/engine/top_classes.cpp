#include "core/engine/top_classes.h"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

namespace tl {

std::string topClasses(const Expansion& model, const std::function<Tensor()>& output) {
    const TensorDesc& desc = model.descAt(model.layers[model.output].node);
    const Shape shape = desc.shape();
    if (shape.size() < 2 || shape[1] < 2 || shape[0] * shape[1] != desc.elementCount() ||
        !isFloat(desc.dtype)) {
        return {};
    }
    const Tensor scores = output();
    std::vector<std::int64_t> classes(shape[1]);
    std::iota(classes.begin(), classes.end(), 0);
    std::ranges::stable_sort(classes, std::greater(), [&](std::int64_t i) {
        return std::isnan(scores.at(i)) ? -HUGE_VAL : scores.at(i);
    });
    classes.resize(std::min<std::size_t>(classes.size(), 5));
    const bool hasLabels = std::ssize(model.labels) == shape[1];
    std::vector<std::string> entries;
    entries.reserve(classes.size());
    for (const std::int64_t i : classes) {
        entries.push_back(
            fmt::format("{} {:.4g}", hasLabels ? model.labels[i] : fmt::format("class {}", i), scores.at(i)));
    }
    return fmt::format("top {}{}: {}", classes.size(), shape[0] > 1 ? " of the first image" : "",
                       fmt::join(entries, "; "));
}

}  // namespace tl
