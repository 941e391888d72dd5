#include "app/cli/interruption.h"

#include <csignal>
#include <cstdlib>
#include <thread>
#include <tuple>

#include "app/cli/commands.h"
#include "app/cli/console.h"

namespace tl {
namespace {

pthread_t& waiter() {
    static pthread_t thread;
    return thread;
}

}  // namespace

Interruption::Interruption() {
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &watched, nullptr);
    std::thread thread([watched, source = source_] {
        int received = 0;
        sigwait(&watched, &received);
        source.request_stop();
        // A kernel or a build cannot be cancelled, so the program leaves them behind. Files appear only when
        // whole.
        constexpr timespec kGrace{.tv_nsec = 700'000'000};
        sigtimedwait(&watched, nullptr, &kGrace);
        say("error: interrupted");
        std::_Exit(static_cast<int>(ExitCode::Interrupted));
    });
    waiter() = thread.native_handle();
    thread.detach();
    // Libraries such as OpenBLAS start threads before `main`, and those may get the signal.
    for (const int number : {SIGINT, SIGTERM}) {
        std::ignore = std::signal(number, [](int received) { pthread_kill(waiter(), received); });
    }
}

}  // namespace tl
