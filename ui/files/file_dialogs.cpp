#include "ui/files/file_dialogs.h"

#include <QFileDialog>
#include <QSettings>

#include "core/io/load.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

QFileDialog* makeDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode,
                        const OnPaths& onChosen) {
    auto* dialog = new QFileDialog(parent, title, QSettings().value("folder").toString());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    QObject::connect(dialog, &QFileDialog::filesSelected, parent, [onChosen](const QStringList& names) {
        std::vector<std::filesystem::path> paths;
        std::ranges::transform(names, std::back_inserter(paths), pathOf);
        QSettings().setValue("folder", pathText(paths.front().parent_path()));
        onChosen(paths);
    });
    return dialog;
}

OnPaths first(const OnPath& onChosen) {
    return [onChosen](const std::vector<std::filesystem::path>& paths) { onChosen(paths.front()); };
}

void openFiltered(QFileDialog* dialog, const QString& filter) {
    dialog->setOption(QFileDialog::HideNameFilterDetails);
    dialog->setNameFilter(filter.isEmpty() ? "All files (*)" : filter + ";;All files (*)");
    dialog->open();
}

}  // namespace

QString tensorFilePatterns() {
    QString patterns;
    for (const std::string& extension : readableExtensions()) {
        patterns += "*." + textOf(extension) + " ";
    }
    return patterns;
}

void askForFiles(QWidget* parent, const QString& title, const QString& filter, const OnPaths& onChosen) {
    openFiltered(makeDialog(parent, title, QFileDialog::ExistingFiles, onChosen), filter);
}

void askForFile(QWidget* parent, const QString& title, const QString& filter, const OnPath& onChosen) {
    openFiltered(makeDialog(parent, title, QFileDialog::ExistingFile, first(onChosen)), filter);
}

void askForFolder(QWidget* parent, const QString& title, const OnPath& onChosen) {
    makeDialog(parent, title, QFileDialog::Directory, first(onChosen))->open();
}

void askForNewFile(QWidget* parent, const QString& title, const QString& suggestion, const OnPath& onChosen) {
    QFileDialog* dialog = makeDialog(parent, title, QFileDialog::AnyFile, first(onChosen));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
    dialog->selectFile(suggestion);
    dialog->open();
}

}  // namespace tl::ui
