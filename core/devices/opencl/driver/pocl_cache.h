// PoCL offers no device where its cache folder cannot be written, fails where it is full, and aborts on an
// empty file there, which a crash or a full disk leaves behind.
#pragma once

#include <string_view>

namespace tl::opencl {

/// Gives PoCL a temporary folder where its own has no room. It sets a variable of the environment, so call it
/// before any thread starts.
void makeRoomForPoclCache();

// These two remove empty files, and PoCL builds what is missing again. The cache grows without limit, and
// looking through all of it would slow every start.

/// Before a build from source, whose folder is not known. It looks through the whole cache, once in a
/// process.
void mendPoclCache();
/// Before a binary is loaded. It looks only in the folder that the binary names.
void mendPoclCacheFor(std::string_view binary);

}  // namespace tl::opencl
