#include "ui/compare/explain_dialog.h"

#include <QFormLayout>
#include <QPushButton>
#include <QUndoStack>

#include "core/devices/device_list.h"
#include "core/explain/explain.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_target.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {

ExplainDialog::ExplainDialog(Document& document, ComparisonTarget& comparisonTarget, QWidget* parent)
    : QDialog(parent),
      document_(&document),
      target_(&comparisonTarget),
      node_(document.shown()),
      form_(makeDialogForm(*this, "Why Does It Differ?")),
      status_(new Message(Tone::Heading)) {
    status_->setObjectName("conclusion");
    status_->say("Trying the usual causes…");
    form_->addRow(status_);
    form_->addRow(makeRow({nullptr, makeButton("Close", [this] { close(); })}));

    const Mailbox mailbox(this);
    const auto report = [this, mailbox](int tried) {
        mailbox.post([=, this] {
            status_->say(QString("Trying the usual causes, alone and in pairs: %1 so far…").arg(tried));
        });
    };
    inBackground(
        mailbox,
        [report,
         request = ExplainRequest{document.input().current()->file, document.pipelineTo(node_),
                                  *comparisonTarget.values()},
         device = *comparisonTarget.side().device(), stop = stop_.get_token()] {
            Engine engine(openDevice(device));
            return explain(engine, request, stop, report);
        },
        [this](const Explanation& explanation) { present(explanation); },
        [this](const QString& message) { status_->say(capitalized(message)); });
}

ExplainDialog::~ExplainDialog() {
    stop_.request_stop();
}

void ExplainDialog::present(const Explanation& explanation) {
    status_->say(textOf(explanation.conclusion()));
    for (const Candidate& candidate : explanation.candidates) {
        QStringList lines;
        for (const Change& change : candidate.changes) {
            lines.append(textOf(change.text).remove(" (--stored-orientation)"));
        }
        auto* changes = new Message(Tone::Plain);
        changes->say(lines.join('\n'));
        auto* remainder = new Message(Tone::Muted);
        remainder->say("Then: " + textOf(candidate.errorText()));
        QPushButton* button = makeButton("Apply", [this, candidate] { apply(candidate); });
        button->setObjectName("apply");

        auto* entry = new QGridLayout;
        entry->addWidget(makeRule(), 0, 0, 1, 2);
        entry->addWidget(changes, 1, 0);
        entry->addWidget(remainder, 2, 0);
        entry->addWidget(button, 1, 1, 2, 1, Qt::AlignVCenter);
        entry->setColumnStretch(0, 1);
        form_->insertRow(form_->rowCount() - 1, entry);
    }
}

void ExplainDialog::apply(const Candidate& candidate) {
    const std::optional<TensorDesc> result = document_->descAt(node_);
    Pipeline pipeline = candidate.pipeline;
    const auto node = static_cast<int>(pipeline.steps.size());
    pipeline.steps.insert(pipeline.steps.end(), document_->steps().begin() + node_, document_->steps().end());
    document_->history().beginMacro("Apply an explanation");
    document_->edit({}, pipeline.steps, node);
    document_->setInputOptions(pipeline.input);
    document_->history().endMacro();
    document_->select(node);
    if (candidate.againstLayout && result) {
        target_->reinterpret(*candidate.againstLayout, result->size);
    }
    close();
}

}  // namespace tl::ui
