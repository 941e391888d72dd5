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
Bar barFor(const Document& document, const Side& side, int stage, bool isLive) {
    if (stage > 0 && !document.stepAt(stage).isEnabled()) {
        return {.note = "switched off"};
    }
    if (!side.obstacleAt(stage).isEmpty()) {
        return {.note = "did not run"};
    }
    const StageReport* report = side.stage(stage);
    if (report == nullptr) {
        return {};
    }
    const Result& result = report->result;
    Bar bar{.ms = result.ms,
            .isFaint = result.isCached || !side.isCurrent(stage),
            .schedule = textOf(result.schedule)};
    if (!result.fallback.empty()) {
        bar.note = "on reference";
        bar.schedule = textOf(result.fallback);
    } else if (result.isCached && side.isCurrent(stage)) {
        bar.note = "cached";
    }
    const Computation* computation =
        stage > 0 ? side.report()->snapshot->chain.steps[stage - 1].computation.get() : nullptr;
    if (computation != nullptr && result.ms > 0) {
        bar.rate = rateText(Throughput::of(*computation, result.ms),
                            isLive ? side.report()->copyRate.value_or(0) : 0);
    }
    return bar;
}

Series seriesFor(const Document& document, const Side& side, bool isLive) {
    Series series{side.device() ? textOf(side.device()->name) : QString()};
    for (int stage = 0; stage <= document.lastStage(); ++stage) {
        series.bars.push_back(barFor(document, side, stage, isLive));
    }
    const bool hasResult = isLive && side.stage(document.lastStage()) != nullptr &&
                           side.obstacleAt(document.lastStage()).isEmpty();
    series.bars.push_back({.ms = hasResult ? side.report()->downloadMs : std::nullopt});
    return series;
}

QString asideFor(const Side& side) {
    const Report* report = side.report();
    if (report == nullptr) {
        return {};
    }
    double compileMs = 0;
    for (const StageReport& stage : report->stages) {
        compileMs += stage.result.compileMs;
    }
    QStringList parts;
    if (compileMs >= 1) {
        parts.append(QString("compiling took %1 ms, not in the bars").arg(formatMs(compileMs)));
    }
    if (report->copyRate > 0) {
        parts.append(QString("copy rate %1 GB/s").arg(formatNumber(*report->copyRate, 3)));
    }
    return parts.join("  ·  ");
}

}  // namespace

TimingsPanel::TimingsPanel(const Document& document, const Side& side, const Counterpart& counterpart)
    : document_(&document),
      side_(&side),
      counterpart_(&counterpart),
      aside_(makeLabel({}, Tone::Muted)),
      bars_(new TimingBars) {
    aside_->setFont(smallFont());
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWidget(bars_);
    bars_->setPairsShareLines(true);
    for (const Side* each : {&side, &counterpart.side()}) {
        connect(each, &Side::reportChanged, this, &TimingsPanel::refresh);
    }
}

void TimingsPanel::refresh() {
    QStringList names{"Upload"};
    for (const Step& step : document_->steps()) {
        names.append(textOf(step.operation().title));
    }
    names.append("Download");
    std::vector<Series> series;
    if (side_->device()) {
        series.push_back(seriesFor(*document_, *side_, true));
    }
    if (side_->device() && counterpart_->origin()) {
        series.push_back(seriesFor(*document_, counterpart_->side(), !counterpart_->record()));
        series.back().name = counterpart_->title();
    }
    bars_->setBars(names, series);
    aside_->setText(asideFor(*side_));
}

}  // namespace tl::ui
