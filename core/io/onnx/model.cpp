#include "core/io/onnx/model.h"

#include <fmt/format.h>

namespace tl {

std::string ModelPort::text() const {
    std::vector<std::string> lengths;
    for (const ModelAxis& axis : axes.value_or(std::vector<ModelAxis>())) {
        const std::string symbol = axis.name.empty() ? "?" : axis.name;
        lengths.push_back(axis.length ? std::to_string(*axis.length) : symbol);
    }
    const std::string shape = lengths.empty() ? "scalar" : fmt::format("{}", fmt::join(lengths, "×"));
    return fmt::format("{} {}", axes ? shape : "any shape of", type ? traitsOf(*type).name : "other values");
}

std::int64_t Model::weightBytes() const {
    std::int64_t bytes = 0;
    for (const auto& [name, values] : weights) {
        bytes += values.count() * traitsOf(values.type()).size;
    }
    return bytes;
}

}  // namespace tl
