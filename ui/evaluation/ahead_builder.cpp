#include "ui/evaluation/ahead_builder.h"

#include "core/io/common/input_options.h"
#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/widgets/text.h"

namespace tl::ui {

AheadBuilder::AheadBuilder(const Document& document, const Evaluation& side, const QString& program)
    : document_(&document), side_(&side) {
    process_.setProgram(program);
    process_.setStandardOutputFile(QProcess::nullDevice());
    process_.setStandardErrorFile(QProcess::nullDevice());
    connect(&side, &Evaluation::activityChanged, this, &AheadBuilder::startIfResting);
    connect(&process_, &QProcess::finished, this, &AheadBuilder::startIfResting);
}

AheadBuilder::~AheadBuilder() {
    process_.disconnect(this);
    process_.kill();
    process_.waitForFinished();
}

void AheadBuilder::startIfResting() {
    constexpr std::int64_t kMostChannels = 4;
    const std::optional<DeviceInfo>& device = side_->device();
    const std::optional<TensorDesc> picture = document_->descAt(document_->lastNode());
    if (isBuilding() || !side_->isSettled() || !device || !device->isOpenCl() ||
        device->type != DeviceType::Cpu || !picture || picture->size.c > kMostChannels) {
        return;
    }
    QStringList words{"build-ahead", "--device", QString::number(device->index), "--layout",
                      textOf(picture->layout.name())};
    words += picture->hasAlpha() ? QStringList{"--alpha"} : QStringList();
    const QStringList kind =
        words + QStringList{textOf(nameOf(picture->dtype)), QString::number(picture->size.c)};
    if (done_.insert(kind).second) {
        process_.setArguments(
            words << "--raw"
                  << textOf(RawOptions{.dtype = picture->dtype, .shape = picture->shape()}.text()));
        process_.start();
    }
}

}  // namespace tl::ui
