#include "core/devices/driver_cache.h"

#include <QDir>
#include <QStandardPaths>
#include <QTemporaryDir>
#include <QTemporaryFile>
#include <filesystem>

namespace tl {
namespace {

constexpr const char* kPoclFolderVariable = "POCL_CACHE_DIR";

bool hasRoom(const QString& folder) {
    constexpr std::uintmax_t kLeastFreeBytes = 16 << 20;
    QTemporaryFile trial(folder + "/trial");
    std::error_code ignored;
    return QDir().mkpath(folder) &&
           std::filesystem::space(folder.toStdString(), ignored).available >= kLeastFreeBytes &&
           trial.open() && trial.write("trial") > 0 && trial.flush();
}

/// A crash or a full disk leaves these behind. PoCL builds what is missing again.
void removeEmptyPrograms(const std::filesystem::path& folder) {
    std::error_code ignored;
    for (std::filesystem::recursive_directory_iterator entry(folder, ignored), end; entry != end;
         entry.increment(ignored)) {
        // The files at the top are those that another process is still writing.
        const std::string& name = entry->path().native();
        if (entry.depth() > 1 && (name.ends_with(".so") || name.ends_with(".bc")) &&
            entry->file_size(ignored) == 0) {
            std::filesystem::remove(entry->path(), ignored);
        }
    }
}

}  // namespace

void prepareDriverCache() {
    const QString folder = qEnvironmentVariable(
        kPoclFolderVariable,
        QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/pocl/kcache");
    if (hasRoom(folder)) {
        removeEmptyPrograms(folder.toStdString());
        return;
    }
    static const QTemporaryDir temporary;
    if (temporary.isValid()) {
        qputenv(kPoclFolderVariable, temporary.path().toLocal8Bit());
    }
}

}  // namespace tl
