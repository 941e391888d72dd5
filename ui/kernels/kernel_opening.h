#pragma once

#include <filesystem>

namespace tl::ui {

class Document;
class Evaluation;

bool isKernelFile(const std::filesystem::path& path);

/// Adds a step for that file, with a first guess at its bindings. It waits for an input and a device.
void addKernelStep(Document& document, const Evaluation& side, const std::filesystem::path& file);

}  // namespace tl::ui
