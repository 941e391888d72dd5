#include "ui/document/document.h"

#include <QUndoStack>
#include <algorithm>

#include "core/io/onnx/sample_model.h"
#include "core/ops/expansion.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/wiring.h"
#include "ui/document/background.h"

namespace tl::ui {
namespace {

struct Prepared {
    std::shared_ptr<const Snapshot> snapshot;
    std::vector<FileStamp> stamps;
};

constexpr int kUndoLimit = 1000;

/// Where a node is after an edit. Nothing where its step is gone.
std::optional<int> followNode(int node, const std::vector<Step>& before, const std::vector<Step>& after) {
    const auto isAlike = [](const Step& a, const Step& b) {
        return &a.operation() == &b.operation() && a.values() == b.values();
    };
    const auto leading = std::ranges::mismatch(before, after, isAlike).in1 - before.begin();
    const auto trailing =
        std::ranges::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend(), isAlike).in1 -
        before.rbegin();
    if (node <= leading) {
        return node;
    }
    if (const auto shifted = node + std::ssize(after) - std::ssize(before);
        node > std::ssize(before) - trailing && shifted > leading) {
        return static_cast<int>(shifted);
    }
    if (after.size() != before.size()) {
        return std::nullopt;
    }
    // One step that differs has been edited. Several have been moved.
    if (leading + trailing + 1 == std::ssize(before) &&
        &before[node - 1].operation() == &after[node - 1].operation()) {
        return node;
    }
    const auto found =
        std::ranges::find_if(after, [&](const Step& step) { return isAlike(step, before[node - 1]); });
    return found == after.end() ? std::nullopt : std::optional(static_cast<int>(found - after.begin()) + 1);
}

Prepared bindFiles(Snapshot snapshot, AssetStore& assets, const Snapshot* previous) {
    const Pipeline stated{snapshot.input->options, snapshot.steps};
    const Pipeline pipeline = stated.forInput(snapshot.input->file.path);
    const std::vector<FileRef> fixedFiles = filesNamedBy(stated);
    std::vector<FileStamp> stamps;
    for (const FileRef& file : filesNamedBy(pipeline)) {
        stamps.push_back(FileStamp::of(file.path));
        // A file that follows the input has no one name to relink.
        const bool isFixed =
            std::ranges::count(fixedFiles, file) > 0 && !isSample(file.path) && file.path != kSampleModelName;
        if (std::error_code ignored; isFixed && !std::filesystem::exists(file.path, ignored) &&
                                     std::ranges::count(snapshot.missingFiles, file.path) == 0) {
            snapshot.missingFiles.push_back(file.path);
        }
    }
    assets.keepOnly(pipeline);
    snapshot.chain = Chain::prepare(pipeline, snapshot.input->source.tensor.desc(), assets,
                                    previous ? &previous->chain : nullptr);
    std::ranges::copy(assets.furtherStamps(), std::back_inserter(stamps));
    return {std::make_shared<const Snapshot>(std::move(snapshot)), stamps};
}

}  // namespace

Document::Document()
    : history_(new QUndoStack(this)),
      assets_(std::make_shared<AssetStore>()),
      arrayWatch_([this] { invalidate(); }) {
    history_->setUndoLimit(kUndoLimit);
    connect(&input_, &InputFile::changed, this, [this] {
        if (!input_.current()->isSample() && std::exchange(showcase_, std::nullopt) == steps_) {
            history_->clear();
            setSteps({}, 0);
        } else {
            invalidate();
        }
    });
}

Pipeline Document::pipelineTo(int node) const {
    const Input* input = input_.current().get();
    return {input ? input->options : statedOptions_, {steps_.begin(), steps_.begin() + node}, view_};
}

void Document::select(int node) {
    node = std::clamp(node, 0, lastNode());
    if (std::exchange(selected_, node) != node) {
        tool_ = {};
        layerNode_ = pinned_ == layerNode_ ? layerNode_ : 0;
        emit selectionChanged();
    }
}

int Document::shown() const {
    const std::vector<int> inputs =
        tool_.editsStep() ? knownInputNodesOf(steps_, selected_) : std::vector<int>();
    return inputs.empty() ? pinned_.value_or(selected_) : inputs.front();
}

void Document::showLayer(const std::string& name) {
    if (name != shownLayer()) {
        layerNode_ = shown();
        layer_ = name;
        emit selectionChanged();
    }
}

const Expansion* Document::shownModel() const {
    const ChainStep* step = preparedStep(shown());
    return step ? step->expansion.get() : nullptr;
}

std::optional<TensorDesc> Document::shownDesc() const {
    if (shownLayer().empty()) {
        return descAt(shown());
    }
    const Expansion& model = *shownModel();
    const std::optional<std::size_t> layer = model.findLayer(layer_);
    return layer && model.layers[*layer].hasValues() ? std::optional(model.descAt(model.layers[*layer].node))
                                                     : std::nullopt;
}

void Document::pin(std::optional<int> node) {
    if (std::exchange(pinned_, node) != node) {
        emit selectionChanged();
    }
}

void Document::setTool(const PictureTool& tool) {
    if (std::exchange(tool_, tool) != tool) {
        emit selectionChanged();
    }
}

void Document::setView(const ViewSettings& view) {
    if (std::exchange(view_, view) != view) {
        emit viewChanged();
    }
}

void Document::setViewRequest(const ViewRequest& viewRequest) {
    if (std::exchange(viewRequest_, viewRequest) != viewRequest) {
        emit viewRequestChanged();
    }
}

bool Document::isDescribedBy(const Snapshot* snapshot, int node) const {
    if (snapshot == nullptr) {
        return false;
    }
    if (isCurrent(*snapshot) && snapshot->input == input_.current()) {
        return node < snapshot->nodeCount();
    }
    // Each card asks this many times, so the steps are walked only once for a snapshot.
    const auto [shared, isNew] = sharedNodes_.try_emplace({snapshot->generation, input_.current().get()});
    if (isNew) {
        shared->second = snapshot->nodesSharedWith(input_.current().get(), steps_);
    }
    return node < shared->second;
}

int Document::stepsUnchangedSince(const Snapshot& snapshot) const {
    const auto [count, isNew] = unchangedSteps_.try_emplace(snapshot.generation);
    if (isNew) {
        count->second = static_cast<int>(std::ranges::mismatch(steps_, snapshot.steps).in1 - steps_.begin());
    }
    return count->second;
}

const ChainStep* Document::preparedStep(int node) const {
    return node > 0 && isDescribedBy(snapshot_.get(), node) ? &snapshot_->chain.steps[node - 1] : nullptr;
}

std::optional<TensorDesc> Document::descAt(int node) const {
    return isDescribedBy(snapshot_.get(), node) ? snapshot_->chain.outputAfter(node) : std::nullopt;
}

std::optional<Arguments> Document::argumentsOf(const Step& step, int node) const {
    std::vector<TensorDesc> inputs;
    for (const int source : knownInputNodesOf(steps_, node)) {
        const std::optional<TensorDesc> input = descAt(source);
        if (!input) {
            return std::nullopt;
        }
        inputs.push_back(*input);
    }
    if (inputs.empty()) {
        return std::nullopt;
    }
    // Files cannot be read here, so their numbers are borrowed from the last snapshot.
    Values values = step.values();
    if (const ChainStep* prepared = preparedStep(node); prepared != nullptr && prepared->arguments) {
        const Values& unbound = snapshot_->steps[node - 1].values();
        for (const auto& [key, bound] : prepared->arguments->values()) {
            if (values.contains(key) && unbound.contains(key) && values.at(key) == unbound.at(key)) {
                values.at(key) = bound;
            }
        }
    }
    return Arguments(step.operation(), std::move(values), inputs);
}

void Document::start(const Pipeline& pipeline, Start kind) {
    statedOptions_ = pipeline.input;
    if (kind == Start::Showcase) {
        showcase_ = pipeline.steps;
    }
    setView(pipeline.view);
    setSteps(pipeline.steps, kind == Start::Showcase ? 1 : static_cast<int>(pipeline.steps.size()));
}

void Document::open(const std::vector<FileRef>& files) {
    input_.open(files.front(), isSample(files.front().path) ? InputOptions() : statedOptions_,
                files.size() > 1 ? files : std::vector<FileRef>());
}

void Document::setSteps(std::vector<Step> steps, int selected) {
    const std::optional<int> pinned = pinned_ ? followNode(*pinned_, steps_, steps) : std::nullopt;
    const bool keepsTool = selected == selected_ && followNode(selected_, steps_, steps) == selected_;
    // Another file has other layers.
    const auto fileAt = [this](const std::vector<Step>& list) {
        return layerNode_ > 0 && layerNode_ <= std::ssize(list)
                   ? filesNamedBy({.steps = {list[layerNode_ - 1]}})
                   : std::vector<FileRef>();
    };
    layerNode_ = fileAt(steps_) == fileAt(steps) ? layerNode_ : 0;
    steps_ = std::move(steps);
    selected = std::min(selected, lastNode());
    const bool movesSelection =
        selected_ != selected || pinned_ != pinned || (!keepsTool && tool_ != PictureTool());
    selected_ = selected;
    pinned_ = pinned;
    tool_ = keepsTool ? tool_ : PictureTool();
    invalidate();
    if (movesSelection) {
        emit selectionChanged();
    }
}

void Document::invalidate() {
    ++generation_;
    sharedNodes_.clear();
    unchangedSteps_.clear();
    prepare();
    emit stepsChanged();
}

void Document::prepare() {
    if (isPreparing_ || !input_.current()) {
        return;
    }
    isPreparing_ = true;
    inBackground(
        Mailbox(this),
        [draft = Snapshot{generation_, input_.current(), steps_, {}, isDragging_}, assets = assets_,
         previous = snapshot_] { return bindFiles(draft, *assets, previous.get()); },
        [this](const Prepared& prepared) {
            isPreparing_ = false;
            snapshot_ = prepared.snapshot;
            arrayWatch_.watch(prepared.stamps);
            arrayWatch_.setEager(std::ranges::any_of(steps_, &Step::runsUsersCode));
            if (!isCurrent(*snapshot_)) {
                prepare();
            }
            emit snapshotChanged();
        },
        [this, generation = generation_](const QString& message) {
            isPreparing_ = false;
            emit refused(message);
            if (generation != generation_) {
                prepare();
            }
        });
}

}  // namespace tl::ui
