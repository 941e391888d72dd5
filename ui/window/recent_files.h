#pragma once

#include "ui/files/file_dialogs.h"

class QMenu;

namespace tl::ui {

void addToRecent(const std::filesystem::path& path);
/// Replaces what the menu holds.
void fillRecentMenu(QMenu& menu, const OnPath& onChosen);

}  // namespace tl::ui
