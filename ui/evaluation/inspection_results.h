#pragma once

#include <QImage>

#include "core/engine/interactive/layer_figures.h"
#include "core/ops/view/view.h"
#include "ui/document/snapshot.h"
#include "ui/document/view_request.h"

// What the window asks of a device, and what comes back. All are values, handed between threads.
namespace tl::ui {

struct Frame;

struct EvaluationRequest {
    std::uint64_t ticket = 0;
    std::shared_ptr<const Snapshot> snapshot;
    int node = 0;
    ViewSettings settings;
    ViewRequest viewRequest;
    /// The other side's picture. Values of the same kind are shown in its ranges, so that they look alike.
    std::shared_ptr<const Frame> lead;
    /// The step whose editor is open, which need not be the `node` on show.
    int edited = 0;
    /// The tensor inside the model at `node` that is on show in place of its output, if any.
    std::string layer;
    bool wantsLayerFigures = false;
};

/// Says which values an inspection is about.
struct ResultId {
    std::shared_ptr<const Snapshot> snapshot;
    int node = 0;
    Digest key;
    std::string layer;
};

/// Some of a tensor's values, and where they lie.
struct Patch {
    Region region;
    Tensor values;
};

struct Frame {
    ResultId id;
    ViewSettings settings;
    View view;
    QImage image;
    std::vector<Patch> patches;
};

/// Every channel of one pixel.
struct Probe {
    ResultId id;
    /// Its `c` is the first channel of the cell under the cursor.
    Dims element;
    Tensor values;
};

struct RegionStatistics {
    ResultId id;
    TensorDesc desc;
    Region region;
    Summary summary;
    Histogram histogram;
    /// Of the whole tensor, whatever the region.
    Statistics whole;
};

/// The histogram of a step's input over its curve's domain.
struct InputHistogram {
    ResultId id;
    Histogram histogram;
};

/// The pixels nearest to a line, from its start to its end.
struct LineProfile {
    ResultId id;
    PixelLine line;
    TensorDesc desc;
    /// For each of the first few channels, from the one that the line was drawn on.
    std::vector<std::vector<double>> channels;
};

struct NodeStatus {
    /// Kept from an earlier run until this one reaches the node; `isFresh` tells.
    Result result;
    bool isFresh = false;
    QImage thumbnail;
    /// The result that the thumbnail shows.
    Digest thumbnailKey;
    std::vector<Note> notes;
    bool isChecked = false;
};

/// The layer of a model that is on show.
struct ShownLayer {
    ResultId id;
    Result result;
};

/// The figures of a model's layers, from the first on, as far as they are known.
struct LayerReport {
    std::shared_ptr<const Expansion> model;
    /// Of the model's inputs.
    Digest key;
    std::vector<LayerFigures> figures;
};

struct RunStatus {
    std::shared_ptr<const Snapshot> snapshot;
    std::vector<NodeStatus> nodes;
    std::optional<double> downloadMs;
    /// In GB/s.
    std::optional<double> copyRate;
    std::int64_t cachedBytes = 0;
    std::optional<ShownLayer> layer;
};

/// All that a worker knows. A part that has not changed keeps its pointer.
struct InspectionResults {
    std::shared_ptr<const RunStatus> report;
    std::shared_ptr<const Frame> frame;
    std::shared_ptr<const Probe> probe;
    std::shared_ptr<const RegionStatistics> figures;
    std::shared_ptr<const InputHistogram> inputHistogram;
    std::shared_ptr<const LineProfile> profile;
    /// Of the model that is on show.
    std::shared_ptr<const LayerReport> layers;
    /// Why the device could not be opened, or could not show a result.
    std::string fault;
    /// The last request that is answered in full.
    std::uint64_t answeredTicket = 0;
};

}  // namespace tl::ui
