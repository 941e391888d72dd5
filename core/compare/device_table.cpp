#include "core/compare/device_table.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/devices/device_list.h"

namespace tl {
namespace {

/// The first is what the others are held against. The two built-in devices cannot run the user's own kernel.
std::vector<DeviceInfo> inOrderOfTrust(std::vector<DeviceInfo> devices, const Pipeline& pipeline) {
    if (std::ranges::any_of(pipeline.steps,
                            [](const Step& step) { return step.isEnabled() && step.runsUsersCode(); }) &&
        devices.front().isOpenCl()) {
        std::erase_if(devices, [](const DeviceInfo& info) { return !info.isOpenCl(); });
    }
    std::ranges::stable_partition(devices,
                                  [](const DeviceInfo& info) { return info.type == DeviceType::Reference; });
    return devices;
}

}  // namespace

std::string cellOf(const DeviceColumn& column, int step) {
    if (!column.comparison) {
        return column.device.obstacle.empty() ? "failed" : "cannot be used";
    }
    const Difference& own = column.comparison->steps[step - 1].own;
    const RecordedStep& run = column.comparison->a.steps[step - 1];
    return fmt::format("{}, {:.3g}, {:.{}f} ms{}", nameOf(own.verdict()), own.maxAbs, run.ms,
                       run.ms < 10 ? 3 : 1, run.fallback.empty() ? "" : " (fallback)");
}

std::vector<DeviceColumn> compareDevices(const std::vector<DeviceInfo>& devices, const KeyedTensor& input,
                                         const Pipeline& pipeline, const ToleranceOverride& chosen,
                                         const std::stop_token& stop,
                                         const std::function<void(const DeviceInfo&)>& onStart) {
    std::vector<DeviceColumn> columns;
    std::optional<Record> baseline;
    // It is asked again for the layers of models.
    std::shared_ptr<Engine> baselineEngine;
    for (const DeviceInfo& device : inOrderOfTrust(devices, pipeline)) {
        if (onStart) {
            onStart(device);
        }
        DeviceColumn& column = columns.emplace_back(DeviceColumn{device});
        try {
            const auto engine = std::make_shared<Engine>(openDevice(device));
            const Record record = recordRun(*engine, input, pipeline, stop);
            if (!baseline) {
                baseline = record;
                baselineEngine = engine;
            }
            column.comparison = compareSteps(*engine, record, *baseline,
                                             layersOn(*baselineEngine, *baseline, stop), chosen, stop);
        } catch (const DeviceError& error) {
            column.error = error.what();
        } catch (const UserError& error) {
            if (!baseline) {
                throw;
            }
            column.error = error.what();
        }
    }
    std::ranges::sort(columns, {}, [](const DeviceColumn& column) { return column.device.index; });
    return columns;
}

std::optional<std::size_t> fastestAt(const std::vector<DeviceColumn>& columns, int step) {
    const auto timeOn = [step](const DeviceColumn& column) {
        if (!column.comparison || column.comparison->steps[step - 1].own.verdict() == Verdict::Different) {
            return HUGE_VAL;
        }
        const RecordedStep& run = column.comparison->a.steps[step - 1];
        return run.ms > 0 && (run.fallback.empty() || column.device.isOpenCl()) ? run.ms : HUGE_VAL;
    };
    const auto fastest = std::ranges::min_element(columns, {}, timeOn);
    return std::isfinite(timeOn(*fastest)) ? std::optional<std::size_t>(fastest - columns.begin())
                                           : std::nullopt;
}

std::vector<std::vector<std::string>> deviceTable(const std::vector<DeviceColumn>& columns,
                                                  const Pipeline& pipeline) {
    std::vector<std::vector<std::string>> table{{"Step"}};
    for (const DeviceColumn& column : columns) {
        table.front().push_back(column.device.name);
    }
    for (int step = 1; step <= std::ssize(pipeline.steps); ++step) {
        const Step& own = pipeline.steps[step - 1];
        std::vector<std::string>& row =
            table.emplace_back(1, fmt::format("{} {}", step, own.operation().name));
        for (std::size_t i = 0; i < columns.size(); ++i) {
            row.push_back(own.isEnabled()
                              ? cellOf(columns[i], step) + (fastestAt(columns, step) == i ? " *" : "")
                              : "disabled");
        }
    }
    return table;
}

}  // namespace tl
