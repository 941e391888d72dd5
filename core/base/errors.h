#pragma once

#include <stdexcept>

namespace tl {

/// A bad file, parameter or request. The message names the cause and, where it can, the remedy.
class UserError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A device failed to build, allocate or run something that was valid.
class DeviceError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Work was abandoned on request.
class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("cancelled") {}
};

}  // namespace tl
