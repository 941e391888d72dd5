#include "ui/parameters/step_editor.h"

#include <QAction>
#include <QGridLayout>
#include <QToolButton>

#include "core/ops/computation.h"
#include "ui/document/document.h"
#include "ui/document/handles.h"
#include "ui/evaluation/evaluation.h"
#include "ui/parameters/argument_rows.h"
#include "ui/parameters/curve_editor.h"
#include "ui/parameters/form.h"
#include "ui/parameters/make_field.h"
#include "ui/parameters/wiring_editor.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

/// Without arguments, which need an input, only constant defaults are known.
FieldState stateOf(const Parameter& parameter, const Step& step, const std::optional<Arguments>& arguments) {
    FieldState state{.value = parameter.fallback, .slider = parameter.slider};
    const auto given = step.values().find(parameter.key);
    state.isSet = given != step.values().end();
    if (arguments) {
        state.value = arguments->value(parameter);
        state.slider = arguments->slider(parameter);
        state.input = arguments->input();
    } else if (state.isSet) {
        state.value = given->second;
    }
    state.isDerived = !state.isSet && !parameter.fallback;
    return state;
}

bool applies(const Parameter& parameter, const Step& step, const std::optional<Arguments>& arguments) {
    return step.values().contains(parameter.key) ||
           (arguments ? arguments->uses(parameter)
                      : step.operation().conditionHolds(parameter, step.values()));
}

QString tipFor(const Parameter& parameter) {
    QString tip = textOf(parameter.help);
    if (!parameter.whenAbsent.empty()) {
        tip += "\nDefault: " + textOf(parameter.whenAbsent);
    }
    return plainTip(tip + "\nKey: " + textOf(parameter.key));
}

}  // namespace

StepEditor::StepEditor(Document& document, const Evaluation& side, int node)
    : document_(&document),
      node_(node),
      operation_(&document.stepAt(node).operation()),
      wiring_(new WiringEditor(document, node,
                               [this](const QString& refusal) { refusal_->say(capitalized(refusal)); })),
      declared_(new QWidget),
      curve_(new CurveEditor),
      refusal_(new Message(Tone::Error)),
      more_(new QToolButton) {
    refusal_->setObjectName("refusal");
    QGridLayout* form = makeForm();
    setLayout(form);
    form->addWidget(wiring_, 0, 0, 1, 2);
    addPresets(*form);
    if (hasHandles(*operation_)) {
        QToolButton* handles = makeToolSwitch("handles", "Show this step's input, with handles to drag",
                                              {PictureTool::Kind::Handles});
        handles->setText("Drag on the picture");
        handles->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        form->addWidget(handles, form->rowCount(), 1, Qt::AlignLeft);
    }
    addRows(*form, false);
    if (operation_->runsUsersCode) {
        form->addWidget(new ArgumentRows(document, side, node), form->rowCount(), 0, 1, 2);
    }
    declared_->setLayout(makeForm());
    declared_->hide();
    form->addWidget(declared_, form->rowCount(), 0, 1, 2);
    form->addWidget(curve_, form->rowCount(), 0, 1, 2);
    addRows(*form, true);
    form->addWidget(refusal_, form->rowCount(), 0, 1, 2);
    form->addLayout(makeFooter(), form->rowCount(), 0, 1, 2);

    const auto showInputHistogram = [this, &side] {
        const std::shared_ptr<const InputHistogram> inputHistogram = side.inputHistogram();
        curve_->setInputHistogram(inputHistogram ? &inputHistogram->histogram : nullptr);
    };
    connect(&side, &Evaluation::figuresChanged, this, showInputHistogram);
    connect(&document, &Document::snapshotChanged, this, &StepEditor::refresh);
    connect(&document, &Document::dragChanged, this, &StepEditor::refresh);
    connect(&document, &Document::stepsChanged, this, [this] {
        refusal_->say({});
        refresh();
    });
    curve_->hide();
    showInputHistogram();
    refresh();
}

void StepEditor::addPresets(QGridLayout& form) {
    if (operation_->presets.empty()) {
        return;
    }
    presets_ = new Chooser;
    presets_->setObjectName("preset");
    presets_->setPlaceholderText("Custom");
    presets_->setToolTip("A named set of values");
    for (const Preset& preset : operation_->presets) {
        presets_->addItem(choiceTitle(preset.name));
        presets_->setItemData(presets_->count() - 1, plainTip(textOf(preset.help)), Qt::ToolTipRole);
    }
    connect(presets_, &QComboBox::activated, this,
            [this](int item) { document_->applyPreset(node_, operation_->presets[item]); });
    form.addWidget(makeFormLabel("Preset"), 1, 0);
    form.addWidget(presets_, 1, 1);
}

void StepEditor::addRows(QGridLayout& form, bool areRare) {
    for (const Parameter* parameter : operation_->parameters) {
        if (parameter->isRare == areRare) {
            addRow(form, *parameter);
        }
    }
}

void StepEditor::addRow(QGridLayout& form, const Parameter& parameter) {
    Field* field = makeField(bindingFor(parameter));
    if (field == nullptr) {
        return;
    }
    QLabel* label = makeFormLabel(textOf(parameter.label));
    label->setToolTip(tipFor(parameter));
    label->setContextMenuPolicy(Qt::ActionsContextMenu);
    label->addAction("Reset to Default", this,
                     [this, &parameter] { bindingFor(parameter).set(std::nullopt); });
    field->setObjectName(textOf(parameter.key));
    field->setToolTip(label->toolTip());
    const int row = form.rowCount();
    form.addWidget(label, row, 0, Qt::AlignTop);
    QToolButton* picker = parameter.picking == Picking::None
                              ? nullptr
                              : makeToolSwitch("eyedropper", "Pick it from the picture",
                                               {PictureTool::Kind::Eyedropper, &parameter});
    if (picker != nullptr) {
        picker->setObjectName("pick " + textOf(parameter.key));
        field->layout()->addWidget(picker);
        field->layout()->setAlignment(picker, Qt::AlignTop);
    }
    form.addWidget(field, row, 1);
    if (QWidget* annex = field->annex()) {
        form.addWidget(annex, row + 1, 0, 1, 2);
    }
    rows_.push_back({&parameter, label, field});
}

void StepEditor::refreshDeclared() {
    const ChainStep* prepared = document_->preparedStep(node_);
    if (prepared == nullptr || !prepared->computation) {
        return;
    }
    const std::span wanted = prepared->computation->declaredParameters();
    const std::span shown = declarer_ ? declarer_->declaredParameters() : std::span<const Parameter>();
    if (std::ranges::equal(wanted, shown, [](const Parameter& a, const Parameter& b) {
            return a.key == b.key && a.fallback == b.fallback && a.slider == b.slider;
        })) {
        return;
    }
    for (std::size_t left = shown.size(); left > 0; --left) {
        delete rows_.back().label;
        delete rows_.back().field;
        rows_.pop_back();
    }
    declarer_ = prepared->computation;
    for (const Parameter& parameter : wanted) {
        addRow(*static_cast<QGridLayout*>(declared_->layout()), parameter);
    }
    declared_->setVisible(!wanted.empty());
}

QToolButton* StepEditor::makeToolSwitch(const char* icon, const QString& tip, const PictureTool& tool) {
    QToolButton* button = makeIconButton(
        icon, tip, [this, tool] { document_->setTool(document_->tool() == tool ? PictureTool() : tool); });
    button->setCheckable(true);
    button->setChecked(document_->tool() == tool);
    connect(document_, &Document::selectionChanged, button,
            [this, button, tool] { button->setChecked(document_->tool() == tool); });
    return button;
}

QLayout* StepEditor::makeFooter() {
    more_->setObjectName("more");
    more_->setProperty("role", "quiet");
    more_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    more_->setToolTip("Parameters that are rarely needed");
    connect(more_, &QToolButton::clicked, this, [this] {
        showsRare_ = !showsRare_;
        refresh();
    });
    return makeRow(
        {more_, nullptr,
         makeIconButton("variations", "See variations of this step",
                        [this] { emit document_->variationsWanted(); }),
         makeIconButton("branch", "Name this step, or choose what it reads",
                        [this] {
                            showsWiring_ = !showsWiring_;
                            refresh();
                        }),
         makeIconButton("reset", "Reset this step", [this] { document_->resetStep(node_); }),
         makeIconButton("duplicate", "Duplicate this step", [this] { document_->duplicateStep(node_); }),
         makeIconButton("remove", "Remove this step", [this] { document_->removeStep(node_); })},
        2);
}

Binding StepEditor::bindingFor(const Parameter& parameter) {
    return {document_, node_, &parameter, [this](const QString& refusal) {
                refusal_->say(capitalized(refusal));
                refresh();
            }};
}

const Step* StepEditor::step() const {
    const bool isThere =
        node_ <= document_->lastNode() && &document_->stepAt(node_).operation() == operation_;
    return isThere ? &document_->stepAt(node_) : nullptr;
}

void StepEditor::refresh() {
    const Step* edited = step();
    // While another input is being prepared, the fields stay as they are instead of jumping twice.
    if (edited == nullptr ||
        (isVisible() && !document_->isDescribedBy(document_->snapshot().get(), node_ - 1))) {
        return;
    }
    wiring_->refresh(showsWiring_);
    refreshDeclared();
    const std::optional<Arguments> arguments = document_->argumentsAt(node_);
    bool hasFolded = false;
    for (const Row& row : rows_) {
        const Parameter& parameter = *row.parameter;
        const bool isRelevant = applies(parameter, *edited, arguments);
        // A value that was set stays in sight, however rare.
        const bool isFoldable = isRelevant && parameter.isRare && !edited->values().contains(parameter.key);
        // No row comes or goes under a slider that is being dragged.
        const bool isShown =
            document_->isDragging() ? !row.field->isHidden() : isRelevant && (showsRare_ || !isFoldable);
        hasFolded = hasFolded || isFoldable;
        row.label->setVisible(isShown);
        row.field->setVisible(isShown);
        if (isShown) {
            row.field->present(stateOf(parameter, *edited, arguments));
        } else if (QWidget* annex = row.field->annex()) {
            annex->hide();
        }
    }
    more_->setVisible(hasFolded);
    more_->setText(showsRare_ ? "Fewer options" : "More options");
    more_->setIcon(iconNamed(showsRare_ ? "up" : "down"));
    refreshPresets(*edited);
    refreshCurve(*edited, arguments);
}

void StepEditor::refreshPresets(const Step& step) {
    if (presets_) {
        const Preset* preset = step.matchingPreset();
        presets_->setCurrentIndex(preset ? static_cast<int>(preset - operation_->presets.data()) : -1);
    }
}

void StepEditor::refreshCurve(const Step& step, const std::optional<Arguments>& arguments) {
    const auto points = std::ranges::find_if(operation_->parameters, [&](const Parameter* parameter) {
        return parameter->kind == ParameterKind::Points && applies(*parameter, step, arguments);
    });
    const bool hasPoints = points != operation_->parameters.end();
    if (hasPoints) {
        curve_->setPoints(bindingFor(**points), stateOf(**points, step, arguments));
    } else {
        curve_->setPoints(std::nullopt, {});
    }
    const ChainStep* prepared = document_->preparedStep(node_);
    const std::optional<CurvePlot> curve =
        prepared != nullptr && prepared->computation ? prepared->computation->curve() : std::nullopt;
    curve_->setCurve(curve);
    curve_->setVisible(curve || hasPoints);
}

}  // namespace tl::ui
