#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/axes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/device_plan.h"
#include "core/ops/onnx/onnx_tensor.h"
#include "core/ops/operation_list.h"
#include "core/ops/range_fault.h"
#include "core/ops/statistics/reduction_pass.h"

namespace tl {
namespace {

using Kind = ReductionKind;

const Parameter kKind{
    .key = "kind",
    .label = "Kind",
    .help = "std divides by the count. argmax is the first largest value's index among the reduced axes.",
    .kind = ParameterKind::Choice,
    .choices = {"sum", "mean", "min", "max", "std", "argmax"},
    .fallback = "mean"};
const Parameter kAxes{.key = "axes",
                      .label = "Axes",
                      .help = "The axes to reduce, such as h,w. Each keeps length 1.",
                      .kind = ParameterKind::Axes,
                      .whenAbsent = "all"};

/// Whether `value` takes the place of `best` as the largest. The first NaN wins, as in NumPy.
bool beats(double value, double best) {
    return value > best || (std::isnan(value) && !std::isnan(best));
}

class Reduce final : public Computation {
public:
    Reduce(const TensorDesc& input, const TensorDesc& output, Kind kind, std::vector<bool> isReduced,
           bool goesByLetters)
        : Computation(input, output),
          kind_(kind),
          isReduced_(std::move(isReduced)),
          goesByLetters_(goesByLetters) {
        const Shape shape = input.shape();
        Dims steps{1, 1, 1, 1};
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            const Axis along = axisOf(input.layout.name()[axis]);
            if (isReduced_[axis]) {
                reduced_.push_back({along, steps[along], shape[axis]});
            }
            steps[along] *= shape[axis];
        }
    }

    Splitting splitting() const override { return Splitting::None; }
    bool dependsOnLayout() const override { return goesByLetters_; }
    std::vector<std::shared_ptr<const Computation>> passes() const override {
        return reductionPasses(kind_, input().dtype, input().shape(), isReduced_);
    }

    double reference(const TileReader& in, const Dims& at) const override {
        switch (kind_) {
        case Kind::Sum: return sumAt(in, at);
        case Kind::Mean: return sumAt(in, at) / count();
        case Kind::Std: return std::sqrt(spreadAt(in, at) / count());
        case Kind::Min: return -largestAt(in, at, -1);
        case Kind::Max: return largestAt(in, at, 1);
        case Kind::ArgMax: break;
        }
        double best = 0;
        std::int64_t index = 0;
        std::int64_t bestIndex = 0;
        forEachValue(in, at, [&](double value) {
            if (index == 0 || beats(value, best)) {
                best = value;
                bestIndex = index;
            }
            ++index;
        });
        return static_cast<double>(bestIndex);
    }

    std::optional<double> relativeError() const override {
        if (kind_ == Kind::Std) {
            return 0x1p-16;
        }
        const bool isRounded = kind_ == Kind::Mean || (kind_ == Kind::Sum && isFloat(input().dtype));
        return isRounded ? std::optional(4 * kRoundoff) : std::nullopt;
    }

    double absoluteError(const TileReader& in, const Dims& at) const override {
        if (!relativeError() || (kind_ == Kind::Mean && !isFloat(input().dtype))) {
            return 0;
        }
        Terms terms;
        double largest = 0;
        double squares = 0;
        forEachValue(in, at, [&](double value) {
            terms.add(value);
            squares += std::isfinite(value) ? value * value : 0;
            largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
        });
        if (kind_ == Kind::Std) {
            // Squares leave the range of f32 long before the values do, and 32-bit integers are rounded
            // first.
            const double rounding = isFloat(input().dtype) || largest <= 0x1p24 ? 0 : kRoundoff * largest;
            return 64 * spreadAt(in, at) > limitsOf(DType::F32).high ? HUGE_VAL
                                                                     : rounding + std::min(largest, 0x1p-72);
        }
        // Our compensated sum is within the first term. The second is for a plain pairwise one, such as
        // NumPy's.
        const double error = 0x1p-32 * terms.magnitude() + 8 * kRoundoff * std::sqrt(squares);
        if (kind_ == Kind::Sum) {
            return fitsType(terms.magnitude(), DType::F32) ? error : HUGE_VAL;
        }
        // A mean's headroom is paid for with the lowest bits of tiny values.
        return error / count() + std::min(largest, 2 * count() * kSmallestFloat);
    }

    Interval outputRange(const Interval& input) const override {
        switch (kind_) {
        case Kind::Sum: return {count() * std::min(0.0, input.low), count() * std::max(0.0, input.high)};
        // What can overflow is the sum of squares.
        case Kind::Std: return {0, std::max(input.width(), count() * input.width() * input.width())};
        case Kind::ArgMax: return {0, count()};
        default: return input;
        }
    }

    std::int64_t scratchBytes(const Region& /*inputRegion*/, const Region& /*outputRegion*/) const override {
        const Shape sizes = bytesBetweenPasses();
        return std::reduce(sizes.begin(), sizes.end());
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {reductionSchedule(device)};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& /*in*/, const Tile& /*out*/) const override {
        std::vector<DevicePlan> plans;
        for (const std::shared_ptr<const Computation>& pass : passes()) {
            plans.push_back(pass->plan(schedule, Tile::of(pass->input()), Tile::of(pass->output())));
        }
        return inSequence(std::move(plans), bytesBetweenPasses());
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        // The reduced axes go last, and become one. Doubles keep a long sum exact enough in any order.
        Shape order(isReduced_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_partition(order, [this](std::int64_t axis) { return !isReduced_[axis]; });
        const OnnxValue rows =
            in[0].stored().as(StoredType::F64).transposed(order).reshaped({output().elementCount(), -1});
        const OnnxValue mean = rows.reduced("ReduceMean", {1});
        // In the order of Kind.
        const std::array results{
            rows.reduced("ReduceSum", {1}),
            mean,
            rows.reduced("ReduceMin", {1}),
            rows.reduced("ReduceMax", {1}),
            (rows - mean).pow(2).reduced("ReduceMean", {1}).apply("Sqrt"),
            rows.apply("ArgMax", {}, {{"axis", ModelAttribute::whole(1)}}, StoredType::S64)
                .as(StoredType::F64)};
        const OnnxValue result = results.at(static_cast<std::size_t>(kind_)).reshaped(output().shape());
        return OnnxTensor::ofStored(roundedTo(output().dtype, result, false), output());
    }

private:
    struct ReducedAxis {
        Axis along;
        /// What one index adds to the position, which is more than 1 only among several n axes.
        std::int64_t step;
        std::int64_t length;
    };

    double count() const {
        return static_cast<double>(input().elementCount()) / static_cast<double>(output().elementCount());
    }

    Shape bytesBetweenPasses() const {
        Shape sizes;
        std::ranges::transform(passes(), std::back_inserter(sizes),
                               [](const auto& pass) { return pass->output().byteCount(); });
        sizes.pop_back();
        return sizes;
    }

    /// Visits the values that become one output element, in the order of the input's memory.
    template <class Visit>
    void forEachValue(const TileReader& in, const Dims& at, Visit visit) const {
        const Dims first = input().positionOf(output().indicesOf(at));
        const std::int64_t total = input().elementCount() / output().elementCount();
        for (std::int64_t i = 0; i < total; ++i) {
            Dims position = first;
            std::int64_t rest = i;
            for (const auto& [along, step, length] : reduced_) {
                position[along] += rest % length * step;
                rest /= length;
            }
            visit(in(position));
        }
    }

    double sumAt(const TileReader& in, const Dims& at) const {
        long double sum = 0;
        forEachValue(in, at, [&](double value) { sum += value; });
        return static_cast<double>(sum);
    }

    /// The sum of the squared distances from the mean.
    double spreadAt(const TileReader& in, const Dims& at) const {
        const double mean = sumAt(in, at) / count();
        double spread = 0;
        forEachValue(in, at, [&](double value) { spread += (value - mean) * (value - mean); });
        return spread;
    }

    /// Of the values times `sign`. Of the two zeros, the negative one is the smaller.
    double largestAt(const TileReader& in, const Dims& at, double sign) const {
        double best = -HUGE_VAL;
        forEachValue(in, at, [&](double stored) {
            const double value = sign * stored;
            best = beats(value, best) || (value == best && !std::signbit(value)) ? value : best;
        });
        return best;
    }

    Kind kind_;
    std::vector<bool> isReduced_;
    bool goesByLetters_;
    /// Innermost first.
    std::vector<ReducedAxis> reduced_;
};

std::shared_ptr<const Computation> prepareReduce(const Arguments& args) {
    const TensorDesc& input = args.input();
    const auto kind = args.choice<Kind>(kKind);
    std::vector<bool> isReduced(input.layout.rank(), !args.isSet(kAxes));
    for (const std::size_t axis :
         args.isSet(kAxes) ? axesOf(args, kAxes, input) : std::vector<std::size_t>()) {
        isReduced[axis] = true;
    }
    Shape shape = input.shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] = isReduced[axis] ? 1 : shape[axis];
    }
    TensorDesc output = input.withShape(shape).withType(resultTypeOf(kind, input.dtype));
    if (output.size.c != input.size.c || kind == Kind::Std || kind == Kind::ArgMax || kind == Kind::Sum) {
        output.alpha = Alpha::Unstated;
        output.profile = {};
    }
    if (const std::int64_t count = input.elementCount() / output.elementCount();
        kind == Kind::ArgMax && count > kLargestNarrowIndex) {
        throw UserError(
            fmt::format("argmax would choose among {} values; the limit is {}", count, kLargestNarrowIndex));
    }
    return std::make_shared<Reduce>(input, output, kind, isReduced,
                                    args.isSet(kAxes) && namesLetters(args, kAxes));
}

}  // namespace

const Operation& operations::reduce() {
    static const Operation operation{
        .name = "reduce",
        .title = "Reduce",
        .help = "The sum, mean, minimum, maximum, standard deviation or argmax along some axes.",
        .keywords = "sum mean average min max std deviation argmax projection stack statistics profile",
        .parameters = {&kKind, &kAxes},
        .prepare = prepareReduce,
        .suggest = [](const TensorDesc& input) {
            const char* axis = input.size.n > 1 ? "n" : "c";
            return input.size.n * input.size.c > 1 && !input.isLayoutAmbiguous ? Values{{"axes", axis}}
                                                                               : Values();
        }};
    return operation;
}

}  // namespace tl
