#include "ui/timings/tune_dialog.h"

#include <QFormLayout>
#include <QProgressBar>
#include <QPushButton>

#include "core/devices/device_list.h"
#include "core/measure/kernel_search.h"
#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/timings/timing_bars.h"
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
    return lines.isEmpty()
               ? QString("The chain has no step to tune. For a kernel of your own, list values under Search.")
               : lines.join("\n\n");
}

}  // namespace

struct TuneDialog::Outcome {
    std::vector<TunedNode> builtIn;
    std::vector<SearchedKernel> kernels;
};

TuneDialog::TuneDialog(Document& document, Evaluation& side, QWidget* parent)
    : QDialog(parent),
      document_(&document),
      progress_(new QProgressBar),
      status_(new Message(Tone::Plain)),
      plot_(new TimingBars),
      close_(makeButton("Cancel", [this] { close(); })) {
    QFormLayout* form = makeDialogForm(*this, "Tune");
    status_->setObjectName("tuning");
    status_->say("Trying every schedule on " + textOf(side.device()->name) + "…");
    progress_->setTextVisible(false);
    form->addRow(progress_);
    form->addRow(status_);
    plot_->setObjectName("search");
    plot_->hide();
    form->addRow(plot_);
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
        [=, snapshot = document.snapshot(), device = *side.device(), stop = stop_.get_token()] {
            Engine engine(openDevice(device));
            const Input& input = *snapshot->input;
            const Pipeline pipeline = Pipeline{input.options, snapshot->steps}.forInput(input.file.path);
            return Outcome{tune(engine.device(), input.source.tensor, snapshot->chain, report, stop),
                           searchKernels(engine, input.source.tensor, pipeline, report, stop)};
        },
        [this](const Outcome& outcome) { adopt(outcome); },
        [this](const QString& message) { conclude(capitalized(message)); });
    // Cached results were made with the old schedules.
    connect(this, &QDialog::finished, &side, [&side] { side.assign(side.device(), chainResults()); });
}

TuneDialog::~TuneDialog() {
    stop_.request_stop();
}

void TuneDialog::adopt(const Outcome& outcome) {
    constexpr std::size_t kMostPlotted = 16;
    std::vector<TunedNode> nodes = outcome.builtIn;
    std::vector<Step> steps = document_->steps();
    QStringList names;
    QStringList rejections;
    Series series;
    for (const SearchedKernel& searched : outcome.kernels) {
        nodes.push_back(searched.node);
        steps.at(searched.step - 1) = withWinner(steps.at(searched.step - 1), searched);
        std::vector<Trial> trials = searched.node.trials;
        std::ranges::stable_sort(trials, {}, &Trial::ms);
        for (const Trial& trial : trials) {
            if (!trial.flaw.empty()) {
                rejections.append("Rejected " +
                                  textOf(trial.schedule + ": " + trial.flaw).section('\n', 0, 0));
            } else if (series.bars.size() < kMostPlotted * nodes.size()) {
                names.append(textOf(trial.schedule));
                series.bars.push_back({.ms = trial.ms});
            }
        }
    }
    if (steps != document_->steps()) {
        document_->edit("Tune the kernels", steps, document_->selected());
    }
    plot_->setBars(names, {series});
    plot_->setVisible(!names.isEmpty());
    if (const qsizetype more = rejections.size() - 6; more > 1) {
        rejections = rejections.first(6) << QString("Rejected %1 more").arg(more);
    }
    conclude((summaryOf(nodes) + "\n\n" + rejections.join('\n')).trimmed());
}

void TuneDialog::conclude(const QString& text) {
    progress_->hide();
    status_->say(text);
    close_->setText("Close");
}

}  // namespace tl::ui
