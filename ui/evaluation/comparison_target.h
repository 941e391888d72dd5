#pragma once

#include "core/compare/comparison.h"
#include "ui/document/input_file.h"
#include "ui/evaluation/evaluation.h"

namespace tl::ui {

enum class TargetKind { None, Device, StepInput, Pinned, File, Record, Precision, Dump };

/// What the document is compared with, and the side B that shows it. The newest choice wins, and one that
/// fails leaves the earlier one. It belongs to the GUI thread.
class ComparisonTarget : public QObject {
    Q_OBJECT
public:
    ComparisonTarget(Document& document, Evaluation& a);

    TargetKind kind() const { return choice_.kind; }
    bool isChosen() const { return kind() != TargetKind::None; }
    const QString& title() const { return choice_.title; }
    /// The device that ran B's steps, where B has steps of its own.
    const std::optional<DeviceInfo>& origin() const { return choice_.origin; }
    /// Null unless B is a record.
    const std::shared_ptr<const Record>& record() const { return choice_.record; }
    /// Null unless B is a file or a pinned result.
    const std::shared_ptr<const LoadedTensor>& values() const { return choice_.values; }
    /// The last file or record.
    const FileRef& file() const { return file_; }
    /// The last file that was asked for, and how, whether or not it opened. Empty once B is something else.
    const FileRef& requestedFile() const { return requestedFile_; }
    const InputOptions& requestedOptions() const { return requestedOptions_; }
    const ToleranceOverride& tolerance() const { return tolerance_; }
    Evaluation& side() { return b_; }
    const Evaluation& side() const { return b_; }
    bool isSettled() const;

    /// Compares A's record with B, as the `compare` command does. Any thread may call it, with A's engine.
    using Comparer = std::function<Comparison(Engine&, const Record& a, const std::stop_token&)>;
    /// Empty where B is the step's input, or nothing.
    Comparer comparer() const;

    void clear();
    void useDevice(const DeviceInfo& device);
    void useStepInput();
    void useOtherPrecision();
    /// The selected node's result, as it is now.
    void pin();
    /// A record, a dump of a model's layers, or any image or tensor. A headerless file is by default read as
    /// the selected node's like.
    void open(const FileRef& file, InputOptions options = {});
    void setLayout(const Layout& layout);
    /// Makes B what `reading` makes of its present values, which it does off the GUI thread.
    void reread(const std::function<LoadedTensor(const LoadedTensor&)>& reading);
    void setTolerance(const ToleranceOverride& tolerance);

signals:
    void changed();
    void toleranceChanged();
    void failed(const QString& message);

private:
    struct Choice {
        TargetKind kind = TargetKind::None;
        QString title;
        ResultSource source;
        std::optional<DeviceInfo> origin;
        std::shared_ptr<const Record> record;
        std::shared_ptr<const LoadedTensor> values;
        std::optional<LayerDump> dump;
    };

    /// For a record or a dump; otherwise its kind is None. It reads files.
    static Choice choiceOfWhole(const FileRef& file, const Snapshot* snapshot);
    void choose(Choice choice);
    void assignSide();
    void takeFile();
    OnError failure();

    Document* document_;
    Evaluation* a_;
    Evaluation b_;
    Choice choice_;
    FileRef file_;
    FileRef requestedFile_;
    InputOptions requestedOptions_;
    ToleranceOverride tolerance_;
    InputFile loader_{LoadPurpose::Comparing};
    int generation_ = 0;
    bool isPending_ = false;
    /// Whether what `loader_` loads, or loads again, is wanted.
    bool followsFile_ = false;
};

}  // namespace tl::ui
