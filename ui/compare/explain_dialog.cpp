#include "ui/compare/explain_dialog.h"

#include <QProgressBar>
#include <QPushButton>
#include <QScrollArea>
#include <QUndoStack>
#include <QVBoxLayout>

#include "core/devices/device_list.h"
#include "core/explain/explain.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_target.h"
#include "ui/files/preview.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

constexpr QSize kRemainderSize{112, 112};

QString outcomeOf(const Candidate& candidate) {
    return textOf(candidate.errorText() + (candidate.remainder ? "; " + candidate.remainder->text : "")) +
           ".";
}

}  // namespace

/// An explanation with its pictures, which are drawn off the GUI thread.
struct ExplainDialog::Illustrated {
    Explanation explanation;
    /// The given chain's, and then each candidate's. Null where nothing remains.
    std::vector<QImage> remainders;

    Illustrated(Explanation found, double pixelRatio) : explanation(std::move(found)) {
        const auto add = [&](const Candidate& candidate) {
            remainders.push_back(candidate.remainder ? previewImage(candidate.remainder->picture,
                                                                    {.count = 1, .min = 0, .max = 255},
                                                                    kRemainderSize * pixelRatio)
                                                     : QImage());
            remainders.back().setDevicePixelRatio(pixelRatio);
        };
        add(explanation.given);
        std::ranges::for_each(explanation.candidates, add);
    }
};

ExplainDialog::ExplainDialog(Document& document, ComparisonTarget& comparisonTarget, QWidget* parent)
    : QDialog(parent),
      document_(&document),
      target_(&comparisonTarget),
      node_(document.shown()),
      status_(new Message(Tone::Heading)),
      progress_(new QProgressBar),
      list_(new QScrollArea),
      stopper_(makeButton("Stop", [this] { stop_.request_stop(); })) {
    setWindowTitle("Why Does It Differ?");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(720, 480);
    status_->setObjectName("conclusion");
    status_->say("Measuring the difference…");
    progress_->setRange(0, 0);
    progress_->setTextVisible(false);
    list_->setWidgetResizable(true);
    list_->setFrameShape(QFrame::NoFrame);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    stopper_->setObjectName("stop");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(16, 16, 16, 16);
    column->addWidget(status_);
    column->addWidget(progress_);
    column->addWidget(list_, 1);
    column->addLayout(makeRow({nullptr, stopper_, makeButton("Close", [this] { close(); })}));

    const Mailbox mailbox(this);
    inBackground(
        mailbox,
        [this, mailbox, ratio = devicePixelRatio(),
         request = ExplainRequest{document.input().current()->file, document.pipelineTo(node_),
                                  *comparisonTarget.values(), comparisonTarget.tolerance()},
         device = *comparisonTarget.side().device(), stop = stop_.get_token()] {
            Engine engine(openDevice(device));
            const auto report = [&](const Explanation& soFar) {
                mailbox.post([this, found = Illustrated(soFar, ratio)] { present(found); });
            };
            return Illustrated(explain(engine, request, stop, report), ratio);
        },
        [this](const Illustrated& found) {
            present(found);
            finish(textOf(found.explanation.conclusion()));
        },
        [this](const QString& message) {
            finish(stop_.stop_requested() ? "Stopped." : capitalized(message));
        });
}

ExplainDialog::~ExplainDialog() {
    stop_.request_stop();
}

void ExplainDialog::finish(const QString& conclusion) {
    status_->say(conclusion);
    progress_->hide();
    stopper_->hide();
}

void ExplainDialog::present(const Illustrated& found) {
    auto* content = new QWidget;
    auto* column = new QVBoxLayout(content);
    column->setContentsMargins({});
    for (std::size_t i = 0; i < found.explanation.candidates.size(); ++i) {
        column->addLayout(entryFor(found.explanation.candidates[i], found.remainders[i + 1]));
    }
    if (!found.explanation.given.matches()) {
        column->addLayout(entryFor(found.explanation.given, found.remainders[0]));
    }
    column->addStretch(1);
    list_->setWidget(content);
}

QLayout* ExplainDialog::entryFor(const Candidate& candidate, const QImage& remainder) {
    QStringList lines;
    for (const Change& change : candidate.changes) {
        lines.append(textOf(change.text).remove(" (--stored-orientation)"));
    }
    auto* changes = new Message(Tone::Plain);
    changes->say(lines.isEmpty() ? "The chain as it is" : lines.join('\n'));
    auto* outcome = new Message(Tone::Muted);
    outcome->setObjectName("outcome");
    outcome->say(lines.isEmpty() ? capitalized(outcomeOf(candidate)) : "Then: " + outcomeOf(candidate));

    auto* entry = new QGridLayout;
    entry->addWidget(makeRule(), 0, 0, 1, 3);
    entry->addWidget(changes, 1, 0);
    entry->addWidget(outcome, 2, 0, Qt::AlignTop);
    entry->setColumnStretch(0, 1);
    entry->setRowStretch(2, 1);
    if (!remainder.isNull()) {
        QLabel* picture = makeLabel();
        picture->setObjectName("remainder");
        picture->setPixmap(QPixmap::fromImage(remainder));
        picture->setToolTip("What still differs. White is " + formatNumber(candidate.maxAbs(), 3));
        entry->addWidget(picture, 1, 1, 2, 1, Qt::AlignTop);
    }
    if (!lines.isEmpty()) {
        QPushButton* button = makeButton("Apply", [this, candidate] { apply(candidate); });
        button->setObjectName("apply");
        entry->addWidget(button, 1, 2, 2, 1, Qt::AlignTop);
    }
    return entry;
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
    if (candidate.reading) {
        target_->reread([reading = *candidate.reading](const LoadedTensor& file) {
            return LoadedTensor{reading.read(file.tensor, [](const Dims&) { return NAN; })};
        });
    } else if (candidate.againstLayout && result) {
        target_->reread([layout = *candidate.againstLayout, desc = *result](const LoadedTensor& file) {
            return LoadedTensor{.tensor = readAgainst(file, desc, layout).values.tensor,
                                .storedForm = file.storedForm};
        });
    }
    close();
}

}  // namespace tl::ui
