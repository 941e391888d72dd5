#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tl {

enum class NoteKind : std::uint8_t {
    /// Loading converted or assumed something.
    Input,
    /// The shape alone had to tell which axis is which.
    Layout,
    /// A step's parameters look like a mistake.
    Settings,
    /// A step clipped or overflowed values, or got some that do not suit it.
    Range,
    /// A step ran on another device than the chosen one, or with a plainer schedule than its usual one.
    Fallback,
    /// Saving converted something, or the file needs an option to be read back.
    Output,
};

/// Something that the user must be told about work that succeeded.
struct Note {
    NoteKind kind = NoteKind::Input;
    std::string text;
    /// The step that it is about, counted from 1, and that step's operation. 0 for a note on a file.
    int step = 0;
    std::string_view operation;

    /// The text, after "step 2 (normalize): " where it is about a step. Every client shows this.
    std::string line() const;

    bool operator==(const Note&) const = default;
};

}  // namespace tl
