#include "ui/window/step_commands.h"

#include <QMainWindow>
#include <QMenu>
#include <QToolButton>

#include "ui/chain/step_picker.h"
#include "ui/compare/variations_dialog.h"
#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/kernels/kernel_panel.h"
#include "ui/parameters/variations.h"
#include "ui/widgets/theme.h"

namespace tl::ui {

StepCommands::StepCommands(const Workspace& workspace, ComparisonTarget& target)
    : QObject(workspace.window), at_(workspace), target_(target) {}

QList<QAction*> StepCommands::fillMenu(QMenu& menu, QToolButton& addButton, KernelPanel& kernels) {
    QAction* add = menu.addAction(
        iconNamed("add"), "&Add Step…", QKeySequence("Ctrl+K"), this,
        [this, &addButton] { (new StepPicker(*at_.document, at_.window))->popUpBelow(addButton); });
    add->setIconText("Add step");
    add->setToolTip("Add a step after the selected one (Ctrl+K)");
    addButton.setDefaultAction(add);

    QList<QAction*> onStep;
    const auto addOnStep = [&](const QString& title, const char* keys, const std::function<void(int)>& run) {
        return onStep.emplace_back(
            menu.addAction(title, QKeySequence(keys), this, [this, run] { run(at_.document->selected()); }));
    };
    Document* document = at_.document;
    addOnStep("&Duplicate", "Ctrl+D", [=](int node) {
        document->duplicateStep(node);
    })->setIcon(iconNamed("duplicate"));
    addOnStep("&Remove", "Del", [=](int node) { document->removeStep(node); })->setIcon(iconNamed("remove"));
    addOnStep("Re&set", "Ctrl+R", [=](int node) { document->resetStep(node); })->setIcon(iconNamed("reset"));
    addOnStep("Switch &On or Off", "Ctrl+T",
              [=](int node) { document->setEnabled(node, !document->stepAt(node).isEnabled()); });
    addOnStep("&Variations…", "Ctrl+Shift+V", [=](int /*node*/) {
        emit document->variationsWanted();
    })->setIcon(iconNamed("variations"));
    connect(document, &Document::variationsWanted, this, &StepCommands::showVariations);
    QAction* showKernel = onStep.emplace_back(menu.addAction("Show &Kernel", QKeySequence("Ctrl+U")));
    showKernel->setCheckable(true);
    connect(showKernel, &QAction::toggled, &kernels, &KernelPanel::setShowsBuiltIn);
    connect(&kernels, &KernelPanel::closedBuiltIn, showKernel,
            [showKernel] { showKernel->setChecked(false); });
    addOnStep("Move &Up", "Ctrl+Shift+Up", [=](int node) { document->moveStep(node, node - 1); });
    addOnStep("Move Do&wn", "Ctrl+Shift+Down", [=](int node) { document->moveStep(node, node + 1); });
    QAction* pin = menu.addAction(iconNamed("pin"), "Pin on V&iew", QKeySequence("P"), this, [=] {
        document->pin(document->pinned() == document->selected() ? std::nullopt
                                                                 : std::optional(document->selected()));
    });
    QAction* unpin =
        menu.addAction("Unpin", QKeySequence("Shift+P"), this, [=] { document->pin(std::nullopt); });
    menu.addSeparator();
    menu.addAction("Select &Previous", QKeySequence("Ctrl+Up"), this,
                   [=] { document->select(document->selected() - 1); });
    menu.addAction("Select &Next", QKeySequence("Ctrl+Down"), this,
                   [=] { document->select(document->selected() + 1); });
    menu.addSeparator();
    menu.addAction("Remove A&ll", this,
                   [=] { document->replace({.view = document->view()}, "Remove all steps"); });

    const auto enable = [=] {
        unpin->setVisible(document->pinned().has_value());
        for (QAction* action : onStep) {
            action->setEnabled(document->selected() > 0);
        }
    };
    connect(document, &Document::selectionChanged, this, enable);
    enable();
    return onStep + QList{pin, unpin};
}

void StepCommands::showVariations() const {
    const std::optional<Arguments> arguments = at_.document->argumentsAt(at_.document->selected());
    if (arguments && at_.side->device() && !variableParameters(*arguments).empty()) {
        (new VariationsDialog(*at_.document, *at_.side, target_, at_.window))->open();
    } else {
        at_.announce("This step has no slider and no choice to vary.");
    }
}

}  // namespace tl::ui
