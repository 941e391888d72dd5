#include "core/ops/filters/long_blur.h"

#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/device_plan.h"

namespace tl {
namespace {

class LongBlur final : public Computation {
public:
    LongBlur(const TensorDesc& input, DType to, BlurSettings settings)
        : Computation(input, input.withType(to)),
          settings_(std::move(settings)),
          taps_(static_cast<int>(settings_.taps.size())),
          headroom_(input.dtype == DType::F32
                        ? headroomFor(std::abs(settings_.gain) + std::abs(settings_.center))
                        : 1) {}

    std::vector<Tile> partialInputTiles(const Region& out) const override {
        return {tileWithBorder(settings_.border, taps_, input(), out)};
    }
    std::int64_t scratchBytes(const Region& in, const Region& out) const override {
        return stripBytes(in.size) + stripBytes(out.size);
    }

    double reference(const TileReader& in, const Dims& at) const override {
        return settings_.gain * blurAt(in, at).value +
               (settings_.center == 0 ? 0 : settings_.center * in(at));
    }

    std::optional<double> relativeError() const override { return sumRoundoff(2 * taps_); }

    double absoluteError(const TileReader& in, const Dims& at) const override {
        Terms terms;
        terms.add(settings_.gain * blurAt(in, at).magnitude);
        Terms center;
        center.add(settings_.center * in(at));
        // The taps differ, so even in a flat part only a few of the errors are alike.
        constexpr double kAlikeAdditions = 256;
        return terms.error(2 * taps_, kAlikeAdditions) + center.error(1) +
               (terms.magnitude() > 0 ? 2 * taps_ * headroom_ * std::abs(settings_.gain) * kSmallestFloat
                                      : 0);
    }

    Interval outputRange(const Interval& input) const override {
        Gain gain;
        gain.add(settings_.gain);
        gain.add(settings_.center);
        const double fill = settings_.border == Border::Constant ? settings_.fill : input.low;
        return gain.of({std::min(input.low, fill), std::max(input.high, fill)});
    }

    double flops() const override { return 4.0 * taps_ * static_cast<double>(output().elementCount()); }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {{"strips", {device.isCpu ? 1 : std::min(64, device.maxGroupSize), 1}, {8, 8}}};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        struct Blur {
            std::int32_t taps;
            std::array<float, 4> headroomFillGainCenter;
        };
        const KernelArgument blur = KernelArgument::value(
            Blur{taps_,
                 {static_cast<float>(headroom_), static_cast<float>(settings_.fill / headroom_),
                  static_cast<float>(settings_.gain), static_cast<float>(settings_.center)}});
        const KernelArgument weights =
            KernelArgument::constants(std::vector<float>(settings_.taps.begin(), settings_.taps.end()));
        // A work-item makes eight lines, also where fewer are left.
        const auto padded = [](std::vector<std::int32_t> table) {
            table.resize(table.size() + 7, table.back());
            return KernelArgument::constants(table);
        };
        ProgramSource source(input(), output());
        source.includeTally(schedule.countsFaults ? 1 : 0).include("filters/long_blur.cl");
        const auto launch = [&](const char* kernel, std::int64_t across, std::int64_t down,
                                std::vector<KernelArgument> arguments) {
            Launch made = rowLaunch(source, kernel, schedule, in, out, std::move(arguments));
            made.items = {across, down, out.region.size.n * input().size.c};
            made.stridesAcross = false;
            return made;
        };
        const std::int64_t strips = divideUp(input().size.w, 8);
        const std::int64_t bands = divideUp(out.region.size.h, 8);
        DevicePlan plan = inSequence(
            {{{launch("blur_strips", strips, in.desc().size.h, {blur})}},
             {{launch("blur_down", bands, strips,
                      {blur, padded(borderRowTable(settings_.border, taps_, in, out)), weights})}},
             {{launch(
                 "blur_across", strips, bands,
                 {blur, padded(borderTable(settings_.border, {0, input().size.w}, taps_, input().size.w)),
                  weights})}}},
            {stripBytes(in.desc().size), stripBytes(out.region.size)});
        plan.launches.back().arguments.push_back(KernelArgument::input());
        return plan;
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const OnnxValue x = in[0].floats();
        const OnnxValue wide = bordered(x, input().size, {taps_, taps_}, settings_.border, settings_.fill);
        const OnnxValue across = correlated(wide, input().size.c, {1, taps_}, settings_.taps);
        const OnnxValue blur = correlated(across, input().size.c, {taps_, 1}, settings_.taps);
        return resultOfPlanes(*this, blur * settings_.gain + x * settings_.center);
    }

private:
    struct Sum {
        double value = 0;
        /// Of the finite terms.
        double magnitude = 0;

        void add(double weight, const Sum& term) {
            value += weight * term.value;
            magnitude += weight * term.magnitude;
        }
    };

    static Sum termOf(double value) { return {value, std::isfinite(value) ? std::abs(value) : 0}; }
    static std::int64_t stripBytes(const Dims& size) {
        return 4 * size.n * size.c * roundUp(size.h, 8) * roundUp(size.w, 8);
    }

    Sum blurAt(const TileReader& in, const Dims& at) const {
        const auto columns = in.memo({0, at.n, at.c, at.h}, 256 * input().size.c, [&] {
            std::vector<Sum> sums(input().size.w);
            for (int tap = 0; tap < taps_; ++tap) {
                const std::int64_t y = borderIndex(settings_.border, at.h + tap - taps_ / 2, input().size.h);
                for (std::int64_t x = 0; x < input().size.w; ++x) {
                    sums[x].add(settings_.taps[tap],
                                termOf(y == kOutside ? settings_.fill : in({at.n, at.c, y, x})));
                }
            }
            return sums;
        });
        Sum sum;
        for (int tap = 0; tap < taps_; ++tap) {
            const std::int64_t x = borderIndex(settings_.border, at.w + tap - taps_ / 2, input().size.w);
            sum.add(settings_.taps[tap], x == kOutside ? termOf(settings_.fill) : (*columns)[x]);
        }
        return sum;
    }

    BlurSettings settings_;
    int taps_;
    double headroom_;
};

}  // namespace

std::shared_ptr<const Computation> makeLongBlur(const TensorDesc& input, DType to, BlurSettings settings) {
    return std::make_shared<LongBlur>(input, to, std::move(settings));
}

}  // namespace tl
