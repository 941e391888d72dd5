#pragma once

#include <QObject>

#include "core/compare/tolerance.h"

class QFormLayout;
class QLineEdit;

namespace tl::ui {

class ComparisonTarget;

/// The rows of a form that say how to read B's file and how far it may be off, as `--against-layout`,
/// `--against-raw`, `--atol` and `--rtol` do.
class AgainstFields : public QObject {
public:
    /// They start with the target's settings.
    AgainstFields(const ComparisonTarget& target, QFormLayout& form);

    // These throw UserError.
    InputOptions options() const;
    ToleranceOverride tolerance() const;

private:
    InputOptions initial_;
    QLineEdit* layout_;
    QLineEdit* raw_;
    QLineEdit* absolute_;
    QLineEdit* relative_;
};

}  // namespace tl::ui
