#pragma once

#include <QObject>

#include "ui/window/workspace.h"

class QAction;
class QMenu;
class QToolButton;

namespace tl::ui {

class ComparisonTarget;
class KernelPanel;

/// Adding a step, and everything that is done to the selected one.
class StepCommands : public QObject {
public:
    StepCommands(const Workspace& workspace, ComparisonTarget& target);

    /// Returns the actions that a card's own menu shows too.
    QList<QAction*> fillMenu(QMenu& menu, QToolButton& addButton, KernelPanel& kernels);

private:
    void showVariations() const;

    Workspace at_;
    ComparisonTarget& target_;
};

}  // namespace tl::ui
