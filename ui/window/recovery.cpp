#include "ui/window/recovery.h"

#include <QDir>
#include <QSettings>
#include <QUuid>

#include "core/base/errors.h"
#include "core/pipeline/files/pipeline_file.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

QDir folder() {
    return QFileInfo(QSettings().fileName()).dir().filePath("unsaved");
}

QString lockFor(const QString& path) {
    // QSettings has a lock of its own, under the name with ".lock".
    return path + ".owner";
}

/// Only a lock whose process is gone is stale, however old.
bool take(QLockFile& lock) {
    lock.setStaleLockTime(0);
    return lock.tryLock();
}

void store(const UnsavedChain& chain, const QString& path) try {
    const std::string pipeline = formatPipeline(chain.pipeline, "/");
    QSettings file(path, QSettings::IniFormat);
    file.setValue("pipeline", textOf(pipeline));
    file.setValue("path", pathText(chain.input.path));
    file.setValue("entry", textOf(chain.input.entry));
} catch (const UserError& error) {
    qWarning("The chain is not kept against a crash: %s", error.what());
}

}  // namespace

Recovery::Recovery()
    : path_(folder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".ini")), lock_(lockFor(path_)) {
    writer_.setMaxThreadCount(1);
    delay_.setSingleShot(true);
    delay_.setInterval(300);
    delay_.callOnTimeout([this] { write(); });
}

Recovery::~Recovery() {
    writer_.waitForDone();
    QFile::remove(path_);
}

void Recovery::keep(std::optional<UnsavedChain> chain) {
    if ((chain || chain_) && !delay_.isActive()) {
        delay_.start();
    }
    chain_ = std::move(chain);
}

void Recovery::flush() {
    write();
    writer_.waitForDone();
}

void Recovery::write() {
    writer_.start([this, chain = chain_] {
        if (!chain) {
            QFile::remove(path_);
        } else if (lock_.isLocked() || (QFileInfo(path_).dir().mkpath(".") && take(lock_))) {
            store(*chain, path_);
        }
    });
}

std::optional<LeftChain> Recovery::claimLeftChain() {
    for (const QFileInfo& entry : folder().entryInfoList({"*.ini"}, QDir::Files, QDir::Time)) {
        claimedPath_ = entry.filePath();
        if (take(claim_.emplace(lockFor(claimedPath_)))) {
            const QSettings file(claimedPath_, QSettings::IniFormat);
            return LeftChain{
                file.value("pipeline").toString(),
                {pathOf(file.value("path").toString()), file.value("entry").toString().toStdString()}};
        }
    }
    claimedPath_.clear();
    return std::nullopt;
}

void Recovery::dropLeftChain() {
    QFile::remove(claimedPath_);
    claim_.reset();
}

}  // namespace tl::ui
