#include "ui/document/document.h"

#include <QUndoStack>
#include <algorithm>

#include "core/pipeline/array_store.h"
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

Prepared bindFiles(Snapshot snapshot, ArrayStore& arrays, const Snapshot* previous) {
    const Pipeline pipeline{.steps = snapshot.steps};
    std::vector<FileStamp> stamps;
    for (const FileRef& file : filesNamedBy(pipeline)) {
        stamps.push_back(FileStamp::of(file.path));
        if (std::error_code ignored; !std::filesystem::exists(file.path, ignored) &&
                                     std::ranges::count(snapshot.missingFiles, file.path) == 0) {
            snapshot.missingFiles.push_back(file.path);
        }
    }
    arrays.keepOnly(pipeline);
    snapshot.chain = Chain::prepare(pipeline, snapshot.input->source.tensor.desc(), arrays,
                                    previous ? &previous->chain : nullptr);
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

Document::Document()
    : history_(new QUndoStack(this)),
      arrays_(std::make_shared<ArrayStore>()),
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
    return snapshot != nullptr && node < snapshot->nodesSharedWith(input_.current().get(), steps_);
}

const ChainStep* Document::preparedStep(int node) const {
    return node > 0 && isDescribedBy(snapshot_.get(), node) ? &snapshot_->chain.steps[node - 1] : nullptr;
}

std::optional<TensorDesc> Document::descAt(int node) const {
    return isDescribedBy(snapshot_.get(), node) ? snapshot_->chain.outputAfter(node) : std::nullopt;
}

std::optional<Arguments> Document::argumentsOf(const Step& step, int node) const {
    const std::optional<TensorDesc> input = descAt(node - 1);
    if (!input) {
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
    return Arguments(step.operation(), std::move(values), *input);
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

void Document::replace(const Pipeline& pipeline, const QString& action) {
    showcase_.reset();
    statedOptions_ = pipeline.input;
    history_->beginMacro(action);
    history_->push(new StepsEdit(*this, action, pipeline.steps, static_cast<int>(pipeline.steps.size())));
    if (pipeline.input != InputOptions() && input_.current() && !input_.current()->isSample()) {
        setInputOptions(pipeline.input);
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
}

void Document::duplicateStep(int node) {
    insertStep("Duplicate", node + 1, stepAt(node));
}

void Document::insertStep(const QString& verb, int node, const Step& step) {
    if (steps_.size() >= Pipeline::kMaxSteps) {
        emit refused(QString("A chain holds at most %1 steps.").arg(Pipeline::kMaxSteps));
        return;
    }
    std::vector<Step> steps = steps_;
    steps.insert(steps.begin() + node - 1, step);
    edit(describe(verb, step.operation().title), std::move(steps), node);
}

void Document::removeStep(int node) {
    std::vector<Step> steps = steps_;
    steps.erase(steps.begin() + node - 1);
    const bool shiftsSelection = selected_ > node || selected_ == lastNode();
    edit(describe("Remove", stepAt(node).operation().title), std::move(steps),
         shiftsSelection ? selected_ - 1 : selected_);
}

void Document::moveStep(int from, int to) {
    to = std::clamp(to, 1, lastNode());
    std::vector<Step> steps = steps_;
    steps.erase(steps.begin() + from - 1);
    steps.insert(steps.begin() + to - 1, stepAt(from));
    edit(describe("Move", stepAt(from).operation().title), std::move(steps), to);
}

void Document::resetStep(int node) {
    const Operation& operation = stepAt(node).operation();
    editStep(describe("Reset", operation.title), node, Step::suiting(operation, descAt(node - 1)), nullptr);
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
}

void Document::endDrag() {
    isDragging_ = false;
}

void Document::edit(const QString& action, std::vector<Step> steps, int selected) {
    if (steps != steps_) {
        history_->push(new StepsEdit(*this, action, std::move(steps), selected));
    }
}

void Document::setSteps(std::vector<Step> steps, int selected) {
    steps_ = std::move(steps);
    selected = std::min(selected, lastNode());
    const bool movesSelection = std::exchange(selected_, selected) != selected;
    invalidate();
    if (movesSelection) {
        emit selectionChanged();
    }
}

void Document::invalidate() {
    ++generation_;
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
        [draft = Snapshot{generation_, input_.current(), steps_, {}, isDragging_}, arrays = arrays_,
         previous = snapshot_] { return bindFiles(draft, *arrays, previous.get()); },
        [this](const Prepared& prepared) {
            isPreparing_ = false;
            snapshot_ = prepared.snapshot;
            arrayWatch_.watch(prepared.stamps);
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
