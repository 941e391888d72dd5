#include "tests/core/random_steps.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "tests/core/devices_under_test.h"

namespace tl::test {
namespace {

constexpr int kAttempts = 3000;

constexpr std::array kFormulas{"a * k1 + k2 - k3 / k4", "a[0] - a[-1] * k2",
                               "x < y ? a : channel + image * k3", "a[0]; k4 * height - x; -a[0] % k1",
                               "sqrt(abs(a)) + exp(-y / width)"};
constexpr std::array kAxisLists{"c",    "h,w",   "n",       "w",       "h",      "n,c",
                                "0,-1", "n,h,w", "n,c,h,w", "w,h,c,n", "3,1,0,2"};

class Dice {
public:
    explicit Dice(std::mt19937& random) : random_(&random) {}

    bool chance(double share) { return real({0, 1}) < share; }
    double real(const Interval& range) {
        return range.low + range.width() * static_cast<double>((*random_)()) / 0x1p32;
    }
    template <class List>
    auto oneOf(const List& list) {
        return list[(*random_)() % list.size()];
    }

    Value valueOf(const Parameter& parameter, const Arguments& args) {
        switch (parameter.kind) {
        case ParameterKind::Flag: return !args.flag(parameter);
        case ParameterKind::Number: return numbers(parameter, args, 1).front();
        case ParameterKind::Choice: return std::string(oneOf(parameter.choices));
        case ParameterKind::Pair: return numbers(parameter, args, 2);
        case ParameterKind::Sides: return numbers(parameter, args, 4);
        case ParameterKind::Range: {
            const Interval whole = args.range(parameter);
            return std::vector{whole.low + whole.width() * real({-0.2, 0.3}),
                               whole.high - whole.width() * real({0, 0.3})};
        }
        case ParameterKind::PerChannel:
            return numbers(parameter, args, chance(0.7) ? args.input().colorChannels() : 1);
        case ParameterKind::Points:
            return std::vector{0.0,          real({0, 1}),   real({0.1, 0.5}),
                               real({0, 1}), real({0.6, 1}), real({0, 1})};
        case ParameterKind::Matrix:
            return parameter.isWhole ? Value(numbers(parameter, args, oneOf(std::array{1, 3, 4}))) : matrix();
        case ParameterKind::Text:
            return parameter.isLong ? oneOf(kFormulas) : oneOf(std::array{"hw", "nchw", "w", "wch"});
        case ParameterKind::Axis: return oneOf(std::array{"n", "c", "h", "w", "-1", "1"});
        case ParameterKind::Axes: return oneOf(kAxisLists);
        case ParameterKind::Lengths:
            return oneOf(std::array<std::vector<double>, 3>{{{-1}, {1, -1}, {-1, 1, 1, 1}}});
        case ParameterKind::Formulas:
        case ParameterKind::Named:
        case ParameterKind::Folders:
        case ParameterKind::TensorFile:
        case ParameterKind::ModelFile:
        case ParameterKind::TextFile:
        case ParameterKind::SourceFile:
        case ParameterKind::ArrayFile: break;
        }
        return array(args.input().size.c);
    }

private:
    std::vector<double> numbers(const Parameter& parameter, const Arguments& args, std::int64_t count) {
        Interval range =
            args.slider(parameter).value_or(parameter.isWhole ? Interval{-5, 5} : Interval{-3, 3});
        range = {std::max(range.low, parameter.limits.low), std::min(range.high, parameter.limits.high)};
        if (isSimulated() && range.low >= 0 && range.width() < 100 && parameter.deriveSlider == nullptr) {
            range.high = std::min(range.high, range.low + 4);
        }
        // The reference takes a blur's whole square at each pixel. Wide blurs have cases of their own.
        if ((parameter.key == "sigma" || parameter.key == "radius") && !isExhaustive()) {
            range.high = std::min(range.high, range.low + (parameter.isWhole ? 12 : 4));
        }
        std::vector<double> values(count);
        for (double& value : values) {
            // Mostly small: those cases are quick, and large blocks or shifts leave little to compare.
            value = range.low + range.width() * std::pow(real({0, 1}), range.low < 0 ? 1 : 3);
            value = parameter.isWhole ? std::rint(value) + 0.0 : value;
        }
        return values;
    }

    Asset matrix() {
        constexpr std::array<std::int64_t, 8> kSides{1, 2, 3, 3, 4, 5, 5, 11};
        NumberArray result{{oneOf(kSides), oneOf(kSides)}};
        const bool hasRankOne = chance(0.4);
        for (std::int64_t y = 0; y < result.shape[0]; ++y) {
            const double factor = real({-1, 1});
            for (std::int64_t x = 0; x < result.shape[1]; ++x) {
                result.values.push_back(hasRankOne && y > 0 ? factor * result.values[x] : real({-0.3, 0.5}));
            }
        }
        return Asset::of(std::move(result));
    }

    Asset array(std::int64_t channels) {
        const std::array<std::int64_t, 8> shortSides{1, 2, 3, 3, channels, channels, 2 * channels, 9};
        const bool isTable = chance(0.3);
        NumberArray result;
        if (isTable) {
            result.shape = {oneOf(std::array{5, 200, 256, 700}), oneOf(shortSides)};
        } else {
            result.shape.resize(chance(0.3) ? 1 : 4);
            std::ranges::generate(result.shape, [&] { return oneOf(shortSides); });
        }
        result.values.resize(checkedByteCount(result.shape, 1));
        std::ranges::generate(result.values, [&] { return isTable ? real({-20, 300}) : real({-1, 1}); });
        return Asset::of(std::move(result));
    }

    std::mt19937* random_;
};

/// Something that a case should use: an input type, a parameter, or one of a parameter's choices.
struct Goal {
    std::optional<DType> dtype;
    const Parameter* parameter = nullptr;
    std::string_view choice;

    bool isMetBy(const Arguments& args) const {
        if (dtype) {
            return args.input().dtype == dtype;
        }
        return args.uses(*parameter) &&
               (choice.empty() ? args.isSet(*parameter)
                               : args.value(*parameter) == Value(std::string(choice)));
    }
};

std::vector<Goal> goalsOf(const Operation& operation) {
    std::vector<Goal> goals;
    for (const Parameter* parameter : operation.parameters) {
        // A long list is of layouts or sizes, which share their code. The usual run takes every fifth.
        const std::size_t stride = parameter->choices.size() > 12 && !isExhaustive() ? 5 : 1;
        for (std::size_t i = 0; i < parameter->choices.size(); i += i < 2 ? 1 : stride) {
            goals.push_back({{}, parameter, parameter->choices[i]});
        }
        goals.push_back({{}, parameter});
    }
    for (const DType dtype : kAllDTypes) {
        goals.push_back({dtype});
    }
    return goals;
}

/// The step, where it takes its input.
std::optional<ChainStep> prepared(const Case& candidate) {
    const TensorDesc input = candidate.input(Layout::parse("nhwc"), 24, 24).value();
    ChainStep step = chainOf({.steps = {candidate.step}}, input).steps.front();
    return step.state == StepState::Ready ? std::optional(std::move(step)) : std::nullopt;
}

Case randomCase(const Operation& operation, const Goal& goal, Dice& dice) {
    Case result{Step(operation), goal.dtype.value_or(dice.oneOf(kAllDTypes)),
                dice.oneOf(std::array{1, 1, 2, 3, 3, 4, 6}), dice.oneOf(std::array{1, 1, 2, 4, 9}), false};
    result.hasAlpha = (result.channels == 2 || result.channels == 4) && dice.chance(0.7);
    const TensorDesc input = result.input(Layout::parse("nhwc"), 24, 24).value();
    const Arguments defaults(operation, {}, input);
    if (operation.mostInputs > 1) {
        const std::size_t count =
            operation.mostInputs == 2 ? dice.oneOf(std::array{1, 2}) : dice.oneOf(std::array{2, 3});
        result.step.setFrom(std::vector<std::string>(count, std::string(kInputName)));
    }
    for (const Parameter* parameter : operation.parameters) {
        if (parameter == goal.parameter && !goal.choice.empty()) {
            result.step.set(parameter->key, std::string(goal.choice));
        } else if (parameter == goal.parameter ||
                   dice.chance(parameter->kind == ParameterKind::Matrix ? 0.9 : 0.5)) {
            result.step.set(parameter->key, dice.valueOf(*parameter, defaults));
        }
    }
    return result;
}

}  // namespace

std::optional<TensorDesc> Case::input(const Layout& layout, std::int64_t height, std::int64_t width) const {
    if ((channels > 1 && !layout.has(Axis::C)) || (images > 1 && !layout.has(Axis::N))) {
        return std::nullopt;
    }
    return TensorDesc{
        dtype, layout, {images, channels, height, width}, hasAlpha ? Alpha::Straight : Alpha::Unstated};
}

std::vector<Case> coveringCases(const Operation& operation, std::mt19937& random) {
    Dice dice(random);
    std::vector<Case> cases;
    std::vector<Goal> open = goalsOf(operation);
    while (!open.empty()) {
        const Goal goal = open.front();
        const std::size_t before = cases.size();
        for (int attempt = 0; attempt < kAttempts && cases.size() == before; ++attempt) {
            const Case candidate = randomCase(operation, goal, dice);
            if (const auto step = prepared(candidate); step && goal.isMetBy(*step->arguments)) {
                cases.push_back(candidate);
                std::erase_if(open, [&](const Goal& other) { return other.isMetBy(*step->arguments); });
            }
        }
        if (cases.size() == before && goal.parameter) {
            throw std::runtime_error(
                fmt::format("found no case for {} {}", goal.parameter->key, goal.choice));
        }
        if (cases.size() == before) {
            open.erase(open.begin());
        }
    }
    return cases;
}

std::vector<Case> floatCases(const Operation& operation, std::mt19937& random) {
    std::vector<Case> cases = coveringCases(operation, random);
    for (Case& each : cases) {
        each.dtype = isFloat(each.dtype) ? each.dtype : DType::F32;
    }
    std::erase_if(cases, [](const Case& each) { return !prepared(each); });
    return cases;
}

Tensor extremeValues(const TensorDesc& desc, Extreme extreme, std::mt19937& random) {
    Dice dice(random);
    const double largest = limitsOf(desc.dtype).high;
    const double smallestNormal = desc.dtype == DType::F16 ? 0x1p-14 : 0x1p-126;
    std::vector<double> values(desc.elementCount());
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        const Dims at = desc.positionOf(i);
        values[i] = dice.real({-1, 1});
        switch (extreme) {
        case Extreme::NonFinite:
            values[i] =
                dice.chance(0.01) ? dice.oneOf(std::array<double, 3>{HUGE_VAL, -HUGE_VAL, NAN}) : values[i];
            break;
        case Extreme::NoData:
            values[i] = at.h < desc.size.h / 2 && at.w > desc.size.w / 3 ? -largest : values[i];
            break;
        case Extreme::Huge: values[i] = std::copysign(largest, values[i] + 0.5) * dice.real({0.7, 1}); break;
        case Extreme::Tiny: values[i] *= 2 * smallestNormal; break;
        }
    }
    return Tensor::fromValues(desc, values);
}

std::vector<Layout> allLayouts() {
    std::vector<Layout> layouts;
    for (std::string letters : {"hw", "chw", "hnw", "chnw"}) {
        do {
            layouts.push_back(Layout::parse(letters));
        } while (std::ranges::next_permutation(letters).found);
    }
    return layouts;
}

}  // namespace tl::test
