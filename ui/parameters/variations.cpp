#include "ui/parameters/variations.h"

#include <QStringList>
#include <cmath>

#include "core/ops/operation.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

QStringList numbersAround(double present, const Interval& span, const Parameter& parameter, int count) {
    // Around a positive size, equal ratios tell more than equal steps.
    const bool usesRatios =
        present > 0 && span.low >= 0 && (parameter.isLogarithmic || present < span.high / 2);
    const double step = parameter.isWhole ? std::max(1.0, std::round(span.width() / 16)) : span.width() / 8;
    std::vector<double> values;
    for (int distance = 0; distance < 4 * count && std::ssize(values) < count; ++distance) {
        const int offset = distance % 2 == 1 ? (distance + 1) / 2 : -distance / 2;
        const double exact = usesRatios ? present * std::pow(1.6, offset) : present + offset * step;
        const double value = parameter.isWhole
                                 ? std::round(exact)
                                 : parseNumber(formatNumber(exact, offset == 0 ? 15 : 2)).value_or(exact);
        if ((offset == 0 || (value >= span.low && value <= span.high)) &&
            std::ranges::count(values, value) == 0) {
            values.push_back(value);
        }
    }
    std::ranges::sort(values);
    QStringList words;
    std::ranges::transform(values, std::back_inserter(words),
                           [](double value) { return formatNumber(value, 15); });
    return words;
}

}  // namespace

std::vector<const Parameter*> variableParameters(const Arguments& args) {
    std::vector<const Parameter*> all = args.operation().parameters;
    std::erase_if(all, [&](const Parameter* parameter) {
        const bool hasRange = parameter->kind == ParameterKind::Number && args.slider(*parameter);
        const bool varies =
            hasRange || parameter->kind == ParameterKind::Choice || parameter->kind == ParameterKind::Flag;
        return !args.uses(*parameter) || !varies;
    });
    std::ranges::stable_sort(all, {}, [](const Parameter* parameter) {
        return std::pair(parameter->isRare, parameter->kind != ParameterKind::Number);
    });
    return all;
}

QString valuesAround(const Arguments& args, const Parameter& parameter, int count) {
    QStringList words;
    if (parameter.kind == ParameterKind::Number) {
        const Interval span = *args.slider(parameter);
        words =
            numbersAround(args.value(parameter) ? args.number(parameter) : span.low, span, parameter, count);
    } else if (parameter.kind == ParameterKind::Flag) {
        words = {"false", "true"};
    } else {
        std::ranges::transform(parameter.choices, std::back_inserter(words), textOf);
    }
    constexpr int kMostChoices = 9;
    return words.mid(0, kMostChoices).join(", ");
}

}  // namespace tl::ui
