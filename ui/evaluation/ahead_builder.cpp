#include "ui/evaluation/ahead_builder.h"

#include "core/io/common/input_options.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/step_text.h"
#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

/// All but its size.
QStringList wordsForKindOf(const TensorDesc& desc) {
    const QStringList layout{"--layout", textOf(desc.layout.name())};
    return desc.hasAlpha() ? layout + QStringList{"--alpha"} : layout;
}

/// Whether another process can run the steps from their text alone, and safely.
bool arePlain(const std::vector<Step>& steps) {
    return filesNamedBy({.steps = steps}).empty() &&
           std::ranges::all_of(steps, [](const Step& step) { return step.operation().hasReference(); });
}

}  // namespace

AheadBuilder::AheadBuilder(const Document& document, const Evaluation& side, const QString& program)
    : document_(&document), side_(&side) {
    process_.setProgram(program);
    process_.setStandardOutputFile(QProcess::nullDevice());
    process_.setStandardErrorFile(QProcess::nullDevice());
    connect(&side, &Evaluation::deviceChanged, this, &AheadBuilder::startIfWanted);
    connect(&document, &Document::snapshotChanged, this, &AheadBuilder::startIfWanted);
    connect(&process_, &QProcess::finished, this, &AheadBuilder::startIfWanted);
}

AheadBuilder::~AheadBuilder() {
    process_.disconnect(this);
    process_.kill();
    process_.waitForFinished();
}

void AheadBuilder::startIfWanted() {
    constexpr std::int64_t kMostChannels = 16;
    const std::optional<DeviceInfo>& device = side_->device();
    const std::optional<TensorDesc> result = document_->descAt(document_->lastNode());
    if (!device || !device->isOpenCl() || device->type != DeviceType::Cpu || !result ||
        result->size.c > kMostChannels) {
        return;
    }
    QStringList words{"build-ahead", "--device", QString::number(device->index)};
    const QStringList typeAndChannels{textOf(nameOf(result->dtype)), QString::number(result->size.c)};
    const QStringList kind = words + wordsForKindOf(*result) + typeAndChannels;
    if (done_.contains(kind)) {
        return;
    }
    if (isBuilding()) {
        // The chain has moved on. This is called again once the process has ended.
        done_.erase(newest_);
        process_.kill();
        return;
    }
    done_.insert(newest_ = kind);
    const std::vector<Step> steps = arePlain(document_->steps()) ? document_->steps() : std::vector<Step>();
    const TensorDesc input = steps.empty() ? *result : document_->descAt(0).value();
    words << wordsForKindOf(input) << "--raw"
          << textOf(RawOptions{.dtype = input.dtype, .shape = input.shape()}.text());
    for (const Step& step : steps) {
        words << "--step" << textOf(formatStep(step));
    }
    process_.setArguments(words);
    process_.start();
}

}  // namespace tl::ui
