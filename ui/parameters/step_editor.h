#pragma once

#include "ui/parameters/field.h"

class QGridLayout;
class QLabel;
class QToolButton;

namespace tl {
class Step;
class Computation;
struct Operation;
}  // namespace tl

namespace tl::ui {

class Chooser;
class CurveEditor;
class Message;
class Evaluation;
class WiringEditor;
struct PictureTool;

/// The widgets for one step, made from its operation's table of parameters.
class StepEditor : public QWidget {
public:
    StepEditor(Document& document, const Evaluation& side, int node);

private:
    struct Row {
        const Parameter* parameter = nullptr;
        QLabel* label = nullptr;
        Field* field = nullptr;
    };

    void addPresets(QGridLayout& form);
    void addRows(QGridLayout& form, bool areRare);
    void addRow(QGridLayout& form, const Parameter& parameter);
    void refreshDeclared();
    QToolButton* makeToolSwitch(const char* icon, const QString& tip, const PictureTool& tool);
    QLayout* makeFooter();
    Binding bindingFor(const Parameter& parameter);
    /// Null once another step has taken this editor's place.
    const Step* step() const;
    void refresh();
    void refreshPresets(const Step& step);
    void refreshCurve(const Step& step, const std::optional<Arguments>& arguments);

    Document* document_;
    int node_;
    const Operation* operation_;
    bool showsRare_ = false;

    bool showsWiring_ = false;
    std::vector<Row> rows_;
    WiringEditor* wiring_;
    /// Holds the rows that a kernel's file declares, and keeps their parameters alive.
    QWidget* declared_;
    std::shared_ptr<const Computation> declarer_;
    Chooser* presets_ = nullptr;
    CurveEditor* curve_;
    Message* refusal_;
    QToolButton* more_;
};

}  // namespace tl::ui
