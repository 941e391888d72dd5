#pragma once

#include <QDialog>
#include <stop_token>

class QFormLayout;
namespace tl {
struct Candidate;
struct Explanation;
}  // namespace tl

namespace tl::ui {

class Counterpart;
class Document;
class Message;

/// Searches for the changes that make the selected stage reproduce B's file, and applies the one clicked.
/// It starts at once, and closing it cancels the search.
class ExplainDialog : public QDialog {
public:
    ExplainDialog(Document& document, Counterpart& counterpart, QWidget* parent);
    ~ExplainDialog() override;

private:
    void present(const Explanation& explanation);
    void apply(const Candidate& candidate);

    Document* document_;
    Counterpart* counterpart_;
    int stage_;
    std::stop_source stop_;
    QFormLayout* form_;
    Message* status_;
};

}  // namespace tl::ui
