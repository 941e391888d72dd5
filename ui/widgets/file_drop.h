#pragma once

#include <filesystem>
#include <functional>

class QWidget;

namespace tl::ui {

/// Lets one image or tensor file be dropped on the widget while `isWanted` holds. Any other drop goes on to
/// the window.
void acceptFileDrops(QWidget& widget, const std::function<bool()>& isWanted,
                     const std::function<void(const std::filesystem::path&)>& onDrop);

}  // namespace tl::ui
