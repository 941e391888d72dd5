#include "ui/document/document.h"

#include <QUndoStack>
#include <algorithm>

#include "core/io/onnx/sample_model.h"
#include "core/ops/expansion.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/chain_edits.h"
#include "core/pipeline/step_text.h"
#include "core/pipeline/wiring.h"
#include "ui/document/background.h"

namespace tl::ui {
namespace {

QString describe(const QString& verb, std::string_view what) {
    return verb + " " + QString::fromStdString(std::string(what));
}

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

class Document::StepsEdit : public QUndoCommand {
public:
    StepsEdit(Document& document, const QString& action, std::vector<Step> steps, int selected)
        : QUndoCommand(action),
          document_(&document),
          before_(document.steps_),
          after_(std::move(steps)),
          selectedBefore_(document.selected_),
          selectedAfter_(selected),
          drag_(document.isDragging_ ? document.dragCount_ : -1) {}

    void undo() override { document_->setSteps(before_, selectedBefore_); }
    void redo() override { document_->setSteps(after_, selectedAfter_); }
    int id() const override { return drag_; }
    bool mergeWith(const QUndoCommand* later) override {
        after_ = static_cast<const StepsEdit*>(later)->after_;
        setObsolete(after_ == before_);
        return true;
    }

private:
    Document* document_;
    std::vector<Step> before_;
    std::vector<Step> after_;
    int selectedBefore_;
    int selectedAfter_;
    int drag_;
};

class Document::OptionsEdit : public QUndoCommand {
public:
    OptionsEdit(InputFile& input, InputOptions options)
        : QUndoCommand("Change how the input is read"),
          input_(&input),
          file_(input.current()->file),
          before_(input.current()->options),
          after_(std::move(options)) {}

    void undo() override { apply(before_); }
    void redo() override { apply(after_); }

private:
    void apply(const InputOptions& options) {
        const Input& current = *input_->current();
        setObsolete(current.file != file_);
        if (!isObsolete()) {
            input_->open(file_, options, current.neighbours);
        }
    }

    InputFile* input_;
    FileRef file_;
    InputOptions before_;
    InputOptions after_;
};

class Document::SampleEdit : public QUndoCommand {
public:
    SampleEdit(InputFile& input, FileRef sample)
        : input_(&input), before_(input.current()->file), after_(std::move(sample)) {}

    void undo() override { open(before_); }
    void redo() override { open(after_); }

private:
    /// A file that the user has opened since stays.
    void open(const FileRef& sample) {
        if (input_->current()->isSample()) {
            input_->open(sample, {});
        }
    }

    InputFile* input_;
    FileRef before_;
    FileRef after_;
};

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

void Document::replace(const Pipeline& pipeline, const QString& action,
                       const std::optional<FileRef>& sample) {
    showcase_.reset();
    statedOptions_ = pipeline.input;
    history_->beginMacro(action);
    history_->push(new StepsEdit(*this, action, pipeline.steps, static_cast<int>(pipeline.steps.size())));
    if (pipeline.input != InputOptions() && input_.current() && !input_.current()->isSample()) {
        setInputOptions(pipeline.input);
    }
    if (sample && input_.current() && input_.current()->isSample() && input_.current()->file != *sample) {
        history_->push(new SampleEdit(input_, *sample));
    }
    history_->endMacro();
    setView(pipeline.view);
    emit replaced();
}

void Document::replaceGuardedly(Pipeline pipeline, const QString& action) {
    std::vector<int> nodes;
    for (std::size_t i = 0; i < pipeline.steps.size(); ++i) {
        if (pipeline.steps[i].runsUsersCode()) {
            pipeline.steps[i].setEnabled(false);
            nodes.push_back(static_cast<int>(i) + 1);
        }
    }
    replace(pipeline, action);
    if (!nodes.empty()) {
        emit withheld(nodes);
    }
}

void Document::setInputOptions(const InputOptions& options) {
    if (input_.current() && input_.current()->options != options) {
        history_->push(new OptionsEdit(input_, options));
    }
}

void Document::addStep(const Operation& operation, const Preset* start) {
    insertStep("Add", selected_ + 1, Step::suiting(operation, descAt(selected_), start));
    // A new warp changes nothing yet, so its handles are what there is to do.
    if (operation.name == "warp" && start == nullptr && &stepAt(selected_).operation() == &operation) {
        setTool({PictureTool::Kind::Handles});
    }
}

void Document::addStep(const Operation& operation, const Values& values) {
    Step step(operation);
    for (const auto& [key, value] : values) {
        step.set(key, value);
    }
    const int node = shown() + 1;
    pin(std::nullopt);
    insertStep("Add", node, step);
}

void Document::addModel(const std::filesystem::path& file) {
    const Operation& operation = findOperation("model");
    if (selected_ > 0 && &stepAt(selected_).operation() == &operation) {
        setValues(selected_, "Change the model", {{"file", Asset{file}}}, {"output"});
        return;
    }
    Step step(operation);
    step.set("file", Asset{file});
    addOpenedStep(step);
}

int Document::nodeBeforeOpenedStep() const {
    return showcase_ == steps_ ? 0 : selected_;
}

void Document::addOpenedStep(const Step& step) {
    if (std::exchange(showcase_, std::nullopt) == steps_) {
        edit(describe("Add", step.operation().title), {step}, 1);
    } else {
        insertStep("Add", selected_ + 1, step);
    }
}

void Document::prependStep(const Step& step) {
    if (std::exchange(showcase_, std::nullopt) == steps_) {
        history_->clear();
        setSteps({}, 0);
    }
    insertStep("Add", 1, step);
}

void Document::duplicateStep(int node) {
    insertStep("Duplicate", node + 1, stepAt(node));
}

bool Document::hasRoom(std::size_t count) {
    if (steps_.size() + count > Pipeline::kMaxSteps) {
        emit refused(QString("A chain holds at most %1 steps.").arg(Pipeline::kMaxSteps));
    }
    return steps_.size() + count <= Pipeline::kMaxSteps;
}

void Document::insertStep(const QString& verb, int node, const Step& step) {
    if (hasRoom()) {
        edit(describe(verb, step.operation().title), tl::insertStep(steps_, node - 1, step).steps, node);
    }
}

void Document::removeStep(int node) {
    const bool shiftsSelection = selected_ > node || selected_ == lastNode();
    edit(describe("Remove", stepAt(node).operation().title), tl::removeStep(steps_, node),
         shiftsSelection ? selected_ - 1 : selected_);
}

void Document::moveStep(int from, int to) {
    try {
        const EditedChain moved = tl::moveStep(steps_, from, std::clamp(to, 1, lastNode()));
        edit(describe("Move", stepAt(from).operation().title), moved.steps, moved.number);
    } catch (const UserError& error) {
        emit refused(error.what());
    }
}

void Document::setInput(int node, std::size_t place, std::optional<int> source) {
    edit(describe("Change an input of", stepAt(node).operation().title),
         source ? connectInput(steps_, node, place, *source) : disconnectInput(steps_, node, place), node);
}

void Document::loadInput(int node, std::size_t place, const FileRef& file) {
    Step load(findOperation("load"));
    load.set("file", Asset{file.path, file.entry});
    if (hasRoom()) {
        const EditedChain wired = connectNewSource(steps_, node, place, load);
        edit(describe("Load", file.path.filename().string()), wired.steps, wired.number);
    }
}

void Document::renameStep(int node, const std::string& name) {
    edit(describe("Rename", stepAt(node).operation().title), tl::renameStep(steps_, node, name), selected_);
}

void Document::applyRemedy(int node, const Remedy& remedy) {
    if (remedy.kind == Remedy::Kind::SetValue) {
        std::vector<Step> steps = steps_;
        applySetting(std::to_string(node) + "." + remedy.texts.front(), steps);
        edit(describe("Set", remedy.texts.front()), std::move(steps), node);
    } else if (hasRoom(remedy.texts.size())) {
        EditedChain mended{steps_, node};
        for (int reader = node; const std::string& text : remedy.texts) {
            mended = insertIntoInput(mended.steps, reader++, remedy.input, parseStep(text));
        }
        edit(describe("Insert", remedy.texts.front()), mended.steps, mended.number);
    }
}

void Document::resetStep(int node) {
    const Step& step = stepAt(node);
    const std::vector<int> inputs = knownInputNodesOf(steps_, node);
    Step fresh = Step::suiting(step.operation(), inputs.empty() ? std::nullopt : descAt(inputs.front()));
    fresh.setName(step.name());
    fresh.setFrom(step.from());
    editStep(describe("Reset", step.operation().title), node, std::move(fresh), nullptr);
}

void Document::setEnabled(int node, bool isEnabled) {
    std::vector<Step> steps = steps_;
    steps.at(node - 1).setEnabled(isEnabled);
    edit(describe(isEnabled ? "Switch on" : "Switch off", stepAt(node).operation().title), std::move(steps),
         selected_);
}

void Document::setValue(int node, const Parameter& parameter, const std::optional<Value>& value) {
    Step step = stepAt(node);
    if (value) {
        step.set(parameter.key, *value);
    } else {
        step.reset(parameter.key);
    }
    editStep(describe("Change", parameter.label), node, std::move(step), &parameter);
}

void Document::setValues(int node, const QString& action, const Values& values,
                         std::initializer_list<std::string_view> dropped) {
    Step step = stepAt(node);
    std::ranges::for_each(dropped, [&](std::string_view key) { step.reset(key); });
    for (const auto& [key, value] : values) {
        step.set(key, value);
    }
    editStep(action, node, std::move(step), nullptr);
}

void Document::applyPreset(int node, const Preset& preset) {
    Step step = stepAt(node);
    step.applyPreset(preset);
    editStep(describe("Apply", preset.name), node, std::move(step), nullptr);
}

void Document::editStep(const QString& action, int node, Step step, const Parameter* edited) {
    const auto uses = [&](const Step& candidate, const Parameter& parameter) {
        const std::optional<Arguments> arguments = argumentsOf(candidate, node);
        return arguments ? arguments->uses(parameter)
                         : candidate.operation().conditionHolds(parameter, candidate.values());
    };
    for (const Parameter* parameter : step.operation().parameters) {
        if (parameter != edited && step.values().contains(parameter->key) && uses(stepAt(node), *parameter) &&
            !uses(step, *parameter)) {
            step.reset(parameter->key);
        }
    }
    std::vector<Step> steps = steps_;
    steps.at(node - 1) = std::move(step);
    edit(action, std::move(steps), selected_);
}

void Document::beginDrag() {
    ++dragCount_;
    isDragging_ = true;
    emit dragChanged();
}

void Document::endDrag() {
    isDragging_ = false;
    emit dragChanged();
}

void Document::edit(const QString& action, std::vector<Step> steps, int selected) {
    if (steps != steps_) {
        history_->push(new StepsEdit(*this, action, std::move(steps), selected));
    }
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
