#pragma once

#include <filesystem>
#include <functional>
#include <vector>

class QString;
class QWidget;

// These return at once, and call back only if something is chosen. They start in the folder last used.
namespace tl::ui {

using OnPath = std::function<void(const std::filesystem::path&)>;
using OnPaths = std::function<void(const std::vector<std::filesystem::path>&)>;

/// "*.png *.npy ", for a filter.
QString tensorFilePatterns();

void askForFiles(QWidget* parent, const QString& title, const QString& filter, const OnPaths& onChosen);
void askForFile(QWidget* parent, const QString& title, const QString& filter, const OnPath& onChosen);
void askForFolder(QWidget* parent, const QString& title, const OnPath& onChosen);
/// Asks before it accepts a file that exists. A name without an extension gets the suggestion's.
void askForNewFile(QWidget* parent, const QString& title, const QString& suggestion, const OnPath& onChosen);

}  // namespace tl::ui
