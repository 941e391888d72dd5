#include "ui/timings/timings_panel.h"

#include "core/measure/benchmark.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_target.h"
#include "ui/evaluation/evaluation.h"
#include "ui/timings/timing_bars.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

/// A side that is not live shows a record, so its own device's rates say nothing.
Bar barFor(const Document& document, const Evaluation& side, int node, bool isLive) {
    if (node > 0 && !document.stepAt(node).isEnabled()) {
        return {.note = "switched off"};
    }
    if (!side.obstacleAt(node).isEmpty()) {
        return {.note = "did not run"};
    }
    const NodeStatus* report = side.node(node);
    if (report == nullptr) {
        return {};
    }
    const Result& result = report->result;
    Bar bar{.ms = result.ms,
            .isFaint = result.isCached || !side.isCurrent(node),
            .schedule = textOf(result.schedule)};
    if (!result.fallback.empty()) {
        bar.note = "fallback";
        bar.schedule = textOf(result.fallback);
    } else if (result.isCached && side.isCurrent(node)) {
        bar.note = "cached";
    }
    const Computation* computation =
        node > 0 ? side.report()->snapshot->chain.steps[node - 1].computation.get() : nullptr;
    if (computation != nullptr && result.ms > 0) {
        bar.rate = rateText(Throughput::of(*computation, result.ms),
                            isLive ? side.report()->copyRate.value_or(0) : 0);
    }
    return bar;
}

Series seriesFor(const Document& document, const Evaluation& side, bool isLive) {
    Series series{side.device() ? textOf(side.device()->name) : QString()};
    for (int node = 0; node <= document.lastNode(); ++node) {
        series.bars.push_back(barFor(document, side, node, isLive));
    }
    Bar total{.ms = 0};
    for (int node = 1; node <= document.lastNode(); ++node) {
        const bool isKnown = total.ms && (series.bars[node].ms || !document.stepAt(node).isEnabled());
        total = {.ms = isKnown ? std::optional(*total.ms + series.bars[node].ms.value_or(0)) : std::nullopt,
                 .isFaint = total.isFaint || !side.isCurrent(node)};
    }
    const bool hasResult =
        isLive && side.node(document.lastNode()) != nullptr && side.obstacleAt(document.lastNode()).isEmpty();
    series.bars.push_back({.ms = hasResult ? side.report()->downloadMs : std::nullopt});
    series.bars.push_back(total);
    return series;
}

/// Empty unless both sides have a total.
QString totalsOf(const std::vector<Series>& series) {
    const double a = series.empty() ? 0 : series.front().bars.back().ms.value_or(0);
    const double b = series.size() < 2 ? 0 : series.back().bars.back().ms.value_or(0);
    if (a <= 0 || b <= 0) {
        return {};
    }
    return QString("A %1 ms, B %2 ms: A is %3× as fast")
        .arg(formatMs(a), formatMs(b), formatNumber(b / a, 3));
}

QString asideFor(const Evaluation& side) {
    const RunStatus* report = side.report();
    if (report == nullptr) {
        return {};
    }
    double compileMs = 0;
    for (const NodeStatus& node : report->nodes) {
        compileMs += node.result.compileMs;
    }
    QStringList parts;
    if (compileMs >= 1) {
        parts.append(QString("compiling took %1 ms").arg(formatMs(compileMs)));
    }
    if (report->copyRate > 0) {
        parts.append(QString("copy rate %1 GB/s").arg(formatNumber(*report->copyRate, 3)));
    }
    return parts.join("  ·  ");
}

}  // namespace

TimingsPanel::TimingsPanel(const Document& document, const Evaluation& side,
                           const ComparisonTarget& comparisonTarget)
    : document_(&document),
      side_(&side),
      target_(&comparisonTarget),
      aside_(makeLabel({}, Tone::Muted)),
      bars_(new TimingBars) {
    aside_->setFont(smallFont());
    aside_->setObjectName("totals");
    aside_->setMinimumWidth(1);
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWidget(bars_);
    bars_->setPairsShareLines(true);
    for (const Evaluation* each : {&side, &comparisonTarget.side()}) {
        connect(each, &Evaluation::reportChanged, this, &TimingsPanel::refresh);
    }
}

void TimingsPanel::refresh() {
    QStringList names{"Upload"};
    for (const Step& step : document_->steps()) {
        names.append(textOf(step.operation().title));
    }
    names << "Download" << "All steps";
    std::vector<Series> series;
    if (side_->device()) {
        series.push_back(seriesFor(*document_, *side_, true));
    }
    if (side_->device() && target_->origin()) {
        series.push_back(seriesFor(*document_, target_->side(), !target_->record()));
        series.back().name = target_->title();
    }
    bars_->setBars(names, series);
    QStringList parts{totalsOf(series), asideFor(*side_)};
    parts.removeAll(QString());
    aside_->setText(parts.join("  ·  "));
    aside_->setToolTip(aside_->text());
}

}  // namespace tl::ui
