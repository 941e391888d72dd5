#pragma once

#include "core/engine/inspector.h"
#include "ui/evaluation/inspection_results.h"

namespace tl::ui {

/// A u8 picture of three or four channels, without a copy.
QImage imageOf(const Tensor& picture);

/// Turns results on a device into inspections, one small piece at a time, so that its worker can drop
/// everything for a newer request. It lives on the worker's thread. The pieces return whether they had
/// anything to do.
class ResultInspector {
public:
    ResultInspector(Engine& engine, Inspector& inspector) : engine_(&engine), inspector_(&inspector) {}

    const InspectionResults& inspected() const { return inspected_; }
    const std::shared_ptr<const Snapshot>& snapshot() const { return report_.snapshot; }

    void begin(const std::shared_ptr<const Snapshot>& snapshot);
    void record(const std::vector<Result>& results);
    void conclude(std::uint64_t ticket, const std::string& fault);

    bool drawFrame(const EvaluationRequest& request);
    bool readProbe(const EvaluationRequest& request);
    bool measureStatistics(const EvaluationRequest& request);
    /// The most useful of the pieces that remain once every step has run.
    bool followUp(const EvaluationRequest& request);

private:
    const Result* resultAt(int node) const;
    ResultId resultIdAt(int node) const;
    bool readProfile(const EvaluationRequest& request);
    bool measureInputHistogram(int node);
    bool drawThumbnail();
    bool checkStep();
    bool measureTransfers();
    void publishReport();

    Engine* engine_;
    Inspector* inspector_;
    RunStatus report_;
    InspectionResults inspected_;
    std::int64_t downloadedBytes_ = 0;
};

}  // namespace tl::ui
