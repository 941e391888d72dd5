#pragma once

#include <functional>
#include <string>

namespace tl {

/// What this process writes to its standard output and error while `work` runs. A long text is cut.
std::string outputDuring(const std::function<void()>& work);

}  // namespace tl
