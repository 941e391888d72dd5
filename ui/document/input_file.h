#pragma once

#include <functional>

#include "core/base/errors.h"
#include "ui/document/file_watch.h"
#include "ui/document/snapshot.h"

namespace tl::ui {

/// The open input: loads it off the GUI thread, and again when it changes on disk. The newest request wins,
/// and a failed one leaves the previous input open.
class InputFile : public QObject {
    Q_OBJECT

public:
    explicit InputFile(LoadPurpose purpose = LoadPurpose::Computing);

    /// A folder opens its first file. Without `neighbours`, they are the other files of the folder.
    void open(const FileRef& file, const InputOptions& options, const std::vector<FileRef>& neighbours = {});
    /// Opens the file `offset` places on, with the same options, starting over at either end.
    void step(int offset);
    void reload();

    /// Null until the first has loaded.
    const std::shared_ptr<const Input>& current() const { return current_; }
    bool isLoading() const { return isLoading_; }
    /// Where the current file is among its neighbours, or -1.
    int place() const;

signals:
    void loadingChanged();
    void changed();
    void failed(const QString& message, const tl::FileRef& file, tl::ErrorKind kind);
    /// The file changed on disk and cannot be read yet, so the earlier contents stay.
    void unreadable(const QString& message);

private:
    enum class Cause { Request, ChangeOnDisk };

    void load(const FileRef& file, const InputOptions& options, const std::vector<FileRef>& neighbours,
              Cause cause);
    /// Starts the load that waits, and says whether the one that ended is still wanted.
    bool endLoad(std::uint64_t generation);
    void setLoading(bool isLoading);

    LoadPurpose purpose_;
    std::shared_ptr<const Input> current_;
    /// The last file asked for, so that stepping gets past one that is slow or broken.
    FileRef requested_;
    std::uint64_t generation_ = 0;
    int loadsRunning_ = 0;
    std::function<void()> waitingLoad_;
    bool isLoading_ = false;
    bool missedChange_ = false;
    FileWatch watch_;
};

}  // namespace tl::ui
