#pragma once

#include <QObject>
#include <filesystem>
#include <map>

#include "ui/document/background.h"

class QTextDocument;

namespace tl::ui {

class CodeEditor;

/// The files that the editor has shown. Each keeps its unsaved edits until it is saved, whatever is selected.
class OpenSources : public QObject {
public:
    OpenSources(CodeEditor& editor, OnError report);

    /// Reads the file in the background. What has changed on disk replaces the text, unless that has edits.
    QTextDocument* open(const std::filesystem::path& path);
    /// Calls `then` once all are written.
    void saveAll(const Task& then);
    QStringList unsavedNames() const;
    void discardEdits();

private:
    struct Source {
        QTextDocument* document = nullptr;
        /// As it was last read or written.
        QString onDisk;
    };

    void take(Source& source, const std::filesystem::path& path, const QString& text) const;

    CodeEditor* editor_;
    OnError report_;
    std::map<std::filesystem::path, Source> sources_;
};

}  // namespace tl::ui
