#pragma once

#include <stop_token>

#include "core/codegen/host_program.h"

namespace tl {

class Engine;
struct Chain;

/// A program that runs the chain as this device does. It runs once, to learn which schedules work there.
/// Throws UserError, DeviceError and Cancelled.
FileSet openClFolderOf(Engine& engine, const Tensor& input, const Chain& nested, const std::stop_token& stop);

}  // namespace tl
