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

FigureTable::Rows rowsOf(const StepDifference* stepDifference) {
    FigureTable::Rows rows{{"Largest", "–"}, {"ULPs", "–"}, {"Mismatches", "–"},
                           {"RMSE", "–"},    {"PSNR", "–"}, {"SSIM", "–"}};
    if (stepDifference != nullptr && stepDifference->obstacle.isEmpty()) {
        const auto& [found, psnr, ssim] = stepDifference->measures;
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

DifferencePanel::DifferencePanel(Document& document, const ComparisonRunner& comparisons)
    : document_(&document),
      comparisons_(&comparisons),
      alone_(makeLabel("step alone:", Tone::Muted)),
      verdict_(new VerdictKey),
      figures_(new FigureTable),
      explanation_(new Message(Tone::Muted)),
      goToFirst_(makeButton(
          {},
          [this] { document_->select(comparisons_->firstDivergentNode().value_or(document_->shown())); })),
      why_(makeButton("Why does it differ?", [this] {
          (new ExplainDialog(*document_, comparisons_->comparisonTarget(), window()))->open();
      })) {
    why_->setObjectName("why");
    why_->setToolTip("Measure the difference, and list the changes to the chain that best reproduce B");
    verdict_->setObjectName("verdict");
    alone_->setFont(smallFont());
    alone_->setToolTip(
        "The verdict is of this step alone, on B's input. The figures are of the whole chain up to it");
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
    column->addLayout(makeRow({makeLabel("Difference", Tone::Heading), nullptr, alone_, verdict_}));
    column->addWidget(figures_);
    column->addWidget(explanation_);
    column->addWidget(goToFirst_);
    column->addWidget(why_);
    connect(&comparisons, &ComparisonRunner::changed, this, &DifferencePanel::refresh);
    refresh();
}

QString DifferencePanel::explanation() const {
    const StepDifference* stepDifference = comparisons_->stepDifference();
    if (stepDifference == nullptr) {
        return capitalized(comparisons_->comparisonTarget().side().shownObstacle());
    }
    if (!stepDifference->obstacle.isEmpty()) {
        return capitalized(stepDifference->obstacle) + ".";
    }
    if (const std::optional<StepVerdict> step = comparisons_->shownJudgement()) {
        if (step->own.mismatches == 0) {
            return step->chained.mismatches == 0
                       ? ""
                       : "All of this is inherited: run alone on B's input, the step is identical.";
        }
        return QString("Run alone on B's input, the step is off by up to %1.\nTolerance: %2.")
            .arg(figure(step->own.maxAbs, 4), textOf(step->tolerance.text()));
    }
    if (comparisons_->comparisonTarget().kind() != TargetKind::File) {
        return {};
    }
    const Difference& values = stepDifference->measures.difference;
    QStringList lines;
    if (stepDifference->form.verdictOn(values) != values.verdict()) {
        lines.append(capitalized(textOf(stepDifference->form.wordsFor(values))) + ".");
    }
    if (stepDifference->form.hasOtherLayout) {
        lines.append("Where B's layout is meant, choose it above the picture.");
    }
    return (lines << QString("Tolerance: %1.").arg(textOf(stepDifference->tolerance.text()))).join('\n');
}

void DifferencePanel::refresh() {
    const ComparisonTarget& comparisonTarget = comparisons_->comparisonTarget();
    setVisible(comparisonTarget.isChosen());
    const StepDifference* stepDifference = comparisons_->stepDifference();
    figures_->setRows(rowsOf(stepDifference));
    explanation_->say(explanation());

    const int node = document_->shown();
    std::vector<Verdict> verdict;
    if (const std::optional<StepVerdict> step = comparisons_->shownJudgement()) {
        verdict = {step->own.verdict()};
    } else if (stepDifference != nullptr && stepDifference->obstacle.isEmpty() &&
               ((!comparisonTarget.origin() && comparisonTarget.kind() != TargetKind::Dump) || node == 0)) {
        verdict = {stepDifference->form.verdictOn(stepDifference->measures.difference)};
    }
    verdict_->setVerdicts(verdict);
    alone_->setVisible(comparisons_->shownJudgement().has_value());
    why_->setVisible(comparisonTarget.kind() == TargetKind::File && document_->shownLayer().empty() &&
                     stepDifference != nullptr && verdict != std::vector{Verdict::Identical});

    const std::optional<int> first = comparisons_->firstDivergentNode();
    goToFirst_->setVisible(first && first != node);
    goToFirst_->setText(QString("Go to step %1, the first that diverges").arg(first.value_or(0)));
}

}  // namespace tl::ui
