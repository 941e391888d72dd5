// The process in which the user's own kernels run. Only the program itself starts it.
#include <cstdlib>
#include <exception>

#include "app/kernel_host/kernel_server.h"
#include "core/base/number_text.h"

int main(int argc, char** argv) {
    try {
        if (argc == 2) {
            tl::opencl::serveKernels(tl::numberFrom<int>(argv[1]).value());
        }
    } catch (const std::exception&) {
        // The parent is gone, or reports that this process is. A driver may hang in its exit handlers.
        std::_Exit(EXIT_FAILURE);
    }
    return EXIT_FAILURE;
}
