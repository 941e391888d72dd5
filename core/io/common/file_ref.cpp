#include "core/io/common/file_ref.h"

namespace tl {

FileRef FileRef::parse(std::string_view text, const std::filesystem::path& base) {
    const auto splitAt = [&](std::size_t mark) {
        return FileRef{base / text.substr(0, mark), std::string(text.substr(mark + 1))};
    };
    std::error_code ignored;
    if (std::filesystem::exists(base / text, ignored)) {
        return {base / text, {}};
    }
    // Folders, files and entries may all hold a '#', so the longest name of a real file decides.
    const std::size_t last = text.rfind('#');
    for (std::size_t mark = last; mark != std::string_view::npos && mark > 0;
         mark = text.rfind('#', mark - 1)) {
        if (std::filesystem::is_regular_file(splitAt(mark).path, ignored)) {
            return splitAt(mark);
        }
    }
    const bool namesEntry = last != std::string_view::npos && splitAt(last).path.has_extension();
    return namesEntry ? splitAt(last) : FileRef{base / text, {}};
}

std::string FileRef::text() const {
    return entry.empty() ? path.string() : path.string() + '#' + entry;
}

}  // namespace tl
