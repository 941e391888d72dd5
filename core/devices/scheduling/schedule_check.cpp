#include "core/devices/scheduling/schedule_check.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/devices/common/device.h"
#include "core/devices/common/job.h"
#include "core/devices/common/stop.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

/// The same job on a few rows of a few images, where it can be split.
Job smallPartOf(const Job& job) {
    constexpr std::int64_t kSmall = 1 << 18;
    const Computation& computation = *job.stage.computation;
    Region region = job.output.region;
    if (computation.splitting() != Splitting::None && region.size.product() > kSmall) {
        region.size.n = std::min<std::int64_t>(region.size.n, 9);
        region.size.h = std::min<std::int64_t>(region.size.h, 12);
    }
    Job small = Job::of(job.stage, region);
    small.schedule = job.schedule;
    small.countsFaults = job.countsFaults;
    small.poisonsOutput = true;
    return small;
}

Tensor noiseFor(const TensorDesc& desc, std::minstd_rand& random) {
    // A step such as reduce reads much for a few rows, so the noise repeats after a prime count.
    constexpr std::int64_t kPeriod = 65521;
    const Interval range = nominalRange(desc.dtype);
    Bytes bytes(desc.byteCount());
    for (std::int64_t i = 0; i < std::min(kPeriod, desc.elementCount()); ++i) {
        storeElement(desc.dtype, bytes.data(), i,
                     std::uniform_real_distribution(range.low, range.high)(random));
    }
    const std::int64_t period = kPeriod * sizeOf(desc.dtype);
    for (std::int64_t at = period; at < desc.byteCount(); at += period) {
        std::copy_n(bytes.data(), std::min(period, desc.byteCount() - at), bytes.data() + at);
    }
    return {desc, std::move(bytes)};
}

bool isNearReference(double actual, const Computation& computation, const TileReader& in, const Dims& at) {
    const DType type = computation.output().dtype;
    const double truth = computation.reference(in, at);
    const double expected = roundTo(type, truth);
    if (actual == expected || (std::isnan(actual) && std::isnan(expected))) {
        return true;
    }
    if (!computation.relativeError()) {
        return false;
    }
    const double lastPlace = isFloat(type) ? 0x1p-9 * std::abs(truth) + 0x1p-23 : 1;
    const double reach =
        lastPlace + 4 * (*computation.relativeError() * std::abs(truth) + computation.absoluteError(in, at));
    return !std::isfinite(reach) ||
           (actual >= roundTo(type, truth - reach) && actual <= roundTo(type, truth + reach));
}

}  // namespace

bool passesCheck(Device& device, const Job& job, const std::stop_token& stop) {
    const Job small = smallPartOf(job);
    const Computation& computation = *job.stage.computation;
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the answer is kept, so it must be repeatable.
    std::minstd_rand random(1);
    std::vector<Tensor> inputs;
    DeviceInputs uploaded;
    for (const Tile& tile : small.inputs) {
        uploaded.push_back(device.upload(inputs.emplace_back(noiseFor(tile.desc(), random))).tensor);
    }
    const Tensor output = device.valuesOf(*device.run(small, uploaded, stop).output);

    // Where the reference is slow, it gets elements that lie a step apart which no axis's length divides.
    constexpr double kAffordableFlops = 2e7;
    const std::int64_t count = output.desc().elementCount();
    const double flopsEach =
        16 + computation.flops() / static_cast<double>(computation.output().elementCount());
    auto step =
        static_cast<std::int64_t>(std::ceil(static_cast<double>(count) * flopsEach / kAffordableFlops));
    while (std::gcd(step, count) > 1) {
        ++step;
    }
    const TileReader in(inputs, small.inputs);
    for (std::int64_t i = 0; i < count; i += step) {
        throwIfStopped(stop);
        const Dims place = output.desc().positionOf(i);
        if (!isNearReference(output.at(place), computation, in, small.output.region.origin + place)) {
            return false;
        }
    }
    return true;
}

}  // namespace tl
