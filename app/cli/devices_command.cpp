#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/devices/device_list.h"

namespace tl {

ExitCode devicesCommand(const Options& options) {
    const DeviceList list = DeviceList::discover();
    Json json = Json::array();
    for (const DeviceInfo& device : list.devices) {
        const bool isDefault = device == list.preferred();
        json.push_back({{"index", device.index},
                        {"name", device.name},
                        {"type", nameOf(device.type)},
                        {"default", isDefault},
                        {"platform", device.platform},
                        {"driver", device.driver},
                        {"compute_units", device.computeUnits},
                        {"memory_bytes", device.memoryBytes},
                        {"unusable", device.obstacle.empty() ? Json() : Json(device.obstacle)}});
        if (!options.json) {
            const std::string obstacle =
                device.obstacle.empty() ? "" : "  cannot be used: " + device.obstacle;
            const std::string details =
                fmt::format(", driver {}, {} compute units, {:.1f} GiB", device.driver, device.computeUnits,
                            static_cast<double>(device.memoryBytes) / 0x1p30);
            fmt::print("{}  {:<11}  {} ({}{}){}\n", device.index, nameOf(device.type), device.name,
                       device.platform, device.isOpenCl() ? details : "", isDefault ? "  default" : obstacle);
        }
    }
    if (options.json) {
        printJson(json);
    }
    if (!list.advice.empty()) {
        say(list.advice);
    }
    return ExitCode::Done;
}

}  // namespace tl
