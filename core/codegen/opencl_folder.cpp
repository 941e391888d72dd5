#include "core/codegen/opencl_folder.h"

#include <fmt/core.h>

#include "core/devices/common/job.h"
#include "core/engine/engine.h"
#include "core/engine/tiling.h"
#include "core/ops/expansion.h"
#include "core/pipeline/flat_chain.h"

namespace tl {
namespace {

/// Runs the stage, and adds what ran.
SharedDeviceTensor addStage(HostProgram& program, Device& device, const Stage& stage,
                            const DeviceInputs& inputs, const std::stop_token& stop) {
    const Job job = Job::whole(stage);
    const Execution done = device.run(job, inputs, stop);
    if (is<Reinterpretation>(*stage.computation)) {
        program.addView(stage);
    } else if (const auto* own = as<UsersKernel>(*stage.computation)) {
        program.addUsersKernel(stage, device.describe(own->program(), stop));
    } else if (const DevicePlan plan = device.planOf(job, done.schedule); !plan.launches.empty()) {
        program.addPlan(stage, plan, done.schedule);
    } else {
        throw UserError(fmt::format("{} cannot be exported as OpenCL: {}", stage.label(), done.fallback));
    }
    return done.output;
}

}  // namespace

FileSet openClFolderOf(Engine& engine, const Tensor& input, const Chain& nested,
                       const std::stop_token& stop) {
    Device& device = engine.device();
    if (!device.info().isOpenCl()) {
        throw UserError(fmt::format("{} runs no kernels; choose an OpenCL device", device.info().name));
    }
    const FlatChain flat = FlatChain::of(nested);
    const Chain& chain = flat.chain;
    const int last = chain.producerOf(flat.wanted.front());
    const std::vector<Stage> stages = stagesOf(chain, fusionFor(device.info()), false, flat.wanted);
    if (!fitsWhole(stages, {last}, memoryLimitsOf(device.info()))) {
        throw UserError(
            "the chain fits this device only in tiles, and an export runs it whole; use a smaller input");
    }
    HostProgram program(device);
    std::map<int, SharedDeviceTensor> nodes{{0, device.upload(input).tensor}};
    const auto fetch = [&](int node) {
        if (!nodes.contains(node)) {
            program.addLoad(chain.steps[node - 1]);
            nodes.emplace(node, device.upload(*chain.steps[node - 1].loadedTensor()).tensor);
        }
        return nodes.at(node);
    };
    for (auto stage = stages.begin(); stage != stages.end(); ++stage) {
        DeviceInputs inputs;
        std::ranges::transform(stage->inputs, std::back_inserter(inputs), fetch);
        nodes.emplace(stage->output(), addStage(program, device, *stage, inputs, stop));
        for (const int node : stage->inputs) {
            const auto reads = [node](const Stage& later) {
                return std::ranges::count(later.inputs, node) > 0;
            };
            if (std::none_of(stage + 1, stages.end(), reads) && nodes.erase(node) > 0) {
                program.release(node);
            }
        }
    }
    fetch(last);
    return std::move(program).finish(input.desc(), last, nested.output());
}

}  // namespace tl
