#include "app/cli/interruption.h"

#include <csignal>
#include <cstdlib>
#include <thread>
#include <tuple>

#include "app/cli/commands.h"

namespace tl {
namespace {

pthread_t& waiter() {
    static pthread_t thread;
    return thread;
}

}  // namespace

Interruption::Interruption() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread thread([signals, source = source_] {
        int received = 0;
        sigwait(&signals, &received);
        source.request_stop();
        sigwait(&signals, &received);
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
