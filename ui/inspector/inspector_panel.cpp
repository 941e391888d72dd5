#include "ui/inspector/inspector_panel.h"

#include <QToolButton>
#include <QVBoxLayout>
#include <cmath>

#include "core/tensor/element.h"
#include "ui/compare/difference_panel.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_runner.h"
#include "ui/evaluation/evaluation.h"
#include "ui/inspector/profile_plot.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/histogram_plot.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

using Rows = FigureTable::Rows;

constexpr std::int64_t kMostColumns = 4;
constexpr std::int64_t kMostRows = 512;

/// Read from the bytes: a NaN's payload would not survive a double.
QString bitsOf(const Tensor& values, std::int64_t channel) {
    const int size = sizeOf(values.desc().dtype);
    std::uint32_t bits = 0;
    std::memcpy(&bits, values.bytes().data() + channel * size, size);
    return QString("%1").arg(bits, 2 * size, 16, QChar('0')).toUpper();
}

QString headingFor(const TensorDesc& desc, std::int64_t channel) {
    return desc.size.c == 1 ? QString("c 0") : channelName(desc, channel);
}

std::int64_t firstChannelShown(const TensorDesc& desc, const Probe* probe) {
    return probe ? std::min(probe->element.c, desc.size.c - std::min(desc.size.c, kMostColumns)) : 0;
}

/// A row for each channel, or for the few around the one under the cursor. A row has room for every digit.
Rows pixelRows(const TensorDesc& desc, const Probe* probe) {
    const std::int64_t count = std::min(desc.size.c, kMostColumns);
    const std::int64_t first = firstChannelShown(desc, probe);
    Rows rows{{"", "Value", "Bits"}};
    for (std::int64_t c = first; c < first + count; ++c) {
        const bool isPointedAt = probe != nullptr && desc.size.c > kMostColumns && c == probe->element.c;
        rows.append({headingFor(desc, c) + (isPointedAt ? " •" : ""),
                     probe ? textOf(formatElement(desc.dtype, probe->values.at(c))) : "–",
                     probe ? bitsOf(probe->values, c) : "–"});
    }
    return rows;
}

/// The same rows for two sides, and then the bits of the channel that differs most.
Rows pairedRows(const TensorDesc& desc, const Probe* a, const Probe* b) {
    const bool areAligned =
        a != nullptr && b != nullptr && a->element == b->element && b->values.desc().size.c == desc.size.c;
    const Rows first = pixelRows(desc, a);
    const Rows second = areAligned ? pixelRows(b->values.desc(), b) : pixelRows(desc, nullptr);
    const std::int64_t firstChannel = firstChannelShown(desc, a);
    Rows rows{{"", "A", "B", "A − B"}};
    int worstRow = 1;
    double worst = 0;
    for (int row = 1; row < first.size(); ++row) {
        const std::int64_t c = firstChannel + row - 1;
        const bool isSame = first[row][1] == second[row][1] && first[row][2] == second[row][2];
        const double gap = areAligned && !isSame ? a->values.at(c) - b->values.at(c) : 0;
        rows.append({first[row][0], first[row][1], second[row][1], areAligned ? formatNumber(gap, 3) : "–"});
        if (!(std::abs(gap) <= worst)) {
            worst = std::abs(gap);
            worstRow = row;
        }
    }
    rows.append({headingFor(desc, firstChannel + worstRow - 1) + " bits", first[worstRow][2],
                 second[worstRow][2], ""});
    return rows;
}

/// Minimum, maximum, mean and deviation.
QStringList figuresOf(const Statistics& statistics) {
    if (statistics.count == 0) {
        return {4, "–"};
    }
    return {formatNumber(statistics.min, 4), formatNumber(statistics.max, 4),
            formatNumber(statistics.mean, 4), formatNumber(statistics.deviation(), 4)};
}

Rows statisticsRows(const RegionStatistics& figures) {
    const bool isMerged = figures.desc.size.c > kMostColumns;
    const std::vector<Statistics> columns =
        isMerged ? std::vector{figures.summary.total()} : figures.summary.channels;
    const bool isInteger = !isFloat(figures.desc.dtype);
    Rows rows{{""}, {"Minimum"}, {"Maximum"}, {"Mean"}, {"Deviation"}, {isInteger ? "At limits" : "NaN"}};
    if (!isInteger) {
        rows.append(QStringList{"Infinite"});
    }
    for (std::int64_t c = 0; c < std::ssize(columns); ++c) {
        const Statistics& column = columns[c];
        QStringList cells{isMerged ? "All channels" : headingFor(figures.desc, c)};
        cells << figuresOf(column) << formatCount(isInteger ? column.atLimits : column.nans)
              << formatCount(column.infinities);
        for (int row = 0; row < rows.size(); ++row) {
            rows[row].append(cells[row]);
        }
    }
    return rows;
}

Rows perChannelRows(const RegionStatistics& figures) {
    if (figures.desc.size.c <= kMostColumns) {
        return {};
    }
    Rows rows{{"c", "Min", "Max", "Mean", "Dev."}};
    for (std::int64_t c = 0; c < std::min(figures.desc.size.c, kMostRows); ++c) {
        rows.append(QStringList{QString::number(c)} + figuresOf(figures.summary.channels[c]));
    }
    if (figures.desc.size.c > kMostRows) {
        rows.append(QStringList{"…"});
    }
    return rows;
}

QString regionText(const TensorDesc& desc, const Region& region) {
    const Dims& at = region.origin;
    return QString("%1%2×%3 at y %4, x %5")
        .arg(desc.size.n > 1 ? QString("n %1, ").arg(at.n) : QString())
        .arg(region.size.h)
        .arg(region.size.w)
        .arg(at.h)
        .arg(at.w);
}

}  // namespace

InspectorPanel::InspectorPanel(Document& document, const Evaluation& side,
                               const ComparisonRunner& comparisons)
    : document_(&document),
      side_(&side),
      other_(&comparisons.comparisonTarget().side()),
      comparisons_(&comparisons),
      position_(makeLabel({}, Tone::Muted)),
      pixel_(new FigureTable),
      profile_(new ProfilePlot),
      histogram_(new HistogramPlot),
      scope_(makeLabel({}, Tone::Muted)),
      clearRegion_(makeIconButton("close", "Back to the whole tensor (Esc)",
                                  [this] {
                                      ViewRequest viewRequest = document_->viewRequest();
                                      viewRequest.region.reset();
                                      document_->setViewRequest(viewRequest);
                                  })),
      statistics_(new FigureTable),
      hint_(new Message(Tone::Muted)),
      perChannel_(new FigureTable) {
    position_->setObjectName("position");
    pixel_->setObjectName("pixel");
    pixel_->setToolTip("The stored values under the cursor, with their bits in hexadecimal");
    pixel_->reserveRows(4);
    statistics_->setObjectName("statistics");
    statistics_->setToolTip(
        "Of the finite values. “At limits” counts those at the type's smallest or largest.");
    scope_->setObjectName("scope");
    scope_->setFont(smallFont());
    scope_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    scope_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    scope_->setFixedHeight(24);
    hint_->setFont(smallFont());

    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumWidth(270);
    setWidget(new QWidget);
    auto* column = new QVBoxLayout(widget());
    column->setContentsMargins(12, 0, 12, 10);
    column->setSpacing(8);
    column->addWidget(pixel_);
    column->addWidget(profile_);
    column->addWidget(new DifferencePanel(document, comparisons));
    column->addWidget(makeRule());
    auto* heading =
        static_cast<QBoxLayout*>(makeRow({makeLabel("Histogram", Tone::Heading), scope_, clearRegion_}, 4));
    heading->setStretch(1, 1);
    column->addLayout(heading);
    for (QWidget* part : std::initializer_list<QWidget*>{histogram_, statistics_, hint_, perChannel_}) {
        column->addWidget(part);
    }
    column->addStretch(1);

    connect(&side, &Evaluation::probeChanged, this, &InspectorPanel::showProbe);
    connect(other_, &Evaluation::probeChanged, this, &InspectorPanel::showProbe);
    connect(&side, &Evaluation::figuresChanged, this, &InspectorPanel::showFigures);
    connect(other_, &Evaluation::deviceChanged, this, &InspectorPanel::showFigures);
    connect(&comparisons, &ComparisonRunner::changed, this, &InspectorPanel::showFigures);
    for (const Evaluation* each : {side_, other_}) {
        connect(each, &Evaluation::figuresChanged, this, &InspectorPanel::showProfile);
    }
    showProbe();
    showProfile();
    showFigures();
}

void InspectorPanel::showProfile() {
    const std::shared_ptr<const LineProfile> a = side_->profile();
    const std::shared_ptr<const LineProfile> b = other_->profile();
    profile_->setVisible(a != nullptr);
    profile_->setProfiles(a, b, a && side_->isCurrent(a->id) && (!b || other_->isCurrent(b->id)));
}

void InspectorPanel::showProbe() {
    const std::shared_ptr<const Probe> probe = side_->probe();
    // Values of two different runs would give a difference that never was.
    const std::shared_ptr<const Probe> ofB = other_->probe();
    const std::shared_ptr<const Probe> other =
        probe && ofB && probe->id.snapshot == ofB->id.snapshot ? ofB : nullptr;
    const TensorDesc desc = document_->shownDesc().value_or(TensorDesc());
    const TensorDesc& shown = probe ? probe->values.desc() : desc;
    pixel_->setRows(other_->device() ? pairedRows(shown, probe.get(), other.get())
                                     : pixelRows(shown, probe.get()));
    pixel_->setEnabled(probe && side_->isCurrent(probe->id) && (!other || other_->isCurrent(other->id)));
    if (!probe) {
        position_->setText("point at the picture");
        return;
    }
    const Dims& at = probe->element;
    position_->setText((desc.size.n > 1 ? QString("n %1   ").arg(at.n) : QString()) +
                       QString("y %1   x %2").arg(at.h).arg(at.w));
}

void InspectorPanel::showFigures() {
    const bool isDifference = comparisons_->drawsMap();
    const std::shared_ptr<const RegionStatistics> figures =
        isDifference ? comparisons_->mapFigures() : side_->figures();
    const bool isRegion = figures && figures->region != figures->desc.whole();
    clearRegion_->setVisible(isRegion);
    hint_->say(figures && !isRegion ? "Shift-drag in the picture for a region." : "");
    if (!figures) {
        scope_->clear();
        histogram_->clear();
        statistics_->setRows({});
        perChannel_->setRows({});
        return;
    }
    const bool isCurrent = isDifference ? comparisons_->isMapCurrent() : side_->isCurrent(figures->id);
    const QString scope = isRegion ? regionText(figures->desc, figures->region) : "whole tensor";
    const char* subject = isDifference ? "A − B, " : "A, ";
    scope_->setText(isCurrent ? (other_->device() ? subject : "") + scope : "updating…");
    histogram_->setHistogram(figures->histogram, figures->desc);
    statistics_->setRows(statisticsRows(*figures));
    perChannel_->setRows(perChannelRows(*figures));
    statistics_->setEnabled(isCurrent);
    perChannel_->setEnabled(isCurrent);
}

}  // namespace tl::ui
