#include "ui/evaluation/comparison_target.h"

#include "core/compare/record_file.h"
#include "core/devices/device_list.h"
#include "core/pipeline/taken_results.h"
#include "ui/document/document.h"

namespace tl::ui {
namespace {

QString nameOf(const FileRef& file) {
    return QString::fromStdString(FileRef{file.path.filename(), file.entry}.text());
}

}  // namespace

ComparisonTarget::ComparisonTarget(Document& document, Evaluation& a)
    : document_(&document), a_(&a), b_(document, &a) {
    connect(&a, &Evaluation::deviceChanged, this, [this] {
        if (isChosen() && kind() != TargetKind::Device) {
            assignSide();
        }
    });
    connect(&loader_, &InputFile::changed, this, &ComparisonTarget::takeFile);
    connect(&loader_, &InputFile::failed, this, [this](const QString& message) {
        followsFile_ = kind() == TargetKind::File;
        emit failed(message);
    });
    connect(&loader_, &InputFile::unreadable, this, [this](const QString& message) {
        if (followsFile_) {
            emit failed("B changed on disk and cannot be read yet, so its earlier contents are shown.\n" +
                        message);
        }
    });
}

bool ComparisonTarget::isSettled() const {
    return !isPending_ && !loader_.isLoading() && (!isChosen() || b_.isSettled());
}

void ComparisonTarget::clear() {
    choose({});
}

void ComparisonTarget::useDevice(const DeviceInfo& device) {
    choose({TargetKind::Device, QString::fromStdString(device.name), chainResults(), device});
}

void ComparisonTarget::useStepInput() {
    choose({TargetKind::StepInput, "The step's input", stepInputs()});
}

void ComparisonTarget::useOtherPrecision() {
    choose({TargetKind::Precision, "The models' other precision", otherPrecisionResults()});
}

ComparisonTarget::Comparer ComparisonTarget::comparer() const {
    if (!isChosen() || kind() == TargetKind::StepInput) {
        return {};
    }
    return [choice = choice_, path = file_.path, chosen = tolerance_](Engine& engine, const Record& a,
                                                                      const std::stop_token& stop) {
        const std::string title = choice.title.toStdString();
        if (choice.values) {
            return compareResult(a, title, *choice.values, {chosen});
        }
        if (choice.dump) {
            if (std::optional<Comparison> found =
                    compareWithDump(engine, a, title, *choice.dump, chosen, stop)) {
                return *found;
            }
            throw UserError(title + " has no layer of a model in the chain");
        }
        if (choice.record) {
            return compareSteps(engine, a, *choice.record, layersIn(path, *choice.record), chosen, stop);
        }
        Engine other(openDevice(choice.origin.value()));
        const Record b =
            recordRun(other, a.input,
                      choice.kind == TargetKind::Precision ? inOtherPrecision(a.pipeline) : a.pipeline, stop);
        return compareSteps(engine, a, b, layersOn(other, b, stop), chosen, stop);
    };
}

ComparisonTarget::Choice ComparisonTarget::choiceOfWhole(const FileRef& file, const Snapshot* snapshot) {
    if (isRecord(file.path)) {
        const auto record = std::make_shared<const Record>(loadRecord(file.path));
        return {TargetKind::Record, QString::fromStdString(record->device.name) + ", in " + nameOf(file),
                recordedResults(record, layersIn(file.path, *record)), record->device, record};
    }
    const LayerDump dump = LayerDump::open(file.path);
    const auto isDumped = [&](const ChainStep& step) {
        return step.expansion &&
               !dump.filesOf(*step.expansion, prefixOf(snapshot->steps, step.number)).empty();
    };
    if (snapshot != nullptr && std::ranges::any_of(snapshot->chain.steps, isDumped)) {
        return {.kind = TargetKind::Dump, .title = nameOf(file), .source = dumpedLayers(dump), .dump = dump};
    }
    if (std::filesystem::is_directory(file.path)) {
        throw UserError(file.text() +
                        " holds no npy or pb file that is named like a layer of a model in the chain");
    }
    return {};
}

void ComparisonTarget::pin() {
    const int node = document_->shown();
    if (a_->shownResult() == nullptr) {
        emit failed("There is no result to pin yet.");
        return;
    }
    isPending_ = true;
    a_->ask(
        this,
        [tensor = a_->shownResult()->tensor](Engine& engine, Inspector& /*inspector*/) {
            return KeyedTensor(engine.device().valuesOf(*tensor));
        },
        [this, node, generation = ++generation_](const KeyedTensor& source) {
            if (generation == generation_) {
                const auto values = std::make_shared<const LoadedTensor>(LoadedTensor{source.tensor});
                choose({.kind = TargetKind::Pinned,
                        .title = node == 0 ? QString("Pinned input")
                                           : QString("Pinned result of step %1").arg(node),
                        .source = fixedResult(*values, source),
                        .values = values});
            }
        },
        failure());
}

void ComparisonTarget::open(const FileRef& file, InputOptions options) {
    if (const auto desc = document_->shownDesc(); desc && !options.raw && isRawFile(file.path)) {
        options = {desc->layout, RawOptions{desc->dtype, desc->shape()}};
    }
    requestedFile_ = file;
    requestedOptions_ = options;
    isPending_ = true;
    inBackground(
        Mailbox(this),
        [file, options, snapshot = document_->snapshot()] {
            return file.entry.empty() && !options.raw ? choiceOfWhole(file, snapshot.get()) : Choice();
        },
        [this, file, options, generation = ++generation_](const Choice& whole) {
            if (generation != generation_) {
                return;
            }
            isPending_ = false;
            followsFile_ = whole.kind == TargetKind::None;
            if (followsFile_) {
                loader_.open(file, options);
                return;
            }
            file_ = file;
            choose(whole);
        },
        failure());
}

void ComparisonTarget::setLayout(const Layout& layout) {
    InputOptions options = loader_.current()->options;
    options.layout = layout;
    open(file_, options);
}

void ComparisonTarget::reread(const std::function<LoadedTensor(const LoadedTensor&)>& reading) {
    isPending_ = true;
    inBackground(
        Mailbox(this),
        [reading, file = values(), title = title()] {
            const auto loaded = std::make_shared<const LoadedTensor>(reading(*file));
            return Choice{.kind = TargetKind::File,
                          .title = title,
                          .source = fixedResult(*loaded, KeyedTensor(loaded->tensor)),
                          .values = loaded};
        },
        [this, generation = ++generation_](const Choice& choice) {
            if (generation == generation_) {
                choose(choice);
            }
        },
        failure());
}

void ComparisonTarget::setTolerance(const ToleranceOverride& tolerance) {
    tolerance_ = tolerance;
    emit toleranceChanged();
}

void ComparisonTarget::takeFile() {
    if (followsFile_) {
        const Input& input = *loader_.current();
        file_ = requestedFile_ = input.file;
        LoadedTensor loaded = input.loaded;
        // A flat file has no axes to take a layout, so it gets those of the result on show.
        if (const auto desc = document_->shownDesc();
            desc && input.options.layout && isFlat(loaded.tensor.desc())) {
            loaded = {.tensor = readAgainst(loaded, *desc, input.options.layout).values.tensor,
                      .storedForm = loaded.storedForm};
        }
        choose({.kind = TargetKind::File,
                .title = nameOf(input.file),
                .source = fixedResult(loaded, input.source),
                .values = std::make_shared<const LoadedTensor>(loaded)});
    }
}

OnError ComparisonTarget::failure() {
    return [this](const QString& message) {
        isPending_ = false;
        emit failed(message);
    };
}

void ComparisonTarget::choose(Choice choice) {
    ++generation_;
    isPending_ = false;
    choice_ = std::move(choice);
    followsFile_ = kind() == TargetKind::File;
    if (!followsFile_) {
        requestedFile_ = {};
        requestedOptions_ = {};
    }
    assignSide();
    emit changed();
}

void ComparisonTarget::assignSide() {
    choice_.origin = kind() == TargetKind::Precision ? a_->device() : origin();
    const std::optional<DeviceInfo> device = kind() == TargetKind::Device ? origin() : a_->device();
    b_.assign(isChosen() ? device : std::nullopt, choice_.source);
}

}  // namespace tl::ui
