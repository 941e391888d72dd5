#include "ui/window/workspace.h"

#include <QMainWindow>
#include <QStatusBar>

namespace tl::ui {

void Workspace::announce(const QString& text) const {
    window->statusBar()->showMessage(text, 8000);
}

}  // namespace tl::ui
