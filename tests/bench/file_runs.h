// Times runs from file to file, with no window.
#pragma once

#include <string>

namespace tl::test {

/// A batch export, beside only decoding and encoding its files.
void timeBatch(const std::string& device);
/// What the counting of clipped values adds to a run.
void timeCounting(const std::string& device);

}  // namespace tl::test
