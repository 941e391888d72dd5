#pragma once

#include <fstream>

#include <gmock/gmock.h>

#include "core/base/errors.h"
#include "core/io/files.h"
#include "core/io/load.h"
#include "core/io/save.h"
#include "tests/support/environment.h"
#include "tests/support/notes.h"
#include "tests/support/tensors.h"

namespace tl::test {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// A file that make_fixtures.py wrote.
inline std::filesystem::path fixture(std::string_view name) {
    return std::filesystem::path(TL_FIXTURE_DIR) / name;
}

/// Takes "FILE" or "FILE#name".
inline LoadedTensor loadFixture(std::string_view name, const InputOptions& options = {}) {
    return loadTensor(FileRef::parse(name, TL_FIXTURE_DIR), options);
}

inline std::string contentsOf(const std::filesystem::path& path) {
    std::string contents(std::filesystem::file_size(path), '\0');
    std::ifstream(path, std::ios::binary).read(contents.data(), std::ssize(contents));
    return contents;
}

/// The message of the UserError that `work` throws.
inline std::string refusalOf(const std::function<void()>& work) {
    try {
        work();
    } catch (const UserError& error) {
        return error.what();
    }
    return "nothing was refused";
}

inline std::string refusalToLoad(const std::filesystem::path& path, const InputOptions& options = {}) {
    return refusalOf([&] { loadTensor(FileRef::parse(path.string()), options); });
}

inline std::vector<double> countTo(std::int64_t end) {
    std::vector<double> values(end);
    for (std::int64_t i = 0; i < end; ++i) {
        values[i] = static_cast<double>(i);
    }
    return values;
}

/// What a file must load as. `note` is part of one of its notes.
struct Expected {
    std::string file;
    std::string desc;
    std::vector<double> values;
    std::string note;
};

inline void expectFixtures(const std::vector<Expected>& cases) {
    for (const Expected& expected : cases) {
        SCOPED_TRACE(expected.file);
        const LoadedTensor loaded = loadFixture(expected.file);
        EXPECT_EQ(loaded.tensor.desc().text(), expected.desc);
        EXPECT_EQ(loaded.tensor.values(), expected.values);
        if (!expected.note.empty()) {
            EXPECT_THAT(linesOf(loaded.notes), Contains(HasSubstr(expected.note)));
        }
    }
}

inline std::vector<std::string> entriesOf(const std::filesystem::path& path) {
    std::vector<std::string> lines;
    for (const FileEntry& entry : listEntries(path)) {
        lines.push_back(entry.name + " " + formatShape(entry.shape) + " " + entry.typeName);
    }
    return lines;
}

}  // namespace tl::test
