#include "core/ops/common/alpha_weighting.h"

#include <cmath>

#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/device_plan.h"
#include "core/ops/range_fault.h"
#include "core/ops/tile.h"

namespace tl {
namespace {

class AlphaWeighted final : public Computation {
public:
    AlphaWeighted(const TensorDesc& input, const AlphaWeighting& how,
                  std::shared_ptr<const Computation> mixer)
        : Computation(input, mixer->output().withType(how.to)),
          mixer_(std::move(mixer)),
          roundsAsPillow_(how.roundsAsPillow),
          unit_(unitFor(input.dtype, how.fill)) {}

    std::vector<Tile> partialInputTiles(const Region& outputRegion) const override {
        return {mixer_->inputTiles(outputRegion).front().withType(input().dtype)};
    }
    std::int64_t scratchBytes(const Region& in, const Region& out) const override {
        return mixer_->scratchBytes(in, out) +
               (in.size.product() + out.size.product()) * sizeOf(mixer_->input().dtype);
    }

    double reference(const TileReader& in, const Dims& at) const override {
        const Products products = productsOf(in);
        const double alpha = mixed(in.derived(products), alphaAt(at));
        if (at == alphaAt(at)) {
            return alpha;
        }
        const double product = mixed(in.derived(products), at);
        if (roundsAsPillow_) {
            return alpha == 0 ? product : std::floor(255 * product / alpha);
        }
        return alpha <= 0 ? 0 : product / (alpha / unit_);
    }

    std::optional<double> relativeError() const override {
        return roundsAsPillow_ ? std::nullopt
                               : std::optional(2 * mixer_->relativeError().value() + 8 * kRoundoff);
    }

    double absoluteError(const TileReader& in, const Dims& at) const override {
        if (roundsAsPillow_) {
            return 0;
        }
        const Products exact = productsOf(in);
        bool overflows = false;
        const Products products = [&](const Dims& from) {
            const double product = exact(from);
            overflows = overflows || (std::isfinite(product) && !fitsType(product, DType::F32));
            return product;
        };
        const TileReader weighed = in.derived(products);
        const double alphaError = mixer_->absoluteError(weighed, alphaAt(at));
        if (at == alphaAt(at)) {
            return alphaError;
        }
        // Where alpha cancels to nearly nothing, so does the meaning of the colour.
        const double alpha = std::abs(mixer_->reference(weighed, alphaAt(at)));
        const double productError = mixer_->absoluteError(weighed, at);
        if ((alpha <= alphaError && alphaError > 0) || overflows) {
            return HUGE_VAL;
        }
        const double color = reference(in, at);
        return std::isfinite(color) && alpha > 0
                   ? (productError * std::abs(unit_) + std::abs(color) * alphaError) / (alpha - alphaError)
                   : 0;
    }

    Interval outputRange(const Interval& input) const override {
        // With no negative weight, each colour is a mean of the colours around it.
        const Interval mixed = mixer_->outputRange(input);
        const double slack = 0x1p-40 * input.magnitude();
        const bool isMean =
            input.low >= 0 && mixed.low >= input.low - slack && mixed.high <= input.high + slack;
        return isMean ? Interval{0, input.high} : Interval{-HUGE_VAL, HUGE_VAL};
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return mixer_->schedules(device);
    }
    std::vector<Schedule> variations(const DeviceTraits& device) const override {
        return mixer_->variations(device);
    }
    double flops() const override { return mixer_->flops(); }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        const Tile products = in.withType(mixer_->input().dtype);
        const Tile mixed{mixer_->output(), out.region};
        Schedule uncounted = schedule;
        uncounted.countsFaults = false;
        return inSequence(
            {conversion("multiply_by_alpha", uncounted, Tile::of(in.desc()), Tile::of(products.desc())),
             mixer_->plan(uncounted, products, mixed), conversion("divide_by_alpha", schedule, mixed, out)},
            {products.desc().byteCount(), mixed.desc().byteCount()});
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const OnnxValue x = in[0].floats();
        const OnnxValue alpha = channelOf(x, input().size.c - 1);
        const OnnxValue colors = x.sliced(placeOf(Axis::C), 0, -1);
        const OnnxValue products =
            roundsAsPillow_ ? (colors * alpha / 255).round() : colors * (alpha / unit_);
        const OnnxValue given = withAlphaOf(products, x, input()).as(storedTypeOf(mixer_->input().dtype));
        const OnnxValue mixed = mixer_->toOnnx({OnnxTensor::ofPlanes(given, mixer_->input())}).floats();
        const OnnxValue weight = channelOf(mixed, input().size.c - 1);
        const OnnxValue sums = mixed.sliced(placeOf(Axis::C), 0, -1);
        const OnnxValue restored = roundsAsPillow_ ? sums.unless(weight > 0, (sums * 255 / weight).floor())
                                                   : x.like(0).unless(weight > 0, sums / (weight / unit_));
        return resultOfPlanes(*this, withAlphaOf(restored, mixed, input()));
    }

private:
    using Products = std::function<double(const Dims&)>;

    /// Alpha is taken as a share of this. A constant border's colour and alpha are both `fill`, so with that
    /// unit their product is `fill` too, and the mixer needs no other.
    static double unitFor(DType type, double fill) {
        return static_cast<float>(fill) != 0 ? fill : nominalRange(type).high;
    }

    Dims alphaAt(const Dims& at) const { return {at.n, input().size.c - 1, at.h, at.w}; }

    Products productsOf(const TileReader& in) const {
        return [this, &in](const Dims& at) {
            const double alpha = in(alphaAt(at));
            if (at == alphaAt(at) || alpha == 0) {
                return alpha;
            }
            return roundsAsPillow_ ? std::floor(in(at)*alpha / 255 + 0.5) : in(at) * (alpha / unit_);
        };
    }

    double mixed(const TileReader& products, const Dims& at) const {
        const double value = mixer_->reference(products, at);
        return roundsAsPillow_ ? roundTo(DType::U8, value) : value;
    }

    DevicePlan conversion(const char* kernel, const Schedule& schedule, const Tile& in,
                          const Tile& out) const {
        ProgramSource source = fourChannelSource(in.whole, out.whole);
        source.define("ROUNDS_AS_PILLOW", roundsAsPillow_ ? 1 : 0)
            .includeTally(schedule.countsFaults ? 1 : 0)
            .include("common/alpha_weighting.cl");
        const int group = schedule.group[0] * schedule.group[1] == 1 ? 1 : 32;
        Launch launch = rowLaunch(source, kernel, {"pixels", {group, 1}}, in, out,
                                  {KernelArgument::value(static_cast<float>(unit_))});
        launch.onlyConverts = true;
        return {{std::move(launch)}};
    }

    std::shared_ptr<const Computation> mixer_;
    bool roundsAsPillow_;
    double unit_;
};

}  // namespace

Parameter alphaWeightingParameter(Value (*derive)(const Arguments&), std::string_view whenAbsent) {
    return {.key = "weigh_alpha",
            .label = "Weigh by alpha",
            .help = "Weigh each pixel's colour by its straight alpha, so that hidden colours stay hidden.",
            .kind = ParameterKind::Flag,
            .derive = derive,
            .whenAbsent = whenAbsent,
            .isRare = true,
            .isTriedByExplain = true,
            .onlyIf = [](const Arguments& args) { return args.input().alpha == Alpha::Straight; }};
}

std::shared_ptr<const Computation> weighedByAlpha(const TensorDesc& input, const AlphaWeighting& how,
                                                  const MixerFactory& makeMixer) {
    return std::make_shared<AlphaWeighted>(
        input, how, makeMixer(input.withType(how.roundsAsPillow ? DType::U8 : DType::F32)));
}

}  // namespace tl
