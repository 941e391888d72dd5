#include "ui/kernels/open_sources.h"

#include <QScrollBar>
#include <QTextDocument>

#include "core/io/files.h"
#include "ui/kernels/code_editor.h"
#include "ui/widgets/text.h"

namespace tl::ui {

OpenSources::OpenSources(CodeEditor& editor, OnError report)
    : QObject(&editor), editor_(&editor), report_(std::move(report)) {}

QTextDocument* OpenSources::open(const std::filesystem::path& path) {
    Source& source = sources_[path];
    if (source.document == nullptr) {
        source.document = editor_->makeDocument();
    }
    inBackground(
        Mailbox(this), [path] { return textOf(readText(path, 16 << 20)); },
        [this, &source, path](const QString& text) { take(source, path, text); }, report_);
    return source.document;
}

void OpenSources::take(Source& source, const std::filesystem::path& path, const QString& text) const {
    if (std::exchange(source.onDisk, text) == text) {
        return;
    }
    if (source.document->isModified()) {
        report_(pathText(path.filename()) +
                " has changed on disk. Your edits are kept here, and saving them replaces that.");
        return;
    }
    const int scrolled = editor_->verticalScrollBar()->value();
    const int position = editor_->textCursor().position();
    source.document->setPlainText(text);
    source.document->setModified(false);
    if (editor_->document() == source.document) {
        QTextCursor cursor(source.document);
        cursor.setPosition(std::min(position, source.document->characterCount() - 1));
        editor_->setTextCursor(cursor);
        editor_->verticalScrollBar()->setValue(scrolled);
    }
}

void OpenSources::saveAll(const Task& then) {
    std::map<std::filesystem::path, QString> texts;
    std::map<std::filesystem::path, int> revisions;
    for (auto& [path, source] : sources_) {
        if (source.document->isModified()) {
            // A file keeps its kind of line end.
            const QString text = source.document->toRawText().replace(
                QChar::ParagraphSeparator, source.onDisk.contains("\r\n") ? "\r\n" : "\n");
            texts[path] = source.onDisk = text;
            revisions[path] = source.document->revision();
        }
    }
    inBackground(
        Mailbox(this),
        [texts, promise = promiseToSave()] {
            for (const auto& [path, text] : texts) {
                writeFile(path, text.toStdString());
            }
            return texts.size();
        },
        [this, revisions, then](std::size_t /*written*/) {
            for (const auto& [path, revision] : revisions) {
                QTextDocument& document = *sources_.at(path).document;
                document.setModified(document.revision() != revision);
            }
            then();
        },
        report_);
}

QStringList OpenSources::unsavedNames() const {
    QStringList names;
    for (const auto& [path, source] : sources_) {
        if (source.document->isModified()) {
            names.append(pathText(path.filename()));
        }
    }
    return names;
}

void OpenSources::discardEdits() {
    for (auto& [path, source] : sources_) {
        source.document->setPlainText(source.onDisk);
        source.document->setModified(false);
    }
}

}  // namespace tl::ui
