#pragma once

#include <QImage>

#include "core/engine/engine.h"
#include "core/ops/view/view.h"
#include "ui/document/snapshot.h"
#include "ui/document/view_request.h"

// What the window asks of a device, and what comes back. All are values, handed between threads.
namespace tl::ui {

struct Frame;

struct Request {
    std::uint64_t ticket = 0;
    std::shared_ptr<const Snapshot> snapshot;
    int stage = 0;
    ViewSettings settings;
    Gaze gaze;
    /// The other side's picture. Values of the same kind are shown in its ranges, so that they look alike.
    std::shared_ptr<const Frame> lead;
};

/// Says which values a finding is about.
struct Subject {
    std::shared_ptr<const Snapshot> snapshot;
    int stage = 0;
    Digest key;
};

/// Some of a tensor's values, and where they lie.
struct Patch {
    Region region;
    Tensor values;
};

struct Frame {
    Subject subject;
    ViewSettings settings;
    View view;
    QImage image;
    std::vector<Patch> patches;
};

/// Every channel of one pixel.
struct Probe {
    Subject subject;
    /// Its `c` is the first channel of the cell under the cursor.
    Dims element;
    Tensor values;
};

struct Figures {
    Subject subject;
    TensorDesc desc;
    Region region;
    Summary summary;
    Histogram histogram;
    /// Of the whole tensor, whatever the region.
    Statistics whole;
};

/// The histogram of a step's input over its curve's domain.
struct Backdrop {
    Subject subject;
    Histogram histogram;
};

struct StageReport {
    /// Kept from an earlier run until this one reaches the stage; `isFresh` tells.
    Result result;
    bool isFresh = false;
    QImage thumbnail;
    /// The result that the thumbnail shows.
    Digest thumbnailKey;
    std::vector<Note> notes;
    bool isChecked = false;
};

struct Report {
    std::shared_ptr<const Snapshot> snapshot;
    std::vector<StageReport> stages;
    std::optional<double> downloadMs;
    /// In GB/s.
    std::optional<double> copyRate;
    std::int64_t cachedBytes = 0;
};

/// All that a worker knows. A part that has not changed keeps its pointer.
struct Findings {
    std::shared_ptr<const Report> report;
    std::shared_ptr<const Frame> frame;
    std::shared_ptr<const Probe> probe;
    std::shared_ptr<const Figures> figures;
    std::shared_ptr<const Backdrop> backdrop;
    /// Why the device could not be opened, or could not show a result.
    std::string fault;
    /// The last request that is answered in full.
    std::uint64_t answeredTicket = 0;
};

}  // namespace tl::ui
