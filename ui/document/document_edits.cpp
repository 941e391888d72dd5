// The half of Document that changes the chain, each change as one undo step.
#include <QUndoStack>
#include <algorithm>

#include "core/pipeline/chain_edits.h"
#include "core/pipeline/step_text.h"
#include "core/pipeline/wiring.h"
#include "ui/document/document.h"

namespace tl::ui {
namespace {

QString describe(const QString& verb, std::string_view what) {
    return verb + " " + QString::fromStdString(std::string(what));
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

}  // namespace tl::ui
