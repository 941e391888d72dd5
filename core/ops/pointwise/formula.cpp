#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/ops/arguments.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/fusion/broadcast.h"
#include "core/ops/operation_list.h"
#include "core/ops/pointwise/formula_onnx.h"
#include "core/ops/pointwise/formula_parser.h"
#include "core/ops/range_fault.h"

namespace tl {
namespace {

const Parameter kExpression{.key = "expression",
                            .label = "Expression",
                            .help =
                                "Arithmetic on the inputs a to d. a[2] is a channel, and ; separates one "
                                "expression for each output channel.",
                            .kind = ParameterKind::Text,
                            .fallback = "a",
                            .isLong = true};
const Parameter kFormulaTo{
    .key = "to",
    .label = "Output type",
    .help = "The type of the result. An integer is rounded to nearest even, and saturates.",
    .kind = ParameterKind::Choice,
    .choices = typeChoices(),
    .fallback = "f32"};

template <Variable Name>
Parameter constantParameter() {
    constexpr std::string_view kKey = kVariableNames[static_cast<std::size_t>(Name)];
    return {.key = kKey,
            .label = kKey,
            .help = "A number for the expression. Changing it builds no new kernel.",
            .fallback = 1.0,
            .limits = limitsOf(DType::F32),
            .slider = Interval{-2, 2},
            .onlyIf = [](const Arguments& args) {
                return args.text(kExpression).find(kVariableNames[static_cast<std::size_t>(Name)]) !=
                       std::string::npos;
            }};
}

const std::array kConstants{constantParameter<Variable::K1>(), constantParameter<Variable::K2>(),
                            constantParameter<Variable::K3>(), constantParameter<Variable::K4>()};

/// The axis whose coordinate a variable is.
std::optional<Axis> coordinateOf(Variable variable) {
    constexpr std::array kAxes{Axis::W, Axis::H, Axis::C, Axis::N};
    const auto index = static_cast<std::size_t>(variable);
    return index < kAxes.size() ? std::optional(kAxes.at(index)) : std::nullopt;
}

/// The terms of all the expressions that are inputs or variables.
std::vector<Term> leavesOf(const std::vector<Expression>& expressions) {
    std::vector<Term> leaves;
    for (const Expression& expression : expressions) {
        std::ranges::copy_if(expression.terms, std::back_inserter(leaves), [](const Term& term) {
            return term.kind == Term::Kind::Input || term.kind == Term::Kind::Variable;
        });
    }
    return leaves;
}

bool reads(const std::vector<Term>& leaves, std::size_t input) {
    return std::ranges::any_of(
        leaves, [=](const Term& leaf) { return leaf.kind == Term::Kind::Input && leaf.input == input; });
}

std::string literalOf(float number) {
    return fmt::format("as_float8((uint8){:#x}u) /* {} */", std::bit_cast<std::uint32_t>(number), number);
}

class Formula final : public BroadcastStep {
public:
    Formula(const Arguments& args, const TensorDesc& output, std::vector<Expression> expressions)
        : BroadcastStep(args.inputs(), output),
          expressions_(std::move(expressions)),
          leaves_(leavesOf(expressions_)) {
        std::ranges::transform(kConstants, constants_.begin(), [&](const Parameter& constant) {
            return static_cast<float>(args.number(constant));
        });
    }

    double reference(const TileReader& in, const Dims& at) const override {
        return expressionOf(at.c).evaluate([&](const Term& leaf) { return valueOf(leaf, in, at); });
    }
    std::optional<double> relativeError() const override {
        return std::ranges::all_of(expressions_, &Expression::isExact) ? std::nullopt : std::optional(0.0);
    }
    double absoluteError(const TileReader& in, const Dims& at) const override {
        return expressionOf(at.c).uncertainty([&](const Term& leaf) { return valueOf(leaf, in, at); });
    }
    bool hasFiniteTerms(const TileReader& in, const Dims& at) const override {
        return std::ranges::all_of(expressionOf(at.c).terms, [&](const Term& term) {
            return term.kind != Term::Kind::Input || std::isfinite(valueOf(term, in, at));
        });
    }

    bool dependsOnLayout() const override {
        return unrollsChannels() || std::ranges::any_of(leaves_, [this](const Term& leaf) {
                   if (leaf.kind == Term::Kind::Variable) {
                       return leaf.variable < Variable::K1;
                   }
                   const TensorDesc& read = inputs()[leaf.input];
                   const bool isLikeFirst =
                       read.isLayoutAmbiguous && input().isLayoutAmbiguous && read.layout == input().layout;
                   return leaf.channel || (read.elementCount() > 1 && !isLikeFirst);
               });
    }
    std::int64_t bytesMoved() const override {
        std::int64_t bytes = output().byteCount();
        for (std::size_t i = 0; i < inputs().size(); ++i) {
            bytes += reads(leaves_, i) ? inputs()[i].byteCount() : 0;
        }
        return bytes;
    }
    std::vector<std::string> warnings() const override {
        std::vector<std::string> all;
        for (std::size_t i = 1; i < inputs().size(); ++i) {
            if (!reads(leaves_, i)) {
                all.push_back(fmt::format("the expression does not use its input {}", kFormulaInputs.at(i)));
            }
        }
        return all;
    }

    std::string_view library() const override { return "pointwise/formula.cl"; }
    bool unrollsChannels() const override { return expressions_.size() > 1; }
    bool mixesChannelsOfFirstInput() const override {
        return std::ranges::any_of(leaves_, [](const Term& leaf) { return leaf.input == 0 && leaf.channel; });
    }

    std::string write(const Site& site) const override {
        LoopBody& body = *site.body;
        std::vector<std::string> sizesAndConstants;
        for (const Variable variable :
             {Variable::Width, Variable::Height, Variable::K1, Variable::K2, Variable::K3, Variable::K4}) {
            sizesAndConstants.push_back(body.scalar(uniformValueOf(variable)));
        }
        std::vector<std::string> names;
        std::string hasFiniteInputs = "wanted";
        for (const Term& term : expressionOf(body.channel().value_or(0)).terms) {
            std::string code = literalOf(term.number);
            if (term.kind == Term::Kind::Call) {
                const auto [x, y, z] = term.arguments;
                code = fmt::format(fmt::runtime(term.function->code), names[x], names[y], names[z]);
            } else if (term.kind == Term::Kind::Input) {
                code = fmt::format("{}_operand({})", nameOf(inputs()[term.input].dtype),
                                   site.read(term.input, term.channel));
            } else if (term.kind == Term::Kind::Variable) {
                const std::optional<Axis> axis = coordinateOf(term.variable);
                code = axis ? fmt::format("convert_float8({})", body.coordinate(*axis))
                            : sizesAndConstants[static_cast<std::size_t>(term.variable) - kAllAxes.size()];
            }
            names.push_back(body.let(DType::F32, code));
            if (term.kind == Term::Kind::Input && isFloat(inputs()[term.input].dtype)) {
                hasFiniteInputs += fmt::format(" & is_finite({})", names.back());
            }
        }

        const std::string_view to = nameOf(output().dtype);
        std::string result = body.let(output().dtype, fmt::format("{}_from_float8({})", to, names.back()));
        if (site.tally && isFloat(output().dtype)) {
            body.add(fmt::format("add_to_tally(tallies + {}, {} & is_not_finite({}_to_float8({})));",
                                 *site.tally + static_cast<std::size_t>(RangeFault::NotFinite),
                                 hasFiniteInputs, to, result));
        } else if (site.tally) {
            body.add(fmt::format("tally_results(tallies + {}, {}, wanted, {}_rounds_from);", *site.tally,
                                 names.back(), to));
        }
        return result;
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        Dims size = output().size;
        size.c = unrollsChannels() ? 1 : size.c;
        std::vector<OnnxValue> channels;
        for (const Expression& expression : expressions_) {
            std::vector<OnnxValue> values;
            for (const Term& term : expression.terms) {
                const auto [x, y, z] = term.arguments;
                values.push_back(term.kind == Term::Kind::Call
                                     ? callInOnnx(term.function->name, values[x], values[y], values[z])
                                     : leafInOnnx(term, in, std::ssize(channels)));
            }
            channels.push_back(
                values.back().apply("Expand", {values.back().graph().wholes(planesShape(size))}));
        }
        return OnnxTensor::ofPlanes(
            roundedTo(output().dtype, OnnxValue::joined(channels, placeOf(Axis::C)), true), output());
    }

private:
    /// In the expression for `channel`.
    OnnxValue leafInOnnx(const Term& leaf, const std::vector<OnnxTensor>& in, std::int64_t channel) const {
        OnnxValue planes = in[leaf.input].floats();
        if (leaf.kind == Term::Kind::Number) {
            return planes.like(leaf.number);
        }
        if (leaf.kind == Term::Kind::Variable) {
            const std::optional<Axis> axis = coordinateOf(leaf.variable);
            if (!axis || (axis == Axis::C && unrollsChannels())) {
                return planes.like(axis ? static_cast<double>(channel) : uniformValueOf(leaf.variable));
            }
            return constantAlong(planes, *axis, output().size[*axis],
                                 [](auto i) { return static_cast<double>(i); });
        }
        const Dims& size = inputs()[leaf.input].size;
        if (size.n > 1) {
            Shape images(output().size.n);
            std::ranges::generate(images, [&, at = Dims{-1}]() mutable {
                ++at.n;
                return sourceOf(leaf.input, at).n;
            });
            planes = picked(planes, Axis::N, size.n, images);
        }
        return size.c > 1 && (leaf.channel || unrollsChannels())
                   ? channelOf(planes, leaf.channel ? *leaf.channel : channel)
                   : planes;
    }

    const Expression& expressionOf(std::int64_t channel) const {
        return expressions_[unrollsChannels() ? channel : 0];
    }

    /// Of a variable that is no coordinate.
    float uniformValueOf(Variable variable) const {
        if (variable < Variable::K1) {
            return static_cast<float>(variable == Variable::Width ? output().size.w : output().size.h);
        }
        return constants_.at(static_cast<std::size_t>(variable) - static_cast<std::size_t>(Variable::K1));
    }

    float valueOf(const Term& leaf, const TileReader& in, const Dims& at) const {
        if (leaf.kind == Term::Kind::Input) {
            Dims source = sourceOf(leaf.input, at);
            source.c = leaf.channel.value_or(source.c);
            return static_cast<float>(in(leaf.input, source));
        }
        const std::optional<Axis> axis = coordinateOf(leaf.variable);
        return axis ? static_cast<float>(at[*axis]) : uniformValueOf(leaf.variable);
    }

    std::vector<Expression> expressions_;
    std::vector<Term> leaves_;
    std::array<float, kConstants.size()> constants_{};
};

/// Checks the inputs and channels that the expressions name, and counts negative channels from the end.
void bindInputs(std::vector<Expression>& expressions, const std::vector<TensorDesc>& inputs) {
    for (Expression& expression : expressions) {
        for (Term& term : expression.terms) {
            const std::string_view name = kFormulaInputs.at(term.input);
            if (term.input >= inputs.size()) {
                throw UserError(faultAtColumn(
                    term.column, fmt::format("{} is input {}, but the step has only {}; name more with from",
                                             name, term.input + 1, inputs.size())));
            }
            const std::int64_t channels = inputs[term.input].size.c;
            if (term.channel && (term.channel >= channels || term.channel < -channels)) {
                throw UserError(
                    faultAtColumn(term.column, fmt::format("{} has no channel {}; it is {}", name,
                                                           *term.channel, inputs[term.input].text())));
            }
            term.channel =
                term.channel && term.channel < 0 ? static_cast<int>(*term.channel + channels) : term.channel;
        }
    }
}

/// One for each expression where there are several, and else as many as the inputs that are read whole.
std::int64_t channelsOf(const std::vector<Expression>& expressions, const std::vector<TensorDesc>& inputs) {
    std::vector<Term> leaves = leavesOf(expressions);
    const bool countsChannels = std::ranges::any_of(leaves, [](const Term& leaf) {
        return leaf.kind == Term::Kind::Variable && leaf.variable == Variable::Channel;
    });
    if (expressions.size() == 1 && (countsChannels || !reads(leaves, 0))) {
        leaves.insert(leaves.begin(), {.kind = Term::Kind::Input});
    }
    std::int64_t channels = std::ssize(expressions);
    for (const Term& leaf : leaves) {
        const std::int64_t own =
            leaf.kind == Term::Kind::Input && !leaf.channel ? inputs[leaf.input].size.c : 1;
        if (own > 1 && channels > 1 && own != channels) {
            throw UserError(faultAtColumn(
                leaf.column,
                fmt::format("{0} has {1} channels, but the result has {2}; pick one, as in {0}[0]",
                            kFormulaInputs.at(leaf.input), own, channels)));
        }
        channels = std::max(channels, own);
    }
    return channels;
}

std::shared_ptr<const Computation> prepareFormula(const Arguments& args) {
    std::vector<Expression> expressions = parseFormula(args.text(kExpression));
    bindInputs(expressions, args.inputs());
    const std::vector<Term> leaves = leavesOf(expressions);

    std::vector<TensorDesc> used;
    std::vector<std::string_view> names;
    for (std::size_t i = 0; i < args.inputs().size(); ++i) {
        if (i == 0 || reads(leaves, i)) {
            used.push_back(args.inputs()[i]);
            names.push_back(kFormulaInputs.at(i));
        }
    }
    TensorDesc output = broadcastPixels(used, names).withType(args.type(kFormulaTo));
    output.size.c = channelsOf(expressions, args.inputs());
    // The last channel goes through the arithmetic too, and so is an opacity no more.
    output.alpha = output.alpha == Alpha::Absent && output.size.c == args.input().size.c ? output.alpha
                                                                                         : Alpha::Unstated;
    if (expressions.size() > 1) {
        output.profile = {};
    }
    if (std::ranges::any_of(leaves, [](const Term& leaf) {
            return leaf.kind == Term::Kind::Variable && coordinateOf(leaf.variable);
        })) {
        requireNarrowAxes(output);
    }
    return std::make_shared<Formula>(args, output, std::move(expressions));
}

Preset presetOf(std::string_view name, std::string_view help, const char* expression, Values constants = {}) {
    constants.emplace("expression", expression);
    return {name, help, std::move(constants)};
}

}  // namespace

const Operation& operations::formula() {
    static const Operation operation{
        .name = "formula",
        .title = "Formula",
        .help = "Arithmetic on each element of up to four inputs, in f32.",
        .keywords =
            "math arithmetic expression calculate subtract add multiply divide difference blend mask flat "
            "field dark",
        .parameters = {&kExpression, &kConstants.at(0), &kConstants.at(1), &kConstants.at(2),
                       &kConstants.at(3), &kFormulaTo},
        .mostInputs = kFormulaInputs.size(),
        .inputNames = {kFormulaInputs.begin(), kFormulaInputs.end()},
        .presets = {presetOf("difference", "a minus b, such as a frame less its dark frame.", "a - b"),
                    presetOf("absolute_difference", "How far a and b are apart.", "abs(a - b)"),
                    presetOf("sum", "a plus b.", "a + b"), presetOf("product", "a times b.", "a * b"),
                    presetOf("ratio", "a divided by b.", "a / b"),
                    presetOf("blend", "From a at k1 = 0 to b at k1 = 1.", "mix(a, b, k1)", {{"k1", 0.5}}),
                    presetOf("mask", "a where the mask b is not 0, and 0 elsewhere.", "b != 0 ? a : 0"),
                    presetOf("select", "b where the mask c is not 0, and a elsewhere.", "c != 0 ? b : a"),
                    presetOf("flat_field", "The frame a, corrected by the dark frame b and the flat frame c.",
                             "(a - b) / (c - b)"),
                    presetOf("minimum", "The smaller of a and b.", "min(a, b)"),
                    presetOf("maximum", "The larger of a and b.", "max(a, b)"),
                    presetOf("gain_offset", "a times k1, plus k2.", "a * k1 + k2", {{"k2", 0.0}}),
                    presetOf("normalized_difference", "As in NDVI, of the first two channels.",
                             "(a[0] - a[1]) / (a[0] + a[1])"),
                    presetOf("replace_nan", "k1 in place of NaN and infinities.", "isfinite(a) ? a : k1",
                             {{"k1", 0.0}}),
                    presetOf("vignette", "Darker towards the corners, by k1.",
                             "a * (1 - k1 * 2 * ((x / width - 0.5) ** 2 + (y / height - 0.5) ** 2))")},
        .prepare = prepareFormula};
    return operation;
}

}  // namespace tl
