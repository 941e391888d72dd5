#include "ui/window/file_commands.h"

#include <QBuffer>
#include <QDir>
#include <QMainWindow>
#include <QMenu>
#include <QMimeData>
#include <QSettings>
#include <QStatusBar>
#include <QTemporaryDir>
#include <QUrl>

#include "core/io/files.h"
#include "core/pipeline/pipeline_file.h"
#include "core/tensor/errors.h"
#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/files/file_dialogs.h"
#include "ui/files/raw_dialog.h"
#include "ui/launch.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/window/notice.h"

namespace tl::ui {
namespace {

constexpr int kRecentFiles = 12;
constexpr const char* kPipelineFilter = "Pipelines (*.json)";

Pipeline example(const QString& fileName) {
    QFile file(":/examples/" + fileName);
    file.open(QIODevice::ReadOnly);
    return parsePipeline(file.readAll().toStdString(), {});
}

Pipeline showcase() {
    return example("five_operations.json");
}

bool isPipeline(const FileRef& file) {
    return pathText(file.path.extension()).toLower() == ".json";
}

QString inputFilter() {
    QString patterns;
    for (const std::string& extension : readableExtensions()) {
        patterns += "*." + textOf(extension) + " ";
    }
    return "Images, tensors and pipelines (" + patterns + "*.json)";
}

std::vector<FileRef> filesIn(const QMimeData& data) {
    std::vector<FileRef> files;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile()) {
            files.push_back({pathOf(url.toLocalFile())});
        }
    }
    if (const QString text = data.text().trimmed();
        files.empty() && !data.hasImage() && text.startsWith('/') && !text.contains('\n')) {
        files.push_back({pathOf(text)});
    }
    return files;
}

void addToRecent(const std::filesystem::path& path) {
    QSettings settings;
    QStringList recent = settings.value("recent").toStringList();
    recent.prepend(pathText(std::filesystem::absolute(path).lexically_normal()));
    recent.removeDuplicates();
    settings.setValue("recent", recent.mid(0, kRecentFiles));
}

}  // namespace

FileCommands::FileCommands(const Workspace& workspace) : QObject(workspace.window), at_(workspace) {
    const InputFile& input = at_.document->input();
    connect(&input, &InputFile::changed, this, &FileCommands::onLoaded);
    connect(&input, &InputFile::failed, this, &FileCommands::onFailed);
    connect(at_.document, &Document::withheld, this, [this](const std::vector<int>& stages) {
        at_.warnings->say(
            "This chain holds a kernel of its own, which can do whatever a program can. It is switched off "
            "until you agree.",
            "Run the Kernel", [this, stages, steps = at_.document->steps()] {
                // After an edit, the places may be those of other steps.
                for (const int stage : steps == at_.document->steps() ? stages : std::vector<int>()) {
                    at_.document->setEnabled(stage, true);
                }
            });
    });
    connect(&input, &InputFile::unreadable, this, [this](const QString& message) {
        at_.errors->say(
            "The file changed on disk and cannot be read yet, so its earlier contents are shown.\n" +
            message);
    });
}

FileCommands::~FileCommands() = default;

QAction* FileCommands::fillFileMenu(QMenu& menu) {
    InputFile& input = at_.document->input();
    QAction* openAction = menu.addAction(iconNamed("open"), "&Open…", QKeySequence::Open, this, [this] {
        askForFiles(at_.window, "Open", inputFilter(),
                    [this](const std::vector<std::filesystem::path>& paths) {
                        std::vector<FileRef> files;
                        std::ranges::transform(paths, std::back_inserter(files),
                                               [](const auto& path) { return FileRef{path}; });
                        open(files);
                    });
    });
    openAction->setIconText("Open");
    openAction->setToolTip("Open images, tensors or a pipeline (Ctrl+O)");
    menu.addAction("Open &Folder…", this, [this] {
        askForFolder(at_.window, "Open Folder",
                     [this](const std::filesystem::path& path) { open({{path}}); });
    });
    menu.addAction("Open Ra&w…", this, [this] {
        askForFile(at_.window, "Open Raw", {}, [this](const std::filesystem::path& path) { openRaw(path); });
    });
    QMenu* recent = menu.addMenu("Open &Recent");
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { fillRecentMenu(*recent); });
    menu.addSeparator();
    menu.addAction("&Next File", QKeySequence("PgDown"), this, [&input] { input.step(1); });
    menu.addAction("Pre&vious File", QKeySequence("PgUp"), this, [&input] { input.step(-1); });
    menu.addAction("Re&load", QKeySequence("F5"), &input, &InputFile::reload);
    menu.addSeparator();
    menu.addAction("Open &Pipeline…", QKeySequence("Ctrl+Shift+O"), this, [this] {
        askForFile(at_.window, "Open Pipeline", kPipelineFilter,
                   [this](const std::filesystem::path& path) { openPipeline(path, {}); });
    });
    menu.addAction("&Save Pipeline", QKeySequence::Save, this,
                   [this] { pipelinePath_.empty() ? savePipelineAs() : savePipelineTo(pipelinePath_); });
    menu.addAction("Save Pipeline &As…", QKeySequence("Ctrl+Shift+S"), this, &FileCommands::savePipelineAs);
    menu.addAction("Restore the Last &Chain", this, &FileCommands::restoreChain)
        ->setEnabled(QSettings().contains("chain"));
    return openAction;
}

void FileCommands::fillExamplesMenu(QMenu& menu) {
    for (const QString& fileName : QDir(":/examples").entryList()) {
        const QString title =
            choiceTitle(fileName.section('.', 0, 0).toStdString()).replace("Imagenet", "ImageNet");
        menu.addAction(title, this, [this, fileName] {
            pipelinePath_.clear();
            at_.document->replace(example(fileName), "Load an example");
        });
    }
    menu.addSeparator();
    menu.addAction("Open the Built-in Sample", this, [this] { open({{kSampleName}}); });
}

void FileCommands::fillRecentMenu(QMenu& menu) {
    menu.clear();
    const QStringList recent = QSettings().value("recent").toStringList();
    for (const QString& path : recent) {
        menu.addAction(plainMenuText(menu.fontMetrics().elidedText(path, Qt::ElideMiddle, 520)), this,
                       [this, path] { open({{pathOf(path)}}); });
    }
    menu.addSeparator();
    menu.addAction("Clear This List", this, [] { QSettings().remove("recent"); })
        ->setEnabled(!recent.isEmpty());
}

void FileCommands::start(const LaunchRequest& request) {
    Pipeline pipeline = request.pipeline.value_or(showcase());
    if (request.input != InputOptions()) {
        pipeline.input = request.input;
    }
    at_.document->start(pipeline, request.pipeline ? Document::Start::Given : Document::Start::Showcase);
    if (std::ranges::all_of(request.files, isPipeline)) {
        open({{kSampleName}});
    }
    open(request.files);
}

void FileCommands::open(const std::vector<FileRef>& files) {
    std::vector<FileRef> inputs = files;
    std::erase_if(inputs, isPipeline);
    if (const auto pipeline = std::ranges::find_if(files, isPipeline); pipeline != files.end()) {
        openPipeline(pipeline->path, inputs);
    } else if (!inputs.empty()) {
        asked_ = inputs.front().path;
        at_.document->open(inputs);
    }
}

void FileCommands::openPipeline(const std::filesystem::path& path, const std::vector<FileRef>& inputs) {
    // The inputs wait for it, since it may say how they are read.
    inBackground(
        Mailbox(this), [path] { return loadPipeline(path); },
        [this, path, inputs](const Pipeline& pipeline) {
            at_.errors->say({});
            at_.document->replaceGuardedly(pipeline, "Open a pipeline");
            pipelinePath_ = path;
            addToRecent(path);
            open(inputs);
        },
        [this, inputs](const QString& message) {
            at_.warnings->say("The pipeline was not opened, and the chain is kept.\n" + message);
            open(inputs);
        });
}

void FileCommands::savePipelineAs() {
    askForNewFile(at_.window, "Save Pipeline",
                  pipelinePath_.empty() ? "pipeline.json" : pathText(pipelinePath_),
                  [this](const std::filesystem::path& path) { savePipelineTo(path); });
}

void FileCommands::savePipelineTo(const std::filesystem::path& path) {
    inBackground(
        Mailbox(this),
        [path, pipeline = at_.document->pipeline()] {
            savePipeline(pipeline, path);
            return path;
        },
        [this](const std::filesystem::path& saved) {
            pipelinePath_ = saved;
            addToRecent(saved);
            at_.window->statusBar()->showMessage("Saved " + pathText(saved), 8000);
        },
        [this](const QString& message) { at_.errors->say(message); });
}

void FileCommands::rememberChain() const {
    const Pipeline pipeline = at_.document->pipeline();
    if (!pipeline.steps.empty() && pipeline.steps != showcase().steps) {
        QSettings().setValue("chain",
                             textOf(formatPipeline({.steps = pipeline.steps, .view = pipeline.view}, "/")));
    }
}

void FileCommands::restoreChain() {
    try {
        at_.document->replace(parsePipeline(QSettings().value("chain").toString().toStdString(), "/"),
                              "Restore the last chain");
        pipelinePath_.clear();
    } catch (const UserError& error) {
        at_.errors->say(error.what());
    }
}

bool FileCommands::canTake(const QMimeData& data) {
    return data.hasImage() || !filesIn(data).empty();
}

void FileCommands::take(const QMimeData& data) {
    if (const std::vector<FileRef> files = filesIn(data); !files.empty()) {
        open(files);
    } else if (data.hasImage()) {
        openPicture(data);
    } else {
        at_.window->statusBar()->showMessage("The clipboard holds no picture and no file.", 8000);
    }
}

void FileCommands::openPicture(const QMimeData& data) {
    if (!pasted_) {
        pasted_ = std::make_shared<QTemporaryDir>();
    }
    // PNG bytes are taken as they are, which keeps 16-bit values.
    const QByteArray png = data.data("image/png");
    inBackground(
        Mailbox(this),
        [folder = pasted_, number = ++pasteCount_, png,
         image = png.isEmpty() ? data.imageData().value<QImage>() : QImage()] {
            if (!folder->isValid()) {
                throw UserError("the picture cannot be stored: " + folder->errorString().toStdString());
            }
            QBuffer encoded;
            encoded.setData(png);
            image.save(&encoded, "PNG");
            std::filesystem::path path = pathOf(folder->filePath(QString("Pasted %1.png").arg(number)));
            writeFile(path, encoded.data().toStdString());
            return path;
        },
        [this](const std::filesystem::path& path) { at_.document->input().open({path}, {}); },
        [this](const QString& message) { at_.errors->say(message); });
}

void FileCommands::openRaw(const std::filesystem::path& path) const {
    (new RawDialog(*at_.document, path, at_.window))->open();
}

void FileCommands::onLoaded() {
    at_.errors->say({});
    const Input& input = *at_.document->input().current();
    if (const std::filesystem::path asked = std::exchange(asked_, {}); !asked.empty() && !input.isSample()) {
        addToRecent(asked);
    }
    const QString name = input.isSample() ? QString() : pathText(input.file.path.filename()) + " – ";
    // Doubled, Qt's mark for unsaved changes is plain text.
    at_.window->setWindowTitle(QString(name).replace("[*]", "[*][*]") + "Tensorloupe");
}

void FileCommands::onFailed(const QString& message, const FileRef& file) {
    if (!std::exchange(asked_, {}).empty() && isRawFile(file.path) && message.contains("--raw")) {
        openRaw(file.path);
    } else {
        at_.errors->say(inWindowTerms(message), "Open as Raw…", [this, file] { openRaw(file.path); });
    }
}

}  // namespace tl::ui
