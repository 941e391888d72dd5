#include "app/kernel_host/captured_output.h"

#include <cstdio>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace tl {
namespace {

constexpr off_t kMostPrinted = 256 << 10;

/// Sends both streams to a file in memory that cannot grow, so that a kernel's endless printing costs
/// nothing.
class Redirection {
public:
    Redirection() {
        if (ftruncate(file_, kMostPrinted) == 0) {
            fcntl(file_, F_ADD_SEALS, F_SEAL_GROW);
            dup2(file_, STDOUT_FILENO);
            dup2(file_, STDERR_FILENO);
        }
    }
    Redirection(const Redirection&) = delete;
    Redirection& operator=(const Redirection&) = delete;
    ~Redirection() {
        dup2(terminal_, STDOUT_FILENO);
        dup2(terminal_, STDERR_FILENO);
        close(terminal_);
        close(file_);
    }

    std::string text() const {
        std::fflush(stdout);
        std::string written(std::max<off_t>(0, lseek(file_, 0, SEEK_CUR)), '\0');
        written.resize(std::max<ssize_t>(0, pread(file_, written.data(), written.size(), 0)));
        return written + (std::ssize(written) > kMostPrinted - 4096 ? "\n(the rest is cut)\n" : "");
    }

private:
    int file_ = memfd_create("printf", MFD_ALLOW_SEALING);
    int terminal_ = dup(STDERR_FILENO);
};

}  // namespace

std::string outputDuring(const std::function<void()>& work) {
    const Redirection redirection;
    work();
    return redirection.text();
}

}  // namespace tl
