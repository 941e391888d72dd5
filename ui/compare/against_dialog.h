#pragma once

#include <QDialog>

namespace tl::ui {

class AgainstFields;
class Chooser;
class ComparisonTarget;
class Message;

/// Sets B's array, layout and raw description, and the tolerance.
class AgainstDialog : public QDialog {
public:
    /// It deletes itself when it closes.
    AgainstDialog(ComparisonTarget& comparisonTarget, QWidget* parent);

    void accept() override;

private:
    ComparisonTarget* target_;
    Chooser* array_;
    AgainstFields* fields_;
    Message* error_;
};

}  // namespace tl::ui
