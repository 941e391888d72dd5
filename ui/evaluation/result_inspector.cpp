#include "ui/evaluation/result_inspector.h"

#include <algorithm>
#include <cmath>

namespace tl::ui {
namespace {

/// Twice a card's, for sharp screens.
constexpr QSize kThumbnailSize{144, 96};

template <class Inspection>
bool isAbout(const std::shared_ptr<const Inspection>& inspection, const ResultId& id) {
    return inspection && inspection->id.snapshot == id.snapshot && inspection->id.node == id.node &&
           inspection->id.layer == id.layer;
}

/// An inspection about the same values holds for a newer snapshot too.
template <class Inspection>
bool carryOver(std::shared_ptr<const Inspection>& inspection, const ResultId& id) {
    if (!inspection || inspection->id.key != id.key) {
        return false;
    }
    Inspection copy = *inspection;
    copy.id = id;
    inspection = std::make_shared<const Inspection>(std::move(copy));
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

void ResultInspector::begin(const std::shared_ptr<const Snapshot>& snapshot) {
    report_.nodes.resize(report_.snapshot ? report_.snapshot->nodesSharedWith(*snapshot) : 0);
    report_.snapshot = snapshot;
    report_.layer.reset();
    for (NodeStatus& node : report_.nodes) {
        node.isFresh = false;
        node.isChecked = false;
        // Held here, it would outlive the cache's budget.
        node.result.tensor.reset();
    }
    inspected_.fault.clear();
}

void ResultInspector::record(const std::vector<Result>& results) {
    report_.nodes.resize(std::max(report_.nodes.size(), results.size()));
    for (std::size_t i = 0; i < results.size(); ++i) {
        NodeStatus& node = report_.nodes[i];
        node.result = results[i];
        node.isFresh = true;
        if (!results[i].tensor) {
            node = {results[i], true};
        }
    }
    report_.cachedBytes = engine_->cachedBytes();
    publishReport();
}

void ResultInspector::conclude(std::uint64_t ticket, const std::string& fault) {
    inspected_.answeredTicket = ticket;
    inspected_.fault = fault;
}

const Result* ResultInspector::resultAt(int node) const {
    const bool isThere = node < std::ssize(report_.nodes) && report_.nodes[node].result.tensor;
    return isThere ? &report_.nodes[node].result : nullptr;
}

const Result* ResultInspector::shownResult(const EvaluationRequest& request) const {
    if (request.layer.empty()) {
        return resultAt(request.node);
    }
    const std::optional<ShownLayer>& layer = report_.layer;
    return layer && layer->id.node == request.node && layer->id.layer == request.layer && layer->result.tensor
               ? &layer->result
               : nullptr;
}

ResultId ResultInspector::shownId(const EvaluationRequest& request) const {
    return {report_.snapshot, request.node, shownResult(request)->key, request.layer};
}

bool ResultInspector::computeLayer(const EvaluationRequest& request) {
    if (request.layer.empty() || request.snapshot != report_.snapshot ||
        (report_.layer && report_.layer->id.node == request.node &&
         report_.layer->id.layer == request.layer)) {
        return false;
    }
    const Expansion& model = *report_.snapshot->chain.steps[request.node - 1].expansion;
    const std::optional<std::size_t> layer = model.findLayer(request.layer);
    const Result result = layer && model.layers[*layer].hasValues()
                              ? source_->layer(*engine_, *report_.snapshot, request.node, *layer)
                              : Result();
    report_.layer = {{report_.snapshot, request.node, result.key, request.layer}, result};
    publishReport();
    return true;
}

bool ResultInspector::measureLayers(const EvaluationRequest& request) {
    const ChainStep* step = request.node > 0 ? &report_.snapshot->chain.steps[request.node - 1] : nullptr;
    if (!request.wantsLayerFigures || step == nullptr || !step->expansion) {
        return false;
    }
    std::vector<Result> inputs;
    std::ranges::transform(step->inputs, std::back_inserter(inputs),
                           [this](int input) { return report_.nodes[input].result; });
    const std::shared_ptr<const LayerReport> measured =
        layerMeter_.advance(*engine_, step->expansion, inputs);
    inspected_.layers = measured ? measured : inspected_.layers;
    return measured != nullptr;
}

bool ResultInspector::drawFrame(const EvaluationRequest& request) {
    const Result* result = shownResult(request);
    if (result == nullptr) {
        return false;
    }
    const ResultId id = shownId(request);
    const Viewport viewport =
        request.viewRequest.camera.viewportOn(Mosaic(result->tensor->desc(), request.settings));
    if (report_.snapshot->isMidDrag && request.layer.empty() && result->tensor->desc().dtype != DType::U8) {
        inspector_->forecast(report_.snapshot->chain, request.node,
                             [this](int node) { return resultAt(node); });
    }
    View view = inspector_->view(*result, request.settings, viewport);
    if (request.lead && canShareRanges(request.lead->view.mosaic.desc(), view.mosaic.desc())) {
        view.ranges = request.lead->view.ranges;
    }
    std::shared_ptr<const Frame>& frame = inspected_.frame;
    if (frame && frame->settings == request.settings && frame->view.viewport == viewport &&
        frame->view.ranges == view.ranges) {
        if (isAbout(frame, id)) {
            return false;
        }
        if (carryOver(frame, id)) {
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
    frame = std::make_shared<const Frame>(Frame{id, request.settings, view, image, std::move(patches)});
    return true;
}

bool ResultInspector::readProbe(const EvaluationRequest& request) {
    const Result* result = shownResult(request);
    if (result == nullptr) {
        return false;
    }
    const TensorDesc& desc = result->tensor->desc();
    const std::optional<QPointF>& cursor = request.viewRequest.cursor;
    const std::optional<Dims> element =
        cursor ? Mosaic(desc, request.settings).elementAt(cursor->x(), cursor->y()) : std::nullopt;
    if (!element) {
        return std::exchange(inspected_.probe, nullptr) != nullptr;
    }
    const ResultId id = shownId(request);
    if (isAbout(inspected_.probe, id) && inspected_.probe->element == *element) {
        return false;
    }
    const Region pixel{{element->n, 0, element->h, element->w}, {1, desc.size.c, 1, 1}};
    inspected_.probe = std::make_shared<const Probe>(
        Probe{id, *element, engine_->device().read(*result->tensor, pixel).tensor});
    return true;
}

bool ResultInspector::measureStatistics(const EvaluationRequest& request) {
    const Result* result = shownResult(request);
    if (result == nullptr) {
        return false;
    }
    const TensorDesc& desc = result->tensor->desc();
    const ResultId id = shownId(request);
    const Region region = request.viewRequest.regionIn(desc).value_or(desc.whole());
    if (inspected_.figures && inspected_.figures->region == region) {
        if (isAbout(inspected_.figures, id)) {
            return false;
        }
        if (carryOver(inspected_.figures, id)) {
            return true;
        }
    }
    Device& device = engine_->device();
    const Summary whole = inspector_->summary(*result);
    const Summary summary = region == desc.whole() ? whole : device.summarize(*result->tensor, region);
    const Histogram counts =
        device.histogram(*result->tensor, region, histogramRange(desc.dtype, summary.total()));
    inspected_.figures = std::make_shared<const RegionStatistics>(
        RegionStatistics{id, desc, region, summary, counts, whole.total()});
    return true;
}

bool ResultInspector::followUp(const EvaluationRequest& request) {
    return computeLayer(request) || drawFrame(request) || readProbe(request) || readProfile(request) ||
           measureStatistics(request) || measureInputHistogram(request.edited) || drawThumbnail() ||
           checkStep() || measureLayers(request) || measureTransfers();
}

bool ResultInspector::readProfile(const EvaluationRequest& request) {
    const Result* result = shownResult(request);
    const std::optional<PixelLine>& line = request.viewRequest.line;
    if (result == nullptr || !line || !result->tensor->desc().whole().contains(line->from) ||
        !result->tensor->desc().whole().contains(line->to)) {
        return std::exchange(inspected_.profile, nullptr) != nullptr;
    }
    const ResultId id = shownId(request);
    if (isAbout(inspected_.profile, id) && inspected_.profile->line == *line) {
        return false;
    }
    const TensorDesc& desc = result->tensor->desc();
    const Mosaic mosaic(desc, request.settings);
    const Dims span = line->to - line->from;
    const Region box{
        {line->from.n, line->from.c, std::min(line->from.h, line->to.h), std::min(line->from.w, line->to.w)},
        {1, std::min<std::int64_t>(mosaic.colorChannels(), desc.size.c - line->from.c), std::abs(span.h) + 1,
         std::abs(span.w) + 1}};
    const Tensor values = engine_->device().read(*result->tensor, box).tensor;
    LineProfile profile{id, *line, desc, std::vector<std::vector<double>>(box.size.c)};
    const std::int64_t count = std::max(box.size.h, box.size.w);
    for (std::int64_t i = 0; i < count; ++i) {
        const auto along = [&](std::int64_t length) {
            return std::llround(static_cast<double>(i * length) /
                                static_cast<double>(std::max<std::int64_t>(1, count - 1)));
        };
        for (std::int64_t c = 0; c < box.size.c; ++c) {
            profile.channels[c].push_back(
                values.at(line->from - box.origin + Dims{0, c, along(span.h), along(span.w)}));
        }
    }
    inspected_.profile = std::make_shared<const LineProfile>(std::move(profile));
    return true;
}

bool ResultInspector::measureInputHistogram(int node) {
    if (node == 0 || resultAt(node) == nullptr) {
        return false;
    }
    const std::vector<int>& inputs = report_.snapshot->chain.steps[node - 1].inputs;
    if (inputs.empty()) {
        return false;
    }
    const Result& input = *resultAt(inputs.front());
    const ResultId id{report_.snapshot, node, input.key};
    const Computation* computation = report_.snapshot->chain.steps[node - 1].computation.get();
    if (computation == nullptr || isAbout(inspected_.inputHistogram, id)) {
        return false;
    }
    const std::optional<CurvePlot> curve = computation->curve();
    if (!curve) {
        return false;
    }
    const bool hasSameDomain =
        inspected_.inputHistogram && inspected_.inputHistogram->histogram.range == curve->domain;
    if (!hasSameDomain || !carryOver(inspected_.inputHistogram, id)) {
        inspected_.inputHistogram = std::make_shared<const InputHistogram>(InputHistogram{
            id, engine_->device().histogram(*input.tensor, input.tensor->desc().whole(), curve->domain)});
    }
    return true;
}

bool ResultInspector::drawThumbnail() {
    const auto node = std::ranges::find_if(report_.nodes, [](const NodeStatus& candidate) {
        return candidate.result.tensor && candidate.thumbnailKey != candidate.result.key;
    });
    if (node == report_.nodes.end()) {
        return false;
    }
    const DeviceTensor& tensor = *node->result.tensor;
    const Viewport viewport =
        Viewport::fitting(Mosaic(tensor.desc(), {}), kThumbnailSize.width(), kThumbnailSize.height());
    node->thumbnail = imageOf(engine_->device().render(tensor, inspector_->view(node->result, {}, viewport)));
    node->thumbnailKey = node->result.key;
    publishReport();
    return true;
}

bool ResultInspector::checkStep() {
    for (int number = 1; number < std::ssize(report_.nodes); ++number) {
        NodeStatus& node = report_.nodes[number];
        if (node.result.tensor && !std::exchange(node.isChecked, true)) {
            const ChainStep& step = report_.snapshot->chain.steps[number - 1];
            std::vector<Result> inputs;
            std::ranges::transform(step.inputs, std::back_inserter(inputs),
                                   [this](int input) { return *resultAt(input); });
            node.notes = inspector_->notes(*engine_, step, inputs, node.result);
            publishReport();
            return true;
        }
    }
    return false;
}

bool ResultInspector::measureTransfers() {
    const Result* last = resultAt(report_.snapshot->nodeCount() - 1);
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

void ResultInspector::publishReport() {
    inspected_.report = std::make_shared<const RunStatus>(report_);
}

}  // namespace tl::ui
