#include "core/devices/scheduling/tuning.h"

#include <QLockFile>
#include <cmath>
#include <fstream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/io/common/streams.h"
#include "core/io/files.h"
#include "core/ops/computation.h"
#include "core/ops/device_plan.h"
#include "core/pipeline/plan.h"

namespace tl {
namespace {

using Winners = std::map<std::string, std::map<std::string, std::string>>;

Winners read(const std::filesystem::path& file) {
    try {
        return nlohmann::json::parse(std::ifstream(file)).at("devices").get<Winners>();
    } catch (const nlohmann::json::exception&) {
        return {};
    }
}

/// The operations, types, layout and channels; the size to a factor of 4; and the work for each element.
std::string shapeClassOf(const Stage& stage) {
    std::string text;
    for (const ChainStep* step : stage.steps) {
        text += fmt::format("{} ", step->operation->name);
    }
    const TensorDesc& in = stage.computation->input();
    const TensorDesc& out = stage.computation->output();
    const auto count = static_cast<double>(out.elementCount());
    return text + fmt::format("{} {}×{} to {}×{}, 4^{:.0f} elements, 2^{:.0f} flops each", in.layout.order(),
                              in.size.c, nameOf(in.dtype), out.size.c, nameOf(out.dtype),
                              std::log2(count) / 2, std::log2(1 + stage.computation->flops() / count));
}

std::string rejectionOf(const ChainStep& step, const Schedule& schedule) {
    return fmt::format("{} under {} {}×{}", step.operation->name, schedule.variant, schedule.group[0],
                       schedule.group[1]);
}

}  // namespace

Tuning::Tuning(std::filesystem::path file, const DeviceInfo& device)
    : file_(std::move(file)),
      device_(fmt::format("{}, driver {}", device.name, device.driver)),
      winners_(read(file_)[device_]) {}

std::string Tuning::winnerFor(const Stage& stage) const {
    const auto found = winners_.find(shapeClassOf(stage));
    return found != winners_.end() ? found->second : std::string();
}

void Tuning::store(const Stage& stage, const std::string& schedule) {
    storeEntry(shapeClassOf(stage), schedule);
}

bool Tuning::isRejected(const Stage& stage, const Schedule& schedule) const {
    return std::ranges::any_of(
        stage.steps, [&](const ChainStep* step) { return winners_.contains(rejectionOf(*step, schedule)); });
}

void Tuning::reject(const Stage& stage, const Schedule& schedule) {
    storeEntry(rejectionOf(*stage.steps.front(), schedule), "rejected");
}

void Tuning::storeEntry(const std::string& key, const std::string& value) {
    winners_[key] = value;
    if (file_.empty()) {
        return;
    }
    // Another program may be tuning too.
    makeParentFolders(file_);
    QLockFile lock(QString::fromStdString(file_.string() + ".lock"));
    lock.lock();
    Winners all = read(file_);
    all[device_][key] = value;
    writeFile(file_, nlohmann::json{{"version", 1}, {"devices", all}}.dump(
                         2, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace tl
