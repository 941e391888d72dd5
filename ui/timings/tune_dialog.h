#pragma once

#include <QDialog>
#include <stop_token>

class QProgressBar;

namespace tl::ui {

class Message;
class Evaluation;
class Document;
class TimingBars;

/// Tunes one side's device for the chain, and writes the winners of each kernel's search into its step.
/// It starts at once, and closing it cancels the search.
class TuneDialog : public QDialog {
public:
    TuneDialog(Document& document, Evaluation& side, QWidget* parent);
    ~TuneDialog() override;

private:
    struct Outcome;

    void adopt(const Outcome& outcome);
    void conclude(const QString& text);

    Document* document_;
    std::stop_source stop_;
    QProgressBar* progress_;
    Message* status_;
    TimingBars* plot_;
    QPushButton* close_;
};

}  // namespace tl::ui
