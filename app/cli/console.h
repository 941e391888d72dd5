#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace tl {

using Json = nlohmann::ordered_json;

struct DeviceInfo;
struct DeviceList;
struct Note;
struct TensorDesc;

/// One line on standard error.
void say(std::string_view message);
/// A line for each. `about` names their file, where that is not plain.
void sayNotes(std::span<const Note> notes, std::string_view about = {});
void sayPassedOver(std::span<const std::filesystem::path> files);
void sayError(std::string_view message, bool alsoAsJson);

/// Opens /dev/null on each standard stream that is closed. A file that is opened later would otherwise
/// take its number, and get the program's messages.
void occupyStandardStreams();
/// Throws UserError where the standard output did not take everything.
void finishOutput();

void printJson(const Json& json);
/// In columns, on standard output.
void printTable(const std::vector<std::vector<std::string>>& rows);
/// Its shape, dtype and layout.
Json jsonOf(const TensorDesc& desc);
/// A list of their lines.
Json jsonOf(std::span<const Note> notes);

/// DeviceList::choose, and says which device that is.
const DeviceInfo& announceDevice(const DeviceList& list, std::string_view wanted);

}  // namespace tl
