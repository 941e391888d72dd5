#pragma once

#include <QDialog>
#include <stop_token>

class QFormLayout;
namespace tl {
struct Candidate;
struct Explanation;
}  // namespace tl

namespace tl::ui {

class ComparisonTarget;
class Document;
class Message;

/// Searches for the changes that make the selected node reproduce B's file, and applies the one clicked.
/// It starts at once, and closing it cancels the search.
class ExplainDialog : public QDialog {
public:
    ExplainDialog(Document& document, ComparisonTarget& comparisonTarget, QWidget* parent);
    ~ExplainDialog() override;

private:
    void present(const Explanation& explanation);
    void apply(const Candidate& candidate);

    Document* document_;
    ComparisonTarget* target_;
    int node_;
    std::stop_source stop_;
    QFormLayout* form_;
    Message* status_;
};

}  // namespace tl::ui
