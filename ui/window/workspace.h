#pragma once

class QMainWindow;
class QString;

namespace tl::ui {

class DeviceChooser;
class Document;
class Notice;
class Evaluation;

/// What the window's commands act on and report to. All of it lives as long as the window.
struct Workspace {
    QMainWindow* window = nullptr;
    Document* document = nullptr;
    Evaluation* side = nullptr;
    DeviceChooser* device = nullptr;
    Notice* errors = nullptr;
    Notice* warnings = nullptr;

    /// Shows it in the status bar for a while.
    void announce(const QString& text) const;
};

}  // namespace tl::ui
