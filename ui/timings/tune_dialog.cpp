#include "ui/timings/tune_dialog.h"

#include <QFormLayout>
#include <QProgressBar>
#include <QPushButton>

#include "core/devices/device_list.h"
#include "core/measure/tuner.h"
#include "ui/evaluation/evaluation.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

QString summaryOf(const std::vector<TunedNode>& nodes) {
    QStringList lines;
    for (const TunedNode& node : nodes) {
        const Trial& winner = node.trials[node.winner];
        const QString gain = node.winner == 0 ? QString("the default is the fastest")
                                              : QString("was %1 ms").arg(formatMs(node.trials.front().ms));
        lines.append(
            QString("%1\n%2 ms with %3; %4")
                .arg(capitalized(textOf(node.label)), formatMs(winner.ms), textOf(winner.schedule), gain));
    }
    return lines.isEmpty() ? QString("The chain has no step to tune.") : lines.join("\n\n");
}

}  // namespace

TuneDialog::TuneDialog(const std::shared_ptr<const Snapshot>& snapshot, Evaluation& side, QWidget* parent)
    : QDialog(parent),
      progress_(new QProgressBar),
      status_(new Message(Tone::Plain)),
      close_(makeButton("Cancel", [this] { close(); })) {
    QFormLayout* form = makeDialogForm(*this, "Tune");
    status_->setObjectName("tuning");
    status_->say("Trying every schedule on " + textOf(side.device()->name) + "…");
    progress_->setTextVisible(false);
    form->addRow(progress_);
    form->addRow(status_);
    form->addRow(makeRow({nullptr, close_}));

    const Mailbox mailbox(this);
    const TuningProgress report = [this, mailbox](int done, int total, const std::string& label) {
        mailbox.post([=, this] {
            progress_->setRange(0, total);
            progress_->setValue(done);
            status_->say(QString("Schedule %1 of %2: %3").arg(done + 1).arg(total).arg(textOf(label)));
        });
    };
    inBackground(
        mailbox,
        [=, device = *side.device(), stop = stop_.get_token()] {
            return summaryOf(
                tune(*openDevice(device), snapshot->input->source.tensor, snapshot->chain, report, stop));
        },
        [this](const QString& summary) { conclude(summary); },
        [this](const QString& message) { conclude(capitalized(message)); });
    // Cached results were made with the old schedules.
    connect(this, &QDialog::finished, &side, [&side] { side.assign(side.device(), chainResults()); });
}

TuneDialog::~TuneDialog() {
    stop_.request_stop();
}

void TuneDialog::conclude(const QString& text) {
    progress_->hide();
    status_->say(text);
    close_->setText("Close");
}

}  // namespace tl::ui
