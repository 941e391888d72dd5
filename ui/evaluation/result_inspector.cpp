#include "ui/evaluation/result_inspector.h"

#include <algorithm>
#include <cmath>

namespace tl::ui {
namespace {

/// Twice a card's, for sharp screens.
constexpr QSize kThumbnailSize{144, 96};

template <class Finding>
bool isAbout(const std::shared_ptr<const Finding>& finding, const Subject& subject) {
    return finding && finding->subject.snapshot == subject.snapshot &&
           finding->subject.stage == subject.stage;
}

/// A finding about the same values holds for a newer snapshot too.
template <class Finding>
bool carryOver(std::shared_ptr<const Finding>& finding, const Subject& subject) {
    if (!finding || finding->subject.key != subject.key) {
        return false;
    }
    Finding copy = *finding;
    copy.subject = subject;
    finding = std::make_shared<const Finding>(std::move(copy));
    return true;
}

bool canShareRanges(const TensorDesc& a, const TensorDesc& b) {
    return a.size.c == b.size.c && nominalRange(a.dtype) == nominalRange(b.dtype);
}

Interval histogramRange(DType type, const Statistics& statistics) {
    if (sizeOf(type) == 1 || statistics.count == 0) {
        return nominalRange(type);
    }
    if (statistics.min == statistics.max) {
        const double margin = std::max(1.0, std::abs(statistics.min) / 16);
        return {statistics.min - margin, statistics.max + margin};
    }
    // With fewer levels than bins, each level gets a bin of its own.
    const double narrowest = isFloat(type) ? 0 : Histogram::kBins - 1;
    return {statistics.min, std::max(statistics.max, statistics.min + narrowest)};
}

}  // namespace

QImage imageOf(const Tensor& picture) {
    const Dims& size = picture.desc().size;
    if (picture.desc().alpha == Alpha::Premultiplied) {
        // A display range can take a colour past its alpha, where Qt's blending would wrap around.
        QImage image(static_cast<int>(size.w), static_cast<int>(size.h),
                     QImage::Format_RGBA8888_Premultiplied);
        const auto* from = reinterpret_cast<const uchar*>(picture.bytes().data());
        uchar* to = image.bits();
        for (std::size_t i = 0; i < picture.bytes().size(); ++i) {
            to[i] = std::min(from[i], from[i | 3U]);
        }
        return image;
    }
    return {reinterpret_cast<const uchar*>(picture.bytes().data()),
            static_cast<int>(size.w),
            static_cast<int>(size.h),
            size.w * size.c,
            size.c == 4 ? QImage::Format_RGBA8888 : QImage::Format_RGB888,
            [](void* owner) { delete static_cast<Tensor*>(owner); },
            new Tensor(picture)};
}

void Survey::begin(const std::shared_ptr<const Snapshot>& snapshot) {
    report_.stages.resize(report_.snapshot ? report_.snapshot->stagesSharedWith(*snapshot) : 0);
    report_.snapshot = snapshot;
    for (StageReport& stage : report_.stages) {
        stage.isFresh = false;
        stage.isChecked = false;
        // Held here, it would outlive the cache's budget.
        stage.result.tensor.reset();
    }
    findings_.fault.clear();
}

void Survey::record(const std::vector<Result>& results) {
    report_.stages.resize(std::max(report_.stages.size(), results.size()));
    for (std::size_t i = 0; i < results.size(); ++i) {
        StageReport& stage = report_.stages[i];
        stage.result = results[i];
        stage.isFresh = true;
        if (!results[i].tensor) {
            stage = {results[i], true};
        }
    }
    report_.cachedBytes = engine_->cachedBytes();
    publishReport();
}

void Survey::conclude(std::uint64_t ticket, const std::string& fault) {
    findings_.answeredTicket = ticket;
    findings_.fault = fault;
}

const Result* Survey::resultAt(int stage) const {
    const bool isThere = stage < std::ssize(report_.stages) && report_.stages[stage].result.tensor;
    return isThere ? &report_.stages[stage].result : nullptr;
}

Subject Survey::subjectAt(int stage) const {
    return {report_.snapshot, stage, resultAt(stage)->key};
}

bool Survey::drawFrame(const Request& request) {
    const Result* result = resultAt(request.stage);
    if (result == nullptr) {
        return false;
    }
    const Subject subject = subjectAt(request.stage);
    const Viewport viewport =
        request.gaze.camera.viewportOn(Mosaic(result->tensor->desc(), request.settings));
    View view = inspector_->view(*result, request.settings, viewport);
    if (request.lead && canShareRanges(request.lead->view.mosaic.desc(), view.mosaic.desc())) {
        view.ranges = request.lead->view.ranges;
    }
    std::shared_ptr<const Frame>& frame = findings_.frame;
    if (frame && frame->settings == request.settings && frame->view.viewport == viewport &&
        frame->view.ranges == view.ranges) {
        if (isAbout(frame, subject)) {
            return false;
        }
        if (carryOver(frame, subject)) {
            return true;
        }
    }
    Device& device = engine_->device();
    std::vector<Patch> patches;
    if (viewport.zoom >= kZoomWithValues) {
        for (const VisibleCell& visible : visibleCells(view.mosaic, viewport)) {
            patches.push_back({visible.region, device.read(*result->tensor, visible.region).tensor});
        }
    }
    const QImage image =
        imageOf(device.render(*result->tensor, view)).convertToFormat(QImage::Format_ARGB32_Premultiplied);
    frame = std::make_shared<const Frame>(Frame{subject, request.settings, view, image, std::move(patches)});
    return true;
}

bool Survey::readProbe(const Request& request) {
    const Result* result = resultAt(request.stage);
    if (result == nullptr) {
        return false;
    }
    const TensorDesc& desc = result->tensor->desc();
    const std::optional<QPointF>& cursor = request.gaze.cursor;
    const std::optional<Dims> element =
        cursor ? Mosaic(desc, request.settings).elementAt(cursor->x(), cursor->y()) : std::nullopt;
    if (!element) {
        return std::exchange(findings_.probe, nullptr) != nullptr;
    }
    const Subject subject = subjectAt(request.stage);
    if (isAbout(findings_.probe, subject) && findings_.probe->element == *element) {
        return false;
    }
    const Region pixel{{element->n, 0, element->h, element->w}, {1, desc.size.c, 1, 1}};
    findings_.probe = std::make_shared<const Probe>(
        Probe{subject, *element, engine_->device().read(*result->tensor, pixel).tensor});
    return true;
}

bool Survey::measureFigures(const Request& request) {
    const Result* result = resultAt(request.stage);
    if (result == nullptr) {
        return false;
    }
    const TensorDesc& desc = result->tensor->desc();
    const Subject subject = subjectAt(request.stage);
    const Region region = request.gaze.regionIn(desc).value_or(desc.whole());
    if (findings_.figures && findings_.figures->region == region) {
        if (isAbout(findings_.figures, subject)) {
            return false;
        }
        if (carryOver(findings_.figures, subject)) {
            return true;
        }
    }
    Device& device = engine_->device();
    const Summary whole = inspector_->summary(*result);
    const Summary summary = region == desc.whole() ? whole : device.summarize(*result->tensor, region);
    const Histogram counts =
        device.histogram(*result->tensor, region, histogramRange(desc.dtype, summary.total()));
    findings_.figures =
        std::make_shared<const Figures>(Figures{subject, desc, region, summary, counts, whole.total()});
    return true;
}

bool Survey::followUp(const Request& request) {
    return drawFrame(request) || readProbe(request) || measureFigures(request) ||
           measureBackdrop(request.stage) || drawThumbnail() || checkStep() || measureTransfers();
}

bool Survey::measureBackdrop(int stage) {
    if (stage == 0 || resultAt(stage) == nullptr) {
        return false;
    }
    const Result& input = *resultAt(stage - 1);
    const Subject subject{report_.snapshot, stage, input.key};
    const Computation* computation = report_.snapshot->chain.steps[stage - 1].computation.get();
    if (computation == nullptr || isAbout(findings_.backdrop, subject)) {
        return false;
    }
    const std::optional<CurvePlot> curve = computation->curve();
    if (!curve) {
        return false;
    }
    const bool hasSameDomain = findings_.backdrop && findings_.backdrop->histogram.range == curve->domain;
    if (!hasSameDomain || !carryOver(findings_.backdrop, subject)) {
        findings_.backdrop = std::make_shared<const Backdrop>(Backdrop{
            subject,
            engine_->device().histogram(*input.tensor, input.tensor->desc().whole(), curve->domain)});
    }
    return true;
}

bool Survey::drawThumbnail() {
    const auto stage = std::ranges::find_if(report_.stages, [](const StageReport& candidate) {
        return candidate.result.tensor && candidate.thumbnailKey != candidate.result.key;
    });
    if (stage == report_.stages.end()) {
        return false;
    }
    const DeviceTensor& tensor = *stage->result.tensor;
    const Viewport viewport =
        Viewport::fitting(Mosaic(tensor.desc(), {}), kThumbnailSize.width(), kThumbnailSize.height());
    stage->thumbnail =
        imageOf(engine_->device().render(tensor, inspector_->view(stage->result, {}, viewport)));
    stage->thumbnailKey = stage->result.key;
    publishReport();
    return true;
}

bool Survey::checkStep() {
    for (int number = 1; resultAt(number) != nullptr; ++number) {
        StageReport& stage = report_.stages[number];
        if (!std::exchange(stage.isChecked, true)) {
            const ChainStep& step = report_.snapshot->chain.steps[number - 1];
            stage.notes = inspector_->notes(*engine_, step, *resultAt(number - 1), stage.result);
            publishReport();
            return true;
        }
    }
    return false;
}

bool Survey::measureTransfers() {
    const Result* last = resultAt(report_.snapshot->stageCount() - 1);
    const std::int64_t bytes = last ? last->tensor->desc().byteCount() : 0;
    // The viewer never needs the whole result, so its download is timed once for each size.
    if (std::exchange(downloadedBytes_, bytes) != bytes) {
        report_.downloadMs.reset();
        if (last) {
            report_.downloadMs = engine_->device().read(*last->tensor, last->tensor->desc().whole()).ms;
        }
    } else if (!report_.copyRate) {
        report_.copyRate = 0;
        report_.copyRate = engine_->copyRate();
    } else {
        return false;
    }
    publishReport();
    return true;
}

void Survey::publishReport() {
    findings_.report = std::make_shared<const Report>(report_);
}

}  // namespace tl::ui
