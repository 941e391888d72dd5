#pragma once

#include <QDialog>
#include <stop_token>

namespace tl::ui {

class Evaluation;

/// Tests one side's device against the reference. It starts at once, and closing it cancels the test.
class SelfTestDialog : public QDialog {
public:
    SelfTestDialog(Evaluation& side, QWidget* parent);
    ~SelfTestDialog() override { stop_.request_stop(); }

private:
    std::stop_source stop_;
};

}  // namespace tl::ui
