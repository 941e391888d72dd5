#include "app/interruption.h"

#include <csignal>
#include <cstdlib>
#include <thread>

#include "app/commands.h"

namespace tl {

Interruption::Interruption() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread([signals, source = source_] {
        int received = 0;
        sigwait(&signals, &received);
        source.request_stop();
        sigwait(&signals, &received);
        std::_Exit(static_cast<int>(ExitCode::Interrupted));
    }).detach();
}

}  // namespace tl
