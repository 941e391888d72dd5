#pragma once

#include <stop_token>

namespace tl {

/// Turns Ctrl-C and SIGTERM into a stop request; a second one ends the program at once.
/// Make it before any other thread starts, so that they all inherit its signal mask.
class Interruption {
public:
    Interruption();

    std::stop_token token() const { return source_.get_token(); }

private:
    std::stop_source source_;
};

}  // namespace tl
