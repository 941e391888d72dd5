// The fields for text, axes, shapes and the file of a load.
#pragma once

#include <filesystem>

#include "ui/parameters/field.h"

namespace tl::ui {

Field* makeTextField(const Binding& binding);
Field* makeAxisField(const Binding& binding);
Field* makeAxesField(const Binding& binding);
Field* makeLengthsField(const Binding& binding);
/// For a kernel's sizes, defines and folders.
Field* makeItemsField(const Binding& binding);
Field* makePathField(const Binding& binding);
Field* makeTensorFileField(const Binding& binding);

/// Returns at once, and calls back only if a file is chosen.
void askForTensorFile(QWidget* parent, const std::function<void(const std::filesystem::path&)>& onChosen);

}  // namespace tl::ui
