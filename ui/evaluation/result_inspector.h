#pragma once

#include "core/engine/inspector.h"
#include "ui/evaluation/inspection_results.h"

namespace tl::ui {

/// A u8 picture of three or four channels, without a copy.
QImage imageOf(const Tensor& picture);

/// Turns results on a device into findings, one small piece at a time, so that its worker can drop
/// everything for a newer request. It lives on the worker's thread. The pieces return whether they had
/// anything to do.
class Survey {
public:
    Survey(Engine& engine, Inspector& inspector) : engine_(&engine), inspector_(&inspector) {}

    const Findings& findings() const { return findings_; }
    const std::shared_ptr<const Snapshot>& snapshot() const { return report_.snapshot; }

    void begin(const std::shared_ptr<const Snapshot>& snapshot);
    void record(const std::vector<Result>& results);
    void conclude(std::uint64_t ticket, const std::string& fault);

    bool drawFrame(const Request& request);
    bool readProbe(const Request& request);
    bool measureFigures(const Request& request);
    /// The most useful of the pieces that remain once every step has run.
    bool followUp(const Request& request);

private:
    const Result* resultAt(int stage) const;
    Subject subjectAt(int stage) const;
    bool measureBackdrop(int stage);
    bool drawThumbnail();
    bool checkStep();
    bool measureTransfers();
    void publishReport();

    Engine* engine_;
    Inspector* inspector_;
    Report report_;
    Findings findings_;
    std::int64_t downloadedBytes_ = 0;
};

}  // namespace tl::ui
