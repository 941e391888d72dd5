#include "ui/compare/difference_panel.h"

#include <QPushButton>
#include <QVBoxLayout>
#include <cmath>

#include "ui/compare/explain_dialog.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_runner.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/verdict_key.h"

namespace tl::ui {
namespace {

QString figure(double value, int digits) {
    return std::isinf(value) ? QString(value > 0 ? "∞" : "−∞") : formatNumber(value, digits);
}

FigureTable::Rows rowsOf(const Contrast* contrast) {
    FigureTable::Rows rows{{"Largest", "–"}, {"ULPs", "–"}, {"Mismatches", "–"},
                           {"RMSE", "–"},    {"PSNR", "–"}, {"SSIM", "–"}};
    if (contrast != nullptr && contrast->obstacle.isEmpty()) {
        const auto& [found, psnr, ssim] = contrast->measures;
        const QStringList cells{figure(found.maxAbs, 4),
                                figure(found.maxUlps, 10),
                                formatCount(found.mismatches) + " of " + formatCount(found.count),
                                figure(found.rmse(), 4),
                                figure(psnr, 4) + " dB",
                                ssim ? QString::number(*ssim, 'f', 6) : "undefined"};
        for (int row = 0; row < rows.size(); ++row) {
            rows[row].back() = cells[row];
        }
    }
    return rows;
}

}  // namespace

DifferencePanel::DifferencePanel(Document& document, const Differ& differ)
    : document_(&document),
      differ_(&differ),
      verdict_(new VerdictKey),
      figures_(new FigureTable),
      explanation_(new Message(Tone::Muted)),
      goToFirst_(makeButton(
          {}, [this] { document_->select(differ_->firstDivergentStage().value_or(document_->selected())); })),
      why_(makeButton("Why does it differ?", [this] {
          (new ExplainDialog(*document_, differ_->counterpart(), window()))->open();
      })) {
    why_->setObjectName("why");
    why_->setToolTip("Try the usual causes, and list the changes to the chain that best reproduce B");
    verdict_->setObjectName("verdict");
    figures_->setObjectName("difference");
    figures_->setHasHeadings(false);
    figures_->setToolTip(
        "A against B, in the whole tensor or the marked region.\nPSNR and SSIM are relative to an integer "
        "type's range, or to that of B's values.");
    explanation_->setObjectName("explanation");
    explanation_->setFont(smallFont());
    goToFirst_->setObjectName("go to first");

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(6);
    column->addWidget(makeRule());
    column->addLayout(makeRow({makeLabel("Difference", Tone::Heading), nullptr, verdict_}));
    column->addWidget(figures_);
    column->addWidget(explanation_);
    column->addWidget(goToFirst_);
    column->addWidget(why_);
    connect(&differ, &Differ::changed, this, &DifferencePanel::refresh);
    refresh();
}

QString DifferencePanel::explanation() const {
    const Contrast* contrast = differ_->contrast();
    if (contrast == nullptr) {
        return capitalized(differ_->counterpart().side().obstacleAt(document_->selected()));
    }
    if (!contrast->obstacle.isEmpty()) {
        return capitalized(contrast->obstacle) + ".";
    }
    if (const StepJudgement* step = differ_->judgement(document_->selected())) {
        if (step->own.mismatches == 0) {
            return step->chained.mismatches == 0
                       ? ""
                       : "All of this is inherited: run alone on B's input, the step is identical.";
        }
        return QString("Run alone on B's input, the step is off by up to %1.\nTolerance: %2.")
            .arg(figure(step->own.maxAbs, 4), textOf(step->tolerance.text()));
    }
    if (differ_->counterpart().kind() != CounterpartKind::File) {
        return {};
    }
    const Difference& values = contrast->measures.difference;
    QStringList lines;
    if (contrast->form.verdictOn(values) != values.verdict()) {
        lines.append(capitalized(textOf(contrast->form.wordsFor(values))) + ".");
    }
    if (contrast->form.hasOtherLayout) {
        lines.append("Where B's layout is meant, choose it above the picture.");
    }
    return (lines << QString("Tolerance: %1.").arg(textOf(contrast->tolerance.text()))).join('\n');
}

void DifferencePanel::refresh() {
    const Counterpart& counterpart = differ_->counterpart();
    setVisible(counterpart.isChosen());
    const Contrast* contrast = differ_->contrast();
    figures_->setRows(rowsOf(contrast));
    explanation_->say(explanation());

    const int stage = document_->selected();
    std::vector<Verdict> verdict;
    if (const StepJudgement* step = differ_->judgement(stage)) {
        verdict = {step->own.verdict()};
    } else if (contrast != nullptr && contrast->obstacle.isEmpty() && (!counterpart.origin() || stage == 0)) {
        verdict = {contrast->form.verdictOn(contrast->measures.difference)};
    }
    verdict_->setVerdicts(verdict);
    why_->setVisible(counterpart.kind() == CounterpartKind::File && contrast != nullptr &&
                     verdict != std::vector{Verdict::Identical});

    const std::optional<int> first = differ_->firstDivergentStage();
    goToFirst_->setVisible(first && first != stage);
    goToFirst_->setText(QString("Go to step %1, the first that diverges").arg(first.value_or(0)));
}

}  // namespace tl::ui
