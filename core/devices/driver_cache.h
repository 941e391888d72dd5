#pragma once

namespace tl {

/// PoCL offers no device where its cache folder cannot be written, fails where it is full, and aborts on an
/// empty file there. This removes such files, or gives PoCL a temporary folder. It sets a variable of the
/// environment, so call it before any thread starts.
void prepareDriverCache();

}  // namespace tl
