#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "core/devices/device_list.h"
#include "core/devices/reference/reference_device.h"
#include "core/measure/data_set_statistics.h"
#include "core/pipeline/step_text.h"
#include "core/pipeline/value_json.h"

namespace tl {
namespace {

Json dataSetJson(const DataSetStatistics& all) {
    Json json{{"count", all.pixels}, {"files", all.files}};
    for (const char* key : {"mean", "std", "min", "max", "nan", "inf", "errors"}) {
        json[key] = Json::array();
    }
    for (const Statistics& channel : all.summary.channels) {
        for (const auto& [key, figure] : {std::pair("mean", channel.mean),
                                          {"std", channel.deviation()},
                                          {"min", channel.min},
                                          {"max", channel.max}}) {
            json[key].push_back(channel.count > 0 ? valueToJson(figure) : Json());
        }
        json["nan"].push_back(channel.nans);
        json["inf"].push_back(channel.infinities);
    }
    for (const FileFailure& failure : all.failures) {
        json["errors"].push_back(failure.message);
    }
    return json;
}

void printDataSet(const DataSetStatistics& all) {
    std::vector<std::vector<std::string>> rows{{"channel", "mean", "std", "min", "max", "nan", "inf"}};
    for (const Statistics& channel : all.summary.channels) {
        std::vector<std::string>& row = rows.emplace_back(1, std::to_string(rows.size() - 1));
        for (const double figure : {channel.mean, channel.deviation(), channel.min, channel.max}) {
            row.push_back(channel.count > 0 ? fmt::format("{:.9g}", figure) : "none");
        }
        row.insert(row.end(), {std::to_string(channel.nans), std::to_string(channel.infinities)});
    }
    fmt::print("{} pixels in {} file{}\n\n", all.pixels, all.files, all.files == 1 ? "" : "s");
    printTable(rows);
    fmt::print("\nThis step standardises them:\n  {}\n", formatStep(all.normalization()));
}

}  // namespace

ExitCode statsCommand(const Options& options) {
    const Interruption interruption;
    const Pipeline pipeline = options.pipeline();
    const std::vector<FileRef> files = filesOf(options.inputs());
    // Without steps, no driver needs to be loaded.
    Engine engine(pipeline.steps.empty() ? std::make_unique<ReferenceDevice>(DeviceInfo())
                                         : openDevice(options.limited(
                                               announceDevice(DeviceList::discover(), options.device()))));
    std::size_t done = 0;
    const DataSetStatistics all =
        measureDataSet(engine, pipeline, files, interruption.token(), [&](const FileProgress& progress) {
            sayNotes(progress.notes, progress.file.text());
            say(fmt::format("[{}/{}] {}", ++done, files.size(),
                            progress.failure ? "error: " + progress.failure->message : progress.file.text()));
        });
    sayPassedOver(passedOverIn(options.inputs()));
    if (done < files.size()) {
        throw Cancelled();
    }
    if (options.json) {
        printJson(dataSetJson(all));
    } else if (all.desc) {
        printDataSet(all);
    }
    if (all.failures.empty()) {
        return ExitCode::Done;
    }
    say(fmt::format("the figures leave out {} of {} files", all.failures.size(), files.size()));
    return std::ranges::any_of(all.failures, &FileFailure::isDeviceFault) ? ExitCode::DeviceFault
                                                                          : ExitCode::UserFault;
}

}  // namespace tl
