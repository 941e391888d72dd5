#pragma once

#include <map>

#include "ui/document/input_file.h"
#include "ui/document/view_request.h"

class QUndoStack;

namespace tl::ui {

/// What the mouse does on the picture, beside panning.
struct PictureTool {
    enum class Kind { None, Handles, Eyedropper, Line };

    Kind kind = Kind::None;
    /// Of the selected step, for the eyedropper.
    const Parameter* parameter = nullptr;

    /// These work on the selected step's input, which is then on show.
    bool editsStep() const { return kind == Kind::Handles || kind == Kind::Eyedropper; }
    bool operator==(const PictureTool&) const = default;
};

/// What the user has set up: an input, steps, a selection and display settings. It belongs to the GUI
/// thread. Each change is bound to its files in the background and published as a snapshot.
class Document : public QObject {
    Q_OBJECT

public:
    Document();

    InputFile& input() { return input_; }
    const InputFile& input() const { return input_; }
    QUndoStack& history() const { return *history_; }

    const std::vector<Step>& steps() const { return steps_; }
    int lastNode() const { return static_cast<int>(steps_.size()); }
    const Step& stepAt(int node) const { return steps_.at(node - 1); }
    /// The steps that lead to `node`, with the input's options and the display settings.
    Pipeline pipelineTo(int node) const;
    Pipeline pipeline() const { return pipelineTo(lastNode()); }

    int selected() const { return selected_; }
    void select(int node);
    /// The node that the viewer and the inspector are about: the selected one, unless a pin or a tool says
    /// otherwise.
    int shown() const;
    /// The tensor inside that node's model that is on show in place of its output. Empty for none.
    std::string shownLayer() const {
        return layerNode_ == shown() && shownModel() != nullptr ? layer_ : std::string();
    }
    void showLayer(const std::string& name);
    /// These two give nothing until a snapshot describes what is on show.
    const Expansion* shownModel() const;
    std::optional<TensorDesc> shownDesc() const;
    std::optional<int> pinned() const { return pinned_; }
    void pin(std::optional<int> node);
    /// Selecting another step ends it.
    const PictureTool& tool() const { return tool_; }
    void setTool(const PictureTool& tool);
    const ViewSettings& view() const { return view_; }
    void setView(const ViewSettings& view);
    const ViewRequest& viewRequest() const { return viewRequest_; }
    void setViewRequest(const ViewRequest& viewRequest);

    /// The newest that is ready; null at first. It trails an edit by a moment.
    const std::shared_ptr<const Snapshot>& snapshot() const { return snapshot_; }
    bool isCurrent(const Snapshot& snapshot) const { return snapshot.generation == generation_; }
    /// Whether `node` of the snapshot is that of the document, or was before its parameters last moved.
    bool isDescribedBy(const Snapshot* snapshot, int node) const;
    /// How many of the snapshot's first steps are the document's, values and all.
    int stepsUnchangedSince(const Snapshot& snapshot) const;
    /// These give nothing until a snapshot describes the node.
    const ChainStep* preparedStep(int node) const;
    std::optional<TensorDesc> descAt(int node) const;
    std::optional<Arguments> argumentsAt(int node) const { return argumentsOf(stepAt(node), node); }

    /// Sets the first chain, with nothing to undo. A showcase gives way to the first file, unless edited.
    enum class Start { Showcase, Given };
    void start(const Pipeline& pipeline, Start kind);
    /// Opens files with the input options of the last pipeline.
    void open(const std::vector<FileRef>& files);

    // Each edit is one undo step. Those that take values throw UserError, and then change nothing.
    void edit(const QString& action, std::vector<Step> steps, int selected);
    /// Where a built-in sample is the input, `sample` takes its place.
    void replace(const Pipeline& pipeline, const QString& action, const std::optional<FileRef>& sample = {});
    /// For a pipeline from a file: steps that run its own code are switched off, and `withheld` is emitted.
    void replaceGuardedly(Pipeline pipeline, const QString& action);
    void setInputOptions(const InputOptions& options);
    /// After the selected node.
    void addStep(const Operation& operation, const Preset* start = nullptr);
    /// After the shown node, with these values.
    void addStep(const Operation& operation, const Values& values);
    /// A model after the selected node, or the file of the selected model.
    void addModel(const std::filesystem::path& file);
    /// For a file that is a step. It goes after `nodeBeforeOpenedStep`, and the showcase gives way to it.
    void addOpenedStep(const Step& step);
    int nodeBeforeOpenedStep() const;
    /// The showcase gives way to it, as it does to a file.
    void prependStep(const Step& step);
    void duplicateStep(int node);
    void removeStep(int node);
    void moveStep(int from, int to);
    /// `place` counts a step's inputs from 0, and the place after the last adds one. No source removes the
    /// input.
    void setInput(int node, std::size_t place, std::optional<int> source);
    /// Adds a load of that file, and makes it the input.
    void loadInput(int node, std::size_t place, const FileRef& file);
    void renameStep(int node, const std::string& name);
    void applyRemedy(int node, const Remedy& remedy);
    void resetStep(int node);
    void setEnabled(int node, bool isEnabled);
    /// No value means the default. Other parameters that this leaves without effect are reset.
    void setValue(int node, const Parameter& parameter, const std::optional<Value>& value);
    /// The same for several. Those that are `dropped` go back to their defaults.
    void setValues(int node, const QString& action, const Values& values,
                   std::initializer_list<std::string_view> dropped = {});
    void applyPreset(int node, const Preset& preset);
    /// The edits between these two are one undo step.
    void beginDrag();
    void endDrag();
    bool isDragging() const { return isDragging_; }

signals:
    void stepsChanged();
    /// Another chain took the place of the present one.
    void replaced();
    /// Also for the shown node, the pin and the tool.
    void selectionChanged();
    void dragChanged();
    void viewChanged();
    void viewRequestChanged();
    void snapshotChanged();
    /// For the selected step.
    void variationsWanted();
    void refused(const QString& message);
    void withheld(const std::vector<int>& nodes);

private:
    class StepsEdit;
    class OptionsEdit;
    class SampleEdit;

    void editStep(const QString& action, int node, Step step, const Parameter* edited);
    /// Emits `refused` where the chain cannot take that many more steps.
    bool hasRoom(std::size_t count = 1);
    void insertStep(const QString& verb, int node, const Step& step);
    void setSteps(std::vector<Step> steps, int selected);
    std::optional<Arguments> argumentsOf(const Step& step, int node) const;
    void invalidate();
    void prepare();

    InputFile input_;
    InputOptions statedOptions_;
    std::vector<Step> steps_;
    ViewSettings view_;
    ViewRequest viewRequest_;
    int selected_ = 0;
    std::optional<int> pinned_;
    int layerNode_ = 0;
    std::string layer_;
    PictureTool tool_;
    std::optional<std::vector<Step>> showcase_;

    QUndoStack* history_;
    int dragCount_ = 0;
    bool isDragging_ = false;

    std::uint64_t generation_ = 0;
    std::shared_ptr<const Snapshot> snapshot_;
    /// How many nodes an older snapshot still describes, by its generation and the present input.
    mutable std::map<std::pair<std::uint64_t, const Input*>, int> sharedNodes_;
    mutable std::map<std::uint64_t, int> unchangedSteps_;
    bool isPreparing_ = false;
    /// Touched only by the one preparation in flight.
    std::shared_ptr<AssetStore> assets_;
    FileWatch arrayWatch_;
};

}  // namespace tl::ui
