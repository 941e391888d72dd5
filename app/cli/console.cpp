#include "app/cli/console.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/base/note.h"
#include "core/devices/device_list.h"
#include "core/tensor/tensor_desc.h"

namespace tl {

void say(std::string_view message) {
    fmt::print(stderr, "{}\n", message);
}

void sayNotes(std::span<const Note> notes, std::string_view about) {
    for (const Note& note : notes) {
        say(fmt::format("note: {}{}{}", about, about.empty() ? "" : ": ", note.line()));
    }
}

void sayError(std::string_view message, bool alsoAsJson) {
    say(fmt::format("error: {}", message));
    if (alsoAsJson) {
        printJson({{"error", message}});
    }
}

void printJson(const Json& json) {
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

void printTable(const std::vector<std::vector<std::string>>& rows) {
    std::vector<std::size_t> widths(rows.front().size());
    for (const std::vector<std::string>& row : rows) {
        std::ranges::transform(row, widths, widths.begin(), [](const std::string& cell, std::size_t width) {
            return std::max(width, cell.size());
        });
    }
    for (const std::vector<std::string>& row : rows) {
        for (std::size_t i = 0; i + 1 < row.size(); ++i) {
            fmt::print("{:<{}}  ", row[i], widths[i]);
        }
        fmt::print("{}\n", row.back());
    }
}

Json jsonOf(std::span<const Note> notes) {
    Json lines = Json::array();
    std::ranges::transform(notes, std::back_inserter(lines), &Note::line);
    return lines;
}

Json jsonOf(const TensorDesc& desc) {
    return {{"shape", desc.shape()}, {"dtype", nameOf(desc.dtype)}, {"layout", desc.layout.name()}};
}

const DeviceInfo& announceDevice(const DeviceList& list, std::string_view wanted) {
    const DeviceInfo& device = list.choose(wanted);
    if (wanted.empty() && !list.advice.empty()) {
        say(list.advice);
    }
    say(fmt::format("device {}: {}", device.index, device.name));
    return device;
}

}  // namespace tl
