#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "app/cli/commands.h"
#include "app/cli/interruption.h"
#include "core/base/errors.h"
#include "core/devices/common/device_info.h"
#include "ui/window/launch.h"

namespace tl {

ExitCode windowCommand(const Options& options) {
    const Interruption interruption;
    const Pipeline pipeline = options.pipeline();
    const auto isSet = [](const char* variable) {
        const char* value = std::getenv(variable);
        return value != nullptr && *value != '\0';
    };
    // Qt would abort.
    if (std::ranges::none_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, isSet)) {
        throw UserError("there is no display for the window; the commands in `tensorloupe --help` need none");
    }
    LaunchRequest request{.input = pipeline.input,
                          .device = options.device(),
                          .memoryCap = options.limited({}).memoryCap,
                          .against = options.against,
                          .againstInput = options.againstOptions(),
                          .stop = interruption.token()};
    for (const std::string& operand : options.operands) {
        request.files.push_back(FileRef::parse(operand));
    }
    if (options.hasChain() || !options.view.empty()) {
        request.pipeline = pipeline;
    }
    return static_cast<ExitCode>(launchWindow(request, program_invocation_name));
}

}  // namespace tl
