#pragma once

#include <QDialog>
#include <stop_token>

class QProgressBar;
class QScrollArea;
namespace tl {
struct Candidate;
}  // namespace tl

namespace tl::ui {

class ComparisonTarget;
class Document;
class Message;

/// Searches for the changes that make the selected node reproduce B's file, and applies the one clicked.
/// It starts at once and lists candidates as they are found. Closing it cancels the search.
class ExplainDialog : public QDialog {
public:
    ExplainDialog(Document& document, ComparisonTarget& comparisonTarget, QWidget* parent);
    ~ExplainDialog() override;

private:
    struct Illustrated;

    void present(const Illustrated& found);
    QLayout* entryFor(const Candidate& candidate, const QImage& remainder);
    void finish(const QString& conclusion);
    void apply(const Candidate& candidate);

    Document* document_;
    ComparisonTarget* target_;
    int node_;
    std::stop_source stop_;
    Message* status_;
    QProgressBar* progress_;
    QScrollArea* list_;
    QPushButton* stopper_;
};

}  // namespace tl::ui
