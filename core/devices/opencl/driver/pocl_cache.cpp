#include "core/devices/opencl/driver/pocl_cache.h"

#include <QDir>
#include <QRegularExpression>
#include <QStandardPaths>
#include <QTemporaryDir>
#include <QTemporaryFile>
#include <filesystem>
#include <mutex>

namespace tl::opencl {
namespace {

constexpr const char* kPoclFolderVariable = "POCL_CACHE_DIR";

QString poclFolder() {
    return qEnvironmentVariable(
        kPoclFolderVariable,
        QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/pocl/kcache");
}

bool hasRoom(const QString& folder) {
    constexpr std::uintmax_t kLeastFreeBytes = 16 << 20;
    QTemporaryFile trial(folder + "/trial");
    std::error_code ignored;
    return QDir().mkpath(folder) &&
           std::filesystem::space(folder.toStdString(), ignored).available >= kLeastFreeBytes &&
           trial.open() && trial.write("trial") > 0 && trial.flush();
}

void removeEmptyPrograms(const QString& folder, int leastDepth) {
    std::error_code ignored;
    for (std::filesystem::recursive_directory_iterator entry(folder.toStdString(), ignored), end;
         entry != end; entry.increment(ignored)) {
        const std::string& name = entry->path().native();
        if (entry.depth() >= leastDepth && (name.ends_with(".so") || name.ends_with(".bc")) &&
            entry->file_size(ignored) == 0) {
            std::filesystem::remove(entry->path(), ignored);
        }
    }
}

}  // namespace

void makeRoomForPoclCache() {
    if (hasRoom(poclFolder())) {
        return;
    }
    static const QTemporaryDir temporary;
    if (temporary.isValid()) {
        qputenv(kPoclFolderVariable, temporary.path().toLocal8Bit());
    }
}

void mendPoclCache() {
    static std::once_flag once;
    // The files above the programs' folders are those that another process is still writing.
    std::call_once(once, [] { removeEmptyPrograms(poclFolder(), 2); });
}

void mendPoclCacheFor(std::string_view binary) {
    // The header holds the program's hash, in letters, with a slash after the first two.
    constexpr std::size_t kHeaderBytes = 128;
    static const QRegularExpression hash("[A-P]{2}/[A-P]+");
    if (binary.starts_with("poclbin")) {
        const QString header = QString::fromLatin1(QByteArrayView(binary.substr(0, kHeaderBytes)));
        removeEmptyPrograms(poclFolder() + "/" + hash.match(header).captured(), 0);
    }
}

}  // namespace tl::opencl
