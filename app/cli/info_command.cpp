#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/base/errors.h"
#include "core/io/input/input.h"
#include "core/io/onnx/model_file.h"
#include "core/pipeline/pipeline.h"
#include "core/pipeline/value_json.h"
#include "core/tensor/element.h"
#include "core/tensor/summary.h"

namespace tl {
namespace {

Json statisticsJson(const Statistics& values) {
    const auto ifAny = [&](double figure) { return values.count > 0 ? valueToJson(figure) : Json(); };
    return {{"min", ifAny(values.min)},         {"max", ifAny(values.max)}, {"mean", ifAny(values.mean)},
            {"std", ifAny(values.deviation())}, {"nan", values.nans},       {"inf", values.infinities}};
}

Json tensorJson(const LoadedTensor& loaded, const Summary& summary) {
    Json json = jsonOf(loaded.tensor.desc());
    json["layout_guessed"] = loaded.layoutIsGuessed;
    json["alpha"] = loaded.tensor.desc().hasAlpha();
    json["alpha_kind"] = nameOf(loaded.tensor.desc().alpha);
    json["layout_ambiguous"] = loaded.tensor.desc().isLayoutAmbiguous;
    json["profile"] = !loaded.tensor.desc().profile.isEmpty();
    json.update(statisticsJson(summary.total()));
    std::ranges::transform(summary.channels, std::back_inserter(json["channels"]), statisticsJson);
    json["notes"] = jsonOf(loaded.notes);
    return json;
}

void printTensor(const LoadedTensor& loaded, const Summary& summary) {
    constexpr std::size_t kMostChannels = 16;
    const TensorDesc& desc = loaded.tensor.desc();
    fmt::print("{}{}{}\n\n", desc.text(), loaded.layoutIsGuessed ? " (layout guessed)" : "",
               desc.hasAlpha() ? fmt::format(", with {} alpha", nameOf(desc.alpha)) : "");
    fmt::print("{:<8}{:>14}{:>14}{:>13}{:>13}{:>9}{:>9}\n", "channel", "min", "max", "mean", "std", "nan",
               "inf");
    const auto row = [&](const std::string& name, const Statistics& values) {
        const auto element = [&](double value) {
            return values.count > 0 ? formatElement(desc.dtype, value) : "none";
        };
        fmt::print("{:<8} {:>13} {:>13} {:>12.6g} {:>12.6g} {:>8} {:>8}\n", name, element(values.min),
                   element(values.max), values.mean, values.deviation(), values.nans, values.infinities);
    };
    row("all", summary.total());
    for (std::size_t c = 0; desc.size.c > 1 && c < std::min(summary.channels.size(), kMostChannels); ++c) {
        row(std::to_string(c), summary.channels[c]);
    }
    if (summary.channels.size() > kMostChannels) {
        fmt::print("--json lists the other {} channels\n", summary.channels.size() - kMostChannels);
    }
    for (const Note& note : loaded.notes) {
        fmt::print("note: {}\n", note.line());
    }
}

}  // namespace

ExitCode infoCommand(const Options& options) {
    const FileRef file = FileRef::parse(options.operands.front());
    const InputOptions input = options.pipeline().input;
    if (isModelFile(file.path) && !input.raw) {
        return modelInfoCommand(options);
    }
    const bool hasHeader = !isSample(file.text()) && !input.raw;
    const std::vector<FileEntry> entries =
        hasHeader && file.entry.empty() ? listEntries(file.path) : std::vector<FileEntry>();

    Json json{{"notes", Json::array()}};
    try {
        const LoadedTensor loaded = loadInput(file, input);
        const Summary summary = summarize(loaded.tensor, loaded.tensor.desc().whole());
        json = tensorJson(loaded, summary);
        if (!options.json) {
            printTensor(loaded, summary);
        }
    } catch (const UserError& error) {
        // A file of several arrays is described by their list.
        if (entries.size() < 2) {
            throw;
        }
        json["notes"].push_back(error.what());
        say(error.what());
    }

    json["arrays"] = Json::array();
    for (const FileEntry& entry : entries) {
        json["arrays"].push_back({{"name", entry.name}, {"shape", entry.shape}, {"dtype", entry.typeName}});
        if (!options.json) {
            fmt::print("#{:<40} {} {}\n", entry.name, formatShape(entry.shape), entry.typeName);
        }
    }
    if (options.json) {
        printJson(json);
    }
    return ExitCode::Done;
}

}  // namespace tl
