#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "core/devices/device_list.h"
#include "core/measure/self_test.h"

namespace tl {

ExitCode selftestCommand(const Options& options) {
    const Interruption interruption;
    const DeviceList devices = DeviceList::discover();
    const std::unique_ptr<Device> device = openDevice(announceDevice(devices, options.device()));
    const auto sayProgress = [](int done, int total, std::string_view operation) {
        say(fmt::format("[{:#<{}}{:<{}}] {}", "", done, "", total - done, operation));
    };
    const std::vector<OperationTest> results = selfTest(*device, sayProgress, interruption.token());
    if (options.json) {
        Json operations = Json::array();
        for (const OperationTest& result : results) {
            operations.push_back({{"op", result.operation->name},
                                  {"passed", result.passed()},
                                  {"runs", result.runs},
                                  {"failures", result.failures},
                                  {"passed_over", result.unavailable}});
        }
        printJson(
            {{"device", device->info().name}, {"driver", device->info().driver}, {"operations", operations}});
    } else {
        fmt::print("Tensorloupe {}\n{}", TL_VERSION, selfTestReport(device->info(), results));
    }
    return std::ranges::all_of(results, &OperationTest::passed) ? ExitCode::Done : ExitCode::Different;
}

}  // namespace tl
