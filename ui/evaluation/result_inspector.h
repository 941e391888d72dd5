#pragma once

#include "core/engine/interactive/inspector.h"
#include "ui/evaluation/layer_meter.h"
#include "ui/evaluation/result_source.h"

namespace tl::ui {

/// A u8 picture of three or four channels, without a copy.
QImage imageOf(const Tensor& picture);

/// Turns results on a device into inspections, one small piece at a time, so that its worker can drop
/// everything for a newer request. It lives on the worker's thread. The pieces return whether they had
/// anything to do.
class ResultInspector {
public:
    ResultInspector(Engine& engine, Inspector& inspector, const ResultSource& source)
        : engine_(&engine), inspector_(&inspector), source_(&source) {}

    const InspectionResults& inspected() const { return inspected_; }
    const std::shared_ptr<const Snapshot>& snapshot() const { return report_.snapshot; }

    void begin(const std::shared_ptr<const Snapshot>& snapshot);
    void record(const std::vector<Result>& results);
    void conclude(std::uint64_t ticket, const std::string& fault);

    bool computeLayer(const EvaluationRequest& request);
    bool drawFrame(const EvaluationRequest& request);
    bool readProbe(const EvaluationRequest& request);
    bool measureStatistics(const EvaluationRequest& request);
    /// The most useful of the pieces that remain once every step has run.
    bool followUp(const EvaluationRequest& request);

private:
    const Result* resultAt(int node) const;
    /// The node's result, or that of its layer. Null until it is there.
    const Result* shownResult(const EvaluationRequest& request) const;
    ResultId shownId(const EvaluationRequest& request) const;
    bool measureLayers(const EvaluationRequest& request);
    bool readProfile(const EvaluationRequest& request);
    bool measureInputHistogram(int node);
    bool drawThumbnail();
    bool checkStep();
    bool measureTransfers();
    void publishReport();

    Engine* engine_;
    Inspector* inspector_;
    const ResultSource* source_;
    LayerMeter layerMeter_;
    RunStatus report_;
    InspectionResults inspected_;
    std::int64_t downloadedBytes_ = 0;
};

}  // namespace tl::ui
