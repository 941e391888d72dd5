#include "ui/timings/timings_panel.h"

#include "core/engine/benchmark.h"
#include "ui/document/document.h"
#include "ui/document/side.h"
#include "ui/style/controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timings/timing_bars.h"

namespace tl::ui {
namespace {

Bar barFor(const Document& document, const Side& side, int stage) {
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
        bar.note = "on another device";
        bar.schedule = textOf(result.fallback);
    } else if (result.isCached && side.isCurrent(stage)) {
        bar.note = "cached";
    }
    const Computation* computation =
        stage > 0 ? side.report()->snapshot->chain.steps[stage - 1].computation.get() : nullptr;
    if (computation != nullptr && result.ms > 0) {
        bar.rate = rateText(Throughput::of(*computation, result.ms), side.report()->copyRate.value_or(0));
    }
    return bar;
}

Series seriesFor(const Document& document, const Side& side) {
    Series series{side.device() ? textOf(side.device()->name) : QString()};
    for (int stage = 0; stage <= document.lastStage(); ++stage) {
        series.bars.push_back(barFor(document, side, stage));
    }
    const bool hasResult =
        side.stage(document.lastStage()) != nullptr && side.obstacleAt(document.lastStage()).isEmpty();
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

TimingsPanel::TimingsPanel(const Document& document, std::vector<const Side*> sides)
    : document_(&document),
      sides_(std::move(sides)),
      aside_(makeLabel({}, Tone::Muted)),
      bars_(new TimingBars) {
    aside_->setFont(smallFont());
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWidget(bars_);
    for (const Side* side : sides_) {
        connect(side, &Side::reportChanged, this, &TimingsPanel::refresh);
    }
}

void TimingsPanel::refresh() {
    QStringList names{"Upload"};
    for (const Step& step : document_->steps()) {
        names.append(textOf(step.operation().title));
    }
    names.append("Download");
    std::vector<Series> series;
    for (const Side* side : sides_) {
        if (side->device()) {
            series.push_back(seriesFor(*document_, *side));
        }
    }
    bars_->setBars(names, series);
    aside_->setText(asideFor(*sides_.front()));
}

}  // namespace tl::ui
