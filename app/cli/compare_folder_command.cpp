#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "core/compare/folder_comparison.h"
#include "core/devices/device_list.h"
#include "core/pipeline/value_json.h"

namespace tl {
namespace {

Json fileVerdictJson(const FileVerdict& verdict) {
    const std::optional<Difference>& found = verdict.difference;
    Json json{{"input", verdict.input.text()},
              {"against", verdict.dump.text()},
              {"match", verdict.matches()},
              {"verdict", verdict.words()},
              {"max_abs", found ? valueToJson(found->maxAbs) : Json()},
              {"rmse", found ? valueToJson(found->rmse()) : Json()},
              {"notes", jsonOf(verdict.notes)}};
    if (verdict.failure) {
        json["error"] = verdict.failure->message;
    }
    return json;
}

void printFileVerdicts(const std::vector<FileVerdict>& verdicts) {
    std::vector<std::vector<std::string>> rows{{"input", "verdict", "largest", "RMSE"}};
    for (const FileVerdict& verdict : verdicts) {
        const std::optional<Difference>& found = verdict.difference;
        rows.push_back({verdict.input.text(), std::string(verdict.words()),
                        found ? fmt::format("{:.4g}", found->maxAbs) : "",
                        found ? fmt::format("{:.4g}", found->rmse()) : ""});
    }
    printTable(rows);
    fmt::print("\n{}.\n", tallyOf(verdicts));
}

ExitCode exitCodeOf(const FileVerdict& verdict) {
    if (verdict.failure) {
        return verdict.failure->isDeviceFault ? ExitCode::DeviceFault : ExitCode::UserFault;
    }
    return verdict.matches() ? ExitCode::Done : ExitCode::Different;
}

}  // namespace

ExitCode compareFolderCommand(const Options& options) {
    if (options.allDevices || !options.report.empty()) {
        throw UserError("--all-devices and --report take one input, and no {name}");
    }
    const Interruption interruption;
    const FolderComparisonRequest request{options.inputs(),
                                          options.pipeline(),
                                          options.against,
                                          options.againstOptions(),
                                          {options.absoluteTolerance, options.relativeTolerance},
                                          Shard::parse(options.shard)};
    const std::vector<FileRef> files = request.files();
    const std::vector<std::filesystem::path> passedOver = passedOverIn(request.inputs);
    const DeviceList devices = DeviceList::discover();
    Engine engine(openDevice(options.limited(announceDevice(devices, options.device()))));

    std::size_t done = 0;
    ExitCode code = ExitCode::Done;
    const std::vector<FileVerdict> verdicts =
        compareFolder(engine, request, files, interruption.token(), [&](const FileVerdict& verdict) {
            code = std::max(code, exitCodeOf(verdict));
            sayNotes(verdict.notes, verdict.input.text());
            say(fmt::format("[{}/{}] {}", ++done, files.size(),
                            verdict.failure ? "error: " + verdict.failure->message
                                            : fmt::format("{}: {}", verdict.input.text(), verdict.words())));
        });
    sayPassedOver(passedOver);
    code = done < files.size() ? ExitCode::Interrupted : code;
    if (!options.json) {
        printFileVerdicts(verdicts);
        return code;
    }
    Json list = Json::array();
    std::ranges::transform(verdicts, std::back_inserter(list), fileVerdictJson);
    printJson({{"match", code == ExitCode::Done},
               {"interrupted", code == ExitCode::Interrupted},
               {"files", list},
               {"passed_over", std::vector<std::string>(passedOver.begin(), passedOver.end())}});
    return code;
}

}  // namespace tl
