// What the window runs beside itself, and not a command for users.
#include <algorithm>
#include <csignal>

#include <sched.h>
#include <sys/prctl.h>

#include "app/cli/commands.h"
#include "core/devices/device_list.h"
#include "core/engine/interactive/build_ahead.h"
#include "core/io/common/input_options.h"
#include "core/pipeline/step_text.h"

namespace tl {

ExitCode buildAheadCommand(const Options& options) {
    // It ends with the window, and gets only the time that nothing else wants.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const sched_param priority{};
    sched_setscheduler(0, SCHED_IDLE, &priority);

    const RawOptions raw = RawOptions::parse(options.raw);
    TensorDesc picture = TensorDesc::fromShape(raw.dtype, Layout::parse(options.layout), raw.shape);
    picture.alpha = options.hasAlpha ? Alpha::Straight : picture.alpha;
    Engine engine(openDevice(DeviceList::discover().choose(options.device())));
    std::vector<Step> steps;
    std::ranges::transform(options.steps, std::back_inserter(steps), parseStep);
    buildAhead(engine, picture, steps, commonOperations());
    return ExitCode::Done;
}

}  // namespace tl
