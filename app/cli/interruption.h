#pragma once

#include <stop_token>

namespace tl {

/// Turns Ctrl-C and SIGTERM into a stop request. The program ends 0.7 s later, or at a second signal.
/// Make it before starting any thread: they inherit its signal mask, and so are never interrupted.
class Interruption {
public:
    Interruption();

    std::stop_token token() const { return source_.get_token(); }

private:
    std::stop_source source_;
};

}  // namespace tl
