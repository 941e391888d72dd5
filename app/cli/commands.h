#pragma once

#include "app/cli/options.h"

namespace tl {

enum class ExitCode { Done = 0, Different = 1, UserFault = 2, DeviceFault = 3, Interrupted = 130 };

// Each may throw UserError and DeviceError.
ExitCode windowCommand(const Options& options);
ExitCode devicesCommand(const Options& options);
ExitCode opsCommand(const Options& options);
ExitCode infoCommand(const Options& options);
ExitCode modelInfoCommand(const Options& options);
ExitCode runCommand(const Options& options);
ExitCode compareCommand(const Options& options);
ExitCode compareFolderCommand(const Options& options);
ExitCode statsCommand(const Options& options);
ExitCode exportCommand(const Options& options);
ExitCode explainCommand(const Options& options);
ExitCode benchCommand(const Options& options);
ExitCode buildAheadCommand(const Options& options);
ExitCode selftestCommand(const Options& options);
ExitCode tuneCommand(const Options& options);

}  // namespace tl
