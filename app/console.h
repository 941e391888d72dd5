#pragma once

#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace tl {

using Json = nlohmann::ordered_json;

struct DeviceInfo;
struct DeviceList;
struct TensorDesc;

/// One line on standard error.
void say(std::string_view message);
void sayError(std::string_view message, bool alsoAsJson);

void printJson(const Json& json);
/// In columns, on standard output.
void printTable(const std::vector<std::vector<std::string>>& rows);
/// Its shape, dtype and layout.
Json jsonOf(const TensorDesc& desc);

/// DeviceList::choose, and says which device that is.
const DeviceInfo& announceDevice(const DeviceList& list, std::string_view wanted);

}  // namespace tl
