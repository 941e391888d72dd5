#include "app/cli/console.h"

#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "core/base/errors.h"
#include "core/base/note.h"
#include "core/devices/device_list.h"
#include "core/tensor/tensor_desc.h"

namespace tl {

void say(std::string_view message) {
    // A message that cannot be shown is no reason to stop the work.
    std::ignore = std::fputs(fmt::format("{}\n", message).c_str(), stderr);
}

void sayNotes(std::span<const Note> notes, std::string_view about) {
    for (const Note& note : notes) {
        say(fmt::format("note: {}{}{}", about, about.empty() ? "" : ": ", note.line()));
    }
}

void sayPassedOver(std::span<const std::filesystem::path> files) {
    for (const std::filesystem::path& file : files) {
        say(fmt::format("passed over {}: it is not named as an image or tensor that can be read",
                        file.string()));
    }
}

void sayError(std::string_view message, bool alsoAsJson) {
    say(fmt::format("error: {}", message));
    if (alsoAsJson) {
        // The error may be that the output cannot be written, so this must not throw.
        std::ignore =
            std::puts(Json{{"error", message}}.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
    }
}

void occupyStandardStreams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) {
            // Writing to the output must still fail, since a result would be lost. Messages may vanish.
            open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

void finishOutput() {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        throw UserError("the standard output cannot be written: " + std::generic_category().message(errno));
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
