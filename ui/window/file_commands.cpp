#include "ui/window/file_commands.h"

#include <QBuffer>
#include <QMainWindow>
#include <QMenu>
#include <QMimeData>
#include <QTemporaryDir>
#include <QUrl>

#include "core/base/errors.h"
#include "core/io/files.h"
#include "core/io/onnx/model_file.h"
#include "core/io/onnx/sample_model.h"
#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/files/file_dialogs.h"
#include "ui/files/layout_dialog.h"
#include "ui/files/raw_dialog.h"
#include "ui/kernels/kernel_opening.h"
#include "ui/widgets/notice.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/window/launch.h"
#include "ui/window/pipeline_commands.h"
#include "ui/window/recent_files.h"

namespace tl::ui {
namespace {

bool isPipeline(const FileRef& file) {
    return pathText(file.path.extension()).toLower() == ".json";
}

QString inputFilter() {
    return "Images, tensors, models, kernels and pipelines (" + tensorFilePatterns() + "*.onnx *.cl *.json)";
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

}  // namespace

FileCommands::FileCommands(const Workspace& workspace, PipelineCommands& pipelines)
    : QObject(workspace.window), at_(workspace), pipelines_(&pipelines) {
    const InputFile& input = at_.document->input();
    connect(&input, &InputFile::changed, this, &FileCommands::onLoaded);
    connect(&input, &InputFile::failed, this, &FileCommands::onFailed);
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
    openAction->setToolTip("Open images, tensors, a model or a pipeline (Ctrl+O)");
    menu.addAction("Open &Folder…", this, [this] {
        askForFolder(at_.window, "Open Folder",
                     [this](const std::filesystem::path& path) { open({{path}}); });
    });
    menu.addAction("Open Ra&w…", this, [this] {
        askForFile(at_.window, "Open Raw", {}, [this](const std::filesystem::path& path) { openRaw(path); });
    });
    QMenu* recent = menu.addMenu("Open &Recent");
    connect(recent, &QMenu::aboutToShow, this, [this, recent] {
        fillRecentMenu(*recent, [this](const std::filesystem::path& path) { open({{path}}); });
    });
    menu.addSeparator();
    menu.addAction("&Next File", QKeySequence("PgDown"), this, [&input] { input.step(1); });
    menu.addAction("Pre&vious File", QKeySequence("PgUp"), this, [&input] { input.step(-1); });
    menu.addAction("Re&load", QKeySequence("F5"), &input, &InputFile::reload);
    menu.addSeparator();
    pipelines_->fillFileMenu(menu);
    return openAction;
}

void FileCommands::fillExamplesMenu(QMenu& menu) {
    pipelines_->fillExamplesMenu(menu);
    menu.addSeparator();
    menu.addAction("Open the Built-in Sample", this, [this] { open({{kSampleName}}); });
}

void FileCommands::start(const LaunchRequest& request) {
    pipelines_->start(request);
    if (std::ranges::all_of(request.files, [](const FileRef& file) {
            return isPipeline(file) || isModelFile(file.path) || isKernelFile(file.path);
        })) {
        open({{kSampleName}});
    }
    open(request.files);
}

void FileCommands::open(const std::vector<FileRef>& files) {
    std::vector<FileRef> inputs = files;
    std::erase_if(inputs, isPipeline);
    if (const auto pipeline = std::ranges::find_if(files, isPipeline); pipeline != files.end()) {
        // The inputs wait for it, since it may say how they are read.
        pipelines_->open(pipeline->path, [this, inputs] { open(inputs); });
    } else if (const auto model = std::ranges::find_if(inputs, isModelFile, &FileRef::path);
               model != inputs.end()) {
        at_.document->addModel(model->path == kSampleModelName ? model->path
                                                               : std::filesystem::absolute(model->path));
        inputs.erase(model);
        open(inputs);
    } else if (const auto kernel = std::ranges::find_if(inputs, isKernelFile, &FileRef::path);
               kernel != inputs.end()) {
        const std::filesystem::path path = kernel->path;
        inputs.erase(kernel);
        open(inputs);
        addKernelStep(*at_.document, *at_.side, path);
    } else if (!inputs.empty()) {
        asked_ = inputs.front().path;
        at_.document->open(inputs);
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
        at_.announce("The clipboard holds no picture and no file.");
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
    at_.window->setWindowTitle(QString(name).replace("[*]", "[*][*]") + "Tensorloupe[*]");
    // A file that only changed on disk has been asked about already.
    const bool isAmbiguous = input.source.tensor.desc().isLayoutAmbiguous;
    if (std::exchange(questioned_, isAmbiguous ? input.file : FileRef()) != input.file && isAmbiguous) {
        (new LayoutDialog(*at_.document, at_.window))->open();
    }
}

void FileCommands::onFailed(const QString& message, const FileRef& file, ErrorKind kind) {
    if (!std::exchange(asked_, {}).empty() && kind == ErrorKind::NeedsRawOptions) {
        openRaw(file.path);
    } else {
        at_.errors->say(inWindowTerms(message), "Open as Raw…", [this, file] { openRaw(file.path); });
    }
}

}  // namespace tl::ui
