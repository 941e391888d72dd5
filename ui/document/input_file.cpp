#include "ui/document/input_file.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/compare/expected_file.h"
#include "core/compare/record_file.h"
#include "ui/document/background.h"

namespace tl::ui {
namespace {

struct Loaded {
    std::shared_ptr<const Input> input;
    FileStamp stamp;
};

std::vector<FileRef> filesIn(const std::filesystem::path& folder) {
    std::vector<FileRef> files;
    for (const std::filesystem::path& path : listFolder(folder)) {
        files.push_back({path});
    }
    return files;
}

std::vector<FileRef> filesBeside(const FileRef& file) {
    try {
        return filesIn(file.path.parent_path());
    } catch (const UserError&) {
        // A file can be readable in a folder that cannot be listed.
        return {};
    }
}

int placeOf(const FileRef& file, const std::vector<FileRef>& files) {
    auto found = std::ranges::find(files, file);
    if (found == files.end()) {
        found = std::ranges::find(files, file.path, &FileRef::path);
    }
    return found == files.end() ? -1 : static_cast<int>(found - files.begin());
}

/// Where the command line would ask for a name, the window opens the first array and lists the others.
LoadedTensor loadOrPickFirst(FileRef& file, const InputOptions& options,
                             const std::vector<FileEntry>& entries, LoadPurpose purpose) {
    const auto load = [&] {
        return purpose == LoadPurpose::Comparing ? loadExpected(file, options) : loadInput(file, options);
    };
    try {
        return load();
    } catch (const UserError&) {
        if (!file.entry.empty() || entries.empty()) {
            throw;
        }
    }
    file.entry = entries.front().name;
    return load();
}

Loaded read(FileRef file, const InputOptions& options, std::vector<FileRef> neighbours, bool loadsWhole,
            LoadPurpose purpose) {
    std::vector<FileEntry> entries;
    FileStamp stamp;
    if (!isSample(file.path)) {
        file.path = std::filesystem::absolute(file.path).lexically_normal();
        if (std::filesystem::is_directory(file.path)) {
            neighbours = filesIn(file.path);
            if (neighbours.empty()) {
                throw UserError(file.path.string() + ": the folder holds no image or tensor files");
            }
            file = neighbours.front();
        } else if (neighbours.empty()) {
            neighbours = filesBeside(file);
        }
        stamp = FileStamp::of(file.path);
        if (!options.raw) {
            entries = listEntries(file.path);
        }
    }
    const LoadedTensor loaded = loadOrPickFirst(file, options, entries, purpose);
    return {std::make_shared<const Input>(Input{file, options, loaded, KeyedTensor(loaded.tensor), entries,
                                                loadsWhole || file.entry.empty(), neighbours,
                                                !isSample(file.path) && neighbours == filesBeside(file),
                                                !entries.empty() && isRecord(file.path)}),
            stamp};
}

}  // namespace

InputFile::InputFile(LoadPurpose purpose)
    : purpose_(purpose), watch_([this] {
          missedChange_ = isLoading_;
          if (!isLoading_) {
              load(current_->file, current_->options, current_->neighbours, Cause::ChangeOnDisk);
          }
      }) {}

void InputFile::open(const FileRef& file, const InputOptions& options,
                     const std::vector<FileRef>& neighbours) {
    requested_ = file;
    load(file, options, neighbours, Cause::Request);
}

void InputFile::step(int offset) {
    if (!current_ || current_->neighbours.empty()) {
        return;
    }
    // A folder is listed again, since files may have come and gone.
    setLoading(true);
    inBackground(
        Mailbox(this),
        [input = current_] { return input->isAmongFolder ? filesBeside(input->file) : input->neighbours; },
        [this, offset](const std::vector<FileRef>& listed) {
            const std::vector<FileRef>& files = listed.empty() ? current_->neighbours : listed;
            const int count = static_cast<int>(files.size());
            const int requested = placeOf(requested_, files);
            const int from = requested >= 0 ? requested : placeOf(current_->file, files);
            open(count > 0 ? files[((from + offset) % count + count) % count] : current_->file,
                 current_->options, files);
        },
        [this](const QString& message) {
            setLoading(false);
            emit failed(message, current_->file, ErrorKind::Other);
        });
}

void InputFile::reload() {
    if (current_) {
        open(current_->file, current_->options);
    }
}

int InputFile::place() const {
    return current_ ? placeOf(current_->file, current_->neighbours) : -1;
}

void InputFile::load(const FileRef& file, const InputOptions& options, const std::vector<FileRef>& neighbours,
                     Cause cause) {
    const std::uint64_t generation = ++generation_;
    setLoading(true);
    // A load cannot be cancelled, so one may be left running beside the newest. Any further one waits its
    // turn.
    if (loadsRunning_ == 2) {
        waitingLoad_ = [=, this] { load(file, options, neighbours, cause); };
        return;
    }
    ++loadsRunning_;
    const bool loadsWhole = current_ && current_->file.path == file.path && current_->loadsWhole;
    inBackground(
        Mailbox(this),
        [=, purpose = purpose_] { return read(file, options, neighbours, loadsWhole, purpose); },
        [this, generation](const Loaded& loaded) {
            if (!endLoad(generation)) {
                return;
            }
            current_ = loaded.input;
            missedChange_ = false;
            watch_.watch(current_->isSample() ? std::vector<FileStamp>() : std::vector{loaded.stamp});
            emit changed();
            setLoading(false);
        },
        [this, generation, file, cause](const Failure& message) {
            if (!endLoad(generation)) {
                return;
            }
            setLoading(false);
            if (cause == Cause::Request) {
                emit failed(message, file, message.kind);
            } else {
                emit unreadable(message);
            }
            if (std::exchange(missedChange_, false) && !isLoading_) {
                load(current_->file, current_->options, current_->neighbours, Cause::ChangeOnDisk);
            }
        });
}

bool InputFile::endLoad(std::uint64_t generation) {
    --loadsRunning_;
    if (const std::function<void()> waiting = std::exchange(waitingLoad_, nullptr)) {
        waiting();
    }
    return generation == generation_;
}

void InputFile::setLoading(bool isLoading) {
    isLoading_ = isLoading;
    emit loadingChanged();
}

}  // namespace tl::ui
