#pragma once

#include <QFrame>
#include <functional>

#include "ui/widgets/controls.h"

namespace tl::ui {

/// A message above the picture that stays until it is closed or out of date. It interrupts nothing.
class Notice : public QFrame {
public:
    /// The user has taken the remedy, or closed it.
    std::function<void()> onAnswered = [] {};

    Notice(const char* name, Tone tone);

    /// Empty text closes it. A remedy is offered as a button.
    void say(const QString& text, const QString& remedyTitle = {}, std::function<void()> remedy = {});

private:
    Message* message_;
    QPushButton* remedyButton_;
    std::function<void()> remedy_;
};

}  // namespace tl::ui
