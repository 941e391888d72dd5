#include "ui/kernels/kernel_panel.h"

#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>
#include <QSplitter>
#include <QTextBlock>
#include <QVBoxLayout>

#include "core/codegen/plan_text.h"
#include "core/devices/common/job.h"
#include "core/devices/device_list.h"
#include "core/io/kernel_source.h"
#include "core/measure/kernel_check.h"
#include "kernels/kernel_files.h"
#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/kernels/code_editor.h"
#include "ui/kernels/open_sources.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

/// A build's error ends with its place, and Oclgrind's finding begins with it.
std::optional<std::pair<int, QString>> faultIn(const QString& line, const QString& file) {
    const QString place = QRegularExpression::escape(file) + R"(:(?<line>\d+))";
    for (const QString& pattern :
         {R"(^line \d+: (?<text>.*) \()" + place + R"(\)$)", "^" + place + ": (?<text>.*)$"}) {
        if (const QRegularExpressionMatch match = QRegularExpression(pattern).match(line); match.hasMatch()) {
            return std::pair(match.captured("line").toInt(), match.captured("text"));
        }
    }
    return std::nullopt;
}

QString summaryOf(const KernelCheck& check, int step) {
    QStringList lines = linesOf(check.notes);
    for (const KernelFault& fault : check.faults) {
        lines.append((fault.step == step ? "" : QString("In step %1, ").arg(fault.step)) +
                     textOf(fault.text()));
    }
    if (check.faults.empty()) {
        lines.prepend("Oclgrind found no access out of bounds, no race and no divergent barrier.");
    }
    return lines.join('\n');
}

}  // namespace

KernelPanel::KernelPanel(Document& document, const Evaluation& side)
    : document_(&document),
      side_(&side),
      aside_(new QWidget),
      files_(new Chooser),
      save_(makeButton("Save", [this] { editor_->onSave(); })),
      check_(makeButton("Check", [this] { check(); })),
      close_(makeButton("Close", [this] { emit closedBuiltIn(); })),
      editor_(new CodeEditor),
      output_(new QPlainTextEdit),
      sources_(new OpenSources(*editor_,
                               [this](const QString& message) {
                                   checked_ = capitalized(message);
                                   showOutput();
                               })),
      fixedText_(editor_->makeDocument()) {
    files_->setObjectName("kernel files");
    files_->setAccessibleName("File");
    files_->setFixedWidth(200);
    save_->setToolTip("Write the edited files, and run the kernel again (Ctrl+S)");
    check_->setObjectName("check");
    check_->setToolTip(
        "Run it under Oclgrind, which finds accesses out of bounds, races and divergent barriers");
    aside_->setLayout(makeRow({files_, save_, check_, close_}));
    editor_->setObjectName("code");
    editor_->onSave = [this] { sources_->saveAll([] {}); };
    output_->setObjectName("kernel output");
    output_->setReadOnly(true);
    output_->setPlaceholderText("Errors, and what the kernel prints");
    auto* parts = new QSplitter;
    parts->addWidget(editor_);
    parts->addWidget(output_);
    parts->setSizes({7000, 3000});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(8, 0, 8, 8);
    column->addWidget(parts);

    connect(files_, &QComboBox::activated, this, &KernelPanel::showChosenFile);
    connect(editor_, &QPlainTextEdit::modificationChanged, save_,
            [this] { save_->setEnabled(!sources_->unsavedNames().isEmpty()); });
    connect(output_, &QPlainTextEdit::cursorPositionChanged, this, &KernelPanel::goToFault);
    connect(&document, &Document::selectionChanged, this, &KernelPanel::refresh);
    connect(&document, &Document::snapshotChanged, this, &KernelPanel::refresh);
    connect(&side, &Evaluation::reportChanged, this, &KernelPanel::refresh);
    save_->setEnabled(false);
}

KernelPanel::~KernelPanel() {
    checking_.request_stop();
}

void KernelPanel::setShowsBuiltIn(bool shows) {
    showsBuiltIn_ = shows;
    refresh();
}

const Asset* KernelPanel::sourceFile() const {
    const ChainStep* step =
        document_->selected() > 0 ? document_->preparedStep(document_->selected()) : nullptr;
    if (step == nullptr || !step->operation->runsUsersCode || !step->arguments ||
        !step->arguments->values().contains("file")) {
        return nullptr;
    }
    return &std::get<Asset>(step->arguments->values().at("file"));
}

void KernelPanel::refresh() {
    const int node = document_->selected();
    const bool isOwn = node > 0 && document_->stepAt(node).operation().runsUsersCode;
    if (std::exchange(isRelevant_, isOwn || showsBuiltIn_) != (isOwn || showsBuiltIn_)) {
        emit relevanceChanged(isRelevant_);
    }
    if (!isRelevant_ || (node > 0 && document_->preparedStep(node) == nullptr)) {
        return;
    }
    const Asset* file = sourceFile();
    const bool isEditable = file != nullptr && file->entry.empty();
    files_->setVisible(isEditable);
    save_->setVisible(isEditable);
    check_->setVisible(isOwn);
    output_->setVisible(isOwn);
    close_->setVisible(!isOwn);
    if (!isOwn) {
        showBuiltIn();
    } else if (const Digest key = file != nullptr ? file->digest.then(file->path) : Digest();
               std::exchange(shown_, key) != key) {
        checked_.clear();
        checking_.request_stop();
        isEditable ? showFiles(*file)
                   : showText(textOf(file != nullptr && file->text ? *file->text
                                                                   : kernelFile("user/user_template.cl")));
    }
    showOutput();
}

void KernelPanel::showFiles(const Asset& file) {
    const std::filesystem::path path = file.path;
    // A step that is switched off has not been read, but can be.
    QStringList names;
    std::ranges::transform(
        file.text ? filesInKernelSource(*file.text) : std::vector<std::string>{path.filename()},
        std::back_inserter(names), textOf);
    const bool isSameKernel = folder_ == path.parent_path() && files_->itemText(0) == names.front();
    folder_ = path.parent_path();
    files_->offer(names,
                  isSameKernel ? std::max(0, static_cast<int>(names.indexOf(files_->currentText()))) : 0);
    showChosenFile();
}

void KernelPanel::showChosenFile() {
    QTextDocument* text = sources_->open((folder_ / pathOf(files_->currentText())).lexically_normal());
    if (editor_->document() != text) {
        editor_->setDocument(text);
    }
    editor_->setReadOnly(false);
    showOutput();
}

void KernelPanel::showText(const QString& text) {
    fixedText_->setPlainText(text);
    editor_->setDocument(fixedText_);
    editor_->setReadOnly(true);
}

void KernelPanel::showBuiltIn() {
    const int node = document_->selected();
    const NodeStatus* status = side_->isCurrent(node) ? side_->node(node) : nullptr;
    const ChainStep* step =
        node > 0 && status != nullptr && status->result.tensor ? document_->preparedStep(node) : nullptr;
    const Digest key =
        step != nullptr ? status->result.key.then(status->result.schedule) : Digest().then("nothing");
    if (std::exchange(shown_, key) == key) {
        return;
    }
    const QString none = "// No kernel of its own ran for what is selected.";
    showText(none);
    if (step == nullptr || step->state != StepState::Ready) {
        return;
    }
    side_->ask(
        this,
        [own = *step, schedule = status->result.schedule](Engine& engine, Inspector& /*inspector*/) {
            const DevicePlan plan = engine.device().planOf(Job::whole(Stage::of(own)), schedule);
            return plan.launches.empty()
                       ? QString()
                       : textOf("// " + own.label() + ", as " + schedule + "\n" + planText(plan));
        },
        [this, key, none](const QString& text) {
            shown_ == key ? showText(text.isEmpty() ? none : text) : void();
        },
        [this, key](const QString& message) { shown_ == key ? showText("// " + message) : void(); });
}

void KernelPanel::showOutput() {
    const int node = document_->selected();
    const NodeStatus* status = side_->node(node);
    QStringList parts{checked_, capitalized(side_->faultAt(node)),
                      status != nullptr ? textOf(status->result.printed) : QString()};
    parts.removeAll(QString());
    if (const QString text = parts.join('\n'); text != output_->toPlainText()) {
        const QSignalBlocker quiet(output_);
        output_->setPlainText(text);
    }
    QMap<int, QString> faults;
    for (const QString& line : (checked_ + '\n' + side_->faultAt(node)).split('\n')) {
        if (const auto fault = faultIn(line, files_->currentText());
            fault && !editor_->isReadOnly() && !faults.contains(fault->first)) {
            faults[fault->first] = fault->second;
        }
    }
    editor_->setFaults(faults);
}

void KernelPanel::goToFault() {
    for (int file = 0; file < files_->count() && !output_->textCursor().hasSelection(); ++file) {
        if (const auto fault = faultIn(output_->textCursor().block().text(), files_->itemText(file))) {
            files_->setCurrentIndex(file);
            showChosenFile();
            editor_->goToLine(fault->first);
            return;
        }
    }
}

void KernelPanel::check() {
    if (checking_.stop_possible()) {
        checking_.request_stop();
        return;
    }
    if (!side_->device() || !document_->snapshot()) {
        return;
    }
    checking_ = {};
    check_->setText("Stop");
    checked_ = "Checking under Oclgrind…";
    showOutput();
    const auto conclude = [this](const QString& text) {
        checked_ =
            std::exchange(checking_, std::stop_source(std::nostopstate)).stop_requested() ? QString() : text;
        check_->setText("Check");
        showOutput();
    };
    inBackground(
        Mailbox(this),
        [snapshot = document_->snapshot(), node = document_->selected(), device = *side_->device(),
         stop = checking_.get_token()] {
            Engine engine(openDevice(device));
            Chain chain = snapshot->chain;
            chain.steps.resize(std::min<std::size_t>(node, chain.steps.size()));
            return summaryOf(checkKernels(engine, snapshot->input->source.tensor, chain, stop), node);
        },
        conclude, [conclude](const QString& message) { conclude(capitalized(message)); });
}

bool KernelPanel::mayClose() {
    const QStringList names = sources_->unsavedNames();
    if (names.isEmpty()) {
        return true;
    }
    auto* box = new QMessageBox(QMessageBox::NoIcon, "Unsaved Kernel",
                                "Save " + names.join(", ") + " before closing?",
                                QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, window());
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    connect(
        box, &QDialog::finished, this,
        [this, owner = box->parentWidget()](int answer) {
            if (answer == QMessageBox::Discard) {
                sources_->discardEdits();
            }
            if (answer == QMessageBox::Save || answer == QMessageBox::Discard) {
                sources_->saveAll([owner] { owner->close(); });
            }
        },
        Qt::QueuedConnection);
    box->open();
    return false;
}

}  // namespace tl::ui
