#pragma once

#include <QDialog>
#include <stop_token>

class QProgressBar;

namespace tl::ui {

class Message;
class Evaluation;
struct Snapshot;

/// Tunes one side's device for a snapshot's chain. It starts at once, and closing it cancels the search.
class TuneDialog : public QDialog {
public:
    TuneDialog(const std::shared_ptr<const Snapshot>& snapshot, Evaluation& side, QWidget* parent);
    ~TuneDialog() override;

private:
    void conclude(const QString& text);

    std::stop_source stop_;
    QProgressBar* progress_;
    Message* status_;
    QPushButton* close_;
};

}  // namespace tl::ui
