#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/interchange/model_expansion.h"
#include "core/io/input/model_input.h"

namespace tl {
namespace {

Json portsJson(const std::vector<ModelPort>& ports) {
    Json list = Json::array();
    for (const ModelPort& port : ports) {
        Json shape = port.axes ? Json::array() : Json();
        for (const ModelAxis& axis : port.axes.value_or(std::vector<ModelAxis>())) {
            const Json name = axis.name.empty() ? Json() : Json(axis.name);
            shape.push_back(axis.length ? Json(*axis.length) : name);
        }
        list.push_back({{"name", port.name},
                        {"shape", shape},
                        {"dtype", port.type ? Json(traitsOf(*port.type).name) : Json()}});
    }
    return list;
}

}  // namespace

ExitCode modelInfoCommand(const Options& options) {
    const std::shared_ptr<const Model> model = loadModel({options.operands.front()}).model;
    std::map<std::string, int> operators;
    std::ranges::for_each(model->nodes, [&](const ModelNode& node) { ++operators[node.op]; });
    const std::vector<std::string> unsupported = unsupportedIn(*model);
    if (options.json) {
        printJson({{"opset", model->opset},
                   {"weight_bytes", model->weightBytes()},
                   {"inputs", portsJson(model->inputs)},
                   {"outputs", portsJson(model->outputs)},
                   {"operators", operators},
                   {"unsupported", unsupported}});
        return ExitCode::Done;
    }
    fmt::print("An ONNX model of opset {}, with {} nodes and {:.3g} MB of weights\n\n", model->opset,
               model->nodes.size(), 1e-6 * static_cast<double>(model->weightBytes()));
    std::vector<std::vector<std::string>> rows;
    for (const auto& [role, ports] : {std::pair{"input", &model->inputs}, {"output", &model->outputs}}) {
        for (const ModelPort& port : *ports) {
            rows.push_back({role, port.name, port.text()});
        }
    }
    for (const auto& [name, count] : operators) {
        rows.push_back({"operator", name, std::to_string(count)});
    }
    printTable(rows);
    fmt::print("\nUnsupported: {}\n",
               unsupported.empty() ? "nothing" : fmt::format("{}", fmt::join(unsupported, ", ")));
    return ExitCode::Done;
}

}  // namespace tl
