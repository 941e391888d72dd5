#pragma once

#include <functional>
#include <stop_token>

#include "core/devices/common/device_info.h"
#include "core/ops/range_fault.h"
#include "core/tensor/summary.h"

namespace tl {

class Computation;
struct DevicePlan;
struct DriverProgram;
struct Job;
struct Launch;
struct KernelProgram;
struct KernelSignature;
struct Schedule;
struct Stage;
struct View;

/// A tensor in a device's memory. Only that device can read it; any thread may drop it, at any time.
class DeviceTensor {
public:
    explicit DeviceTensor(TensorDesc desc) : desc_(std::move(desc)) {}
    DeviceTensor(const DeviceTensor&) = delete;
    DeviceTensor& operator=(const DeviceTensor&) = delete;
    virtual ~DeviceTensor() = default;

    const TensorDesc& desc() const { return desc_; }

private:
    TensorDesc desc_;
};

using SharedDeviceTensor = std::shared_ptr<const DeviceTensor>;

/// The buffers of a job's input tiles.
using DeviceInputs = std::vector<SharedDeviceTensor>;

struct Upload {
    SharedDeviceTensor tensor;
    double ms = 0;
};

struct Download {
    Tensor tensor;
    double ms = 0;
};

/// The schedule of a step whose result is its input's memory.
inline constexpr std::string_view kSharesMemory = "no copy";

struct Execution {
    SharedDeviceTensor output;
    /// From the device's own events where it has them.
    double kernelMs = 0;
    double compileMs = 0;
    std::string schedule;
    /// Set where the step did not run on this device or with its usual schedule, and says how it did.
    std::string fallback;
    /// A likely mistake that showed while it ran.
    std::string warning;
    /// For each step of the stage, where the job counts them.
    std::vector<FaultCounts> faults;
    /// What the step found in the values, such as a threshold.
    std::string finding;
    /// What a user's kernel wrote with printf.
    std::string printed;
};

/// A job that the device may still be working on.
struct StartedJob {
    /// Later jobs may take it as their input at once. Nothing else may read it before `finish` returns.
    SharedDeviceTensor output;
    /// Waits for the job, and tells all but its output. Call it once; dropping it uncalled also waits.
    std::function<Execution()> finish;
};

/// Used by one thread at a time. Calls other than `start` return when the work is done. All throw
/// DeviceError.
class Device {
public:
    explicit Device(DeviceInfo info) : info_(std::move(info)) {}
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    const DeviceInfo& info() const { return info_; }

    virtual Upload upload(const Tensor& tensor) = 0;
    /// A tensor for jobs to have as their destination. It is null where the device's jobs cannot have one.
    virtual SharedDeviceTensor allocate(const TensorDesc& /*desc*/) { return nullptr; }
    /// Those that a job may name, best first. Empty where the device has only one way.
    virtual std::vector<Schedule> schedules(const Computation& computation) const = 0;
    /// Those and their variations, each once.
    virtual std::vector<Schedule> candidates(const Computation& computation) const;
    /// Those, and then the plainer ones that a job falls back on where one does not build, fit or launch.
    virtual std::vector<Schedule> fallbacks(const Computation& computation) const;
    /// From now on, and in later runs with this driver, that operation passes over `schedule`. Throws
    /// UserError.
    virtual void reject(const Stage& /*stage*/, const Schedule& /*schedule*/) {}
    /// From now on, and in later runs, stages of this kind and about this size use `schedule`. Throws
    /// UserError.
    virtual void prefer(const Stage& /*stage*/, const Schedule& /*schedule*/) {}
    /// The launches of a job under the schedule of that name, or the usual one for no name. None where it
    /// runs no kernel.
    virtual DevicePlan planOf(const Job& job, std::string_view schedule) const;
    virtual DriverProgram programOf(const Launch& launch) const;
    /// PoCL compiles a program a second time to give its binary. After this call, a CPU keeps new programs
    /// for later runs only in `saveNextProgram`, so that nobody waits for it.
    virtual void postponeSaving() {}
    /// Returns false where none was left.
    virtual bool saveNextProgram() { return false; }
    /// Builds a user's kernel, and says what it takes. May throw Cancelled.
    virtual KernelSignature describe(const KernelProgram& program, const std::stop_token& stop);
    /// May throw Cancelled once a stop is requested.
    virtual Execution run(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) = 0;
    /// The same, but it may return as soon as the job is queued. Jobs run in the order that they start.
    virtual StartedJob start(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop);
    virtual Download read(const DeviceTensor& tensor, const Region& region) = 0;
    Tensor valuesOf(const DeviceTensor& tensor) { return read(tensor, tensor.desc().whole()).tensor; }

    std::vector<Tensor> valuesOf(const DeviceInputs& tensors);
    virtual Tensor render(const DeviceTensor& tensor, const View& view) = 0;
    /// Of a float tensor.
    virtual Extent extentOf(const DeviceTensor& tensor) = 0;
    virtual Summary summarize(const DeviceTensor& tensor, const Region& region) = 0;
    virtual Histogram histogram(const DeviceTensor& tensor, const Region& region, const Interval& range) = 0;

    /// Bytes read plus bytes written by a large copy, in GB/s.
    virtual double measureCopyRate() = 0;

private:
    DeviceInfo info_;
};

}  // namespace tl
