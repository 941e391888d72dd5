#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/base/errors.h"
#include "core/ops/pointwise/formula_parser.h"
#include "core/pipeline/step_text.h"
#include "tests/core/devices_under_test.h"
#include "tests/core/random_steps.h"
#include "tests/support/notes.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

using testing::HasSubstr;

/// With a = 2, b = 3 and c = -7.
float valueOf(std::string_view text) {
    return parseFormula(text).front().evaluate(
        [](const Term& leaf) { return std::array{2.F, 3.F, -7.F}.at(leaf.input); });
}

std::string faultOf(std::string_view text) {
    try {
        parseFormula(text);
    } catch (const UserError& error) {
        return error.what();
    }
    return "";
}

TEST(Formula, HasPythonsPrecedence) {
    for (const auto& [text, value] : std::vector<std::pair<const char*, float>>{{"-a ** 2", -4},
                                                                                {"a ** b ** a", 512},
                                                                                {"a ** -1", 0.5},
                                                                                {"-a ** -a", -0.25},
                                                                                {"c % b", 2},
                                                                                {"-c % -b", -2},
                                                                                {"a - b - c", 6},
                                                                                {"12 / a / b", 2},
                                                                                {"a + b * c % 4", 5},
                                                                                {"c < a < b", 1},
                                                                                {"b > a > 1", 1},
                                                                                {"a < b < 2", 0},
                                                                                {"a || 0 && 0", 1},
                                                                                {"!a + 1", 1},
                                                                                {"0 ? 1 : a ? b : c", 3},
                                                                                {"1 / 2", 0.5},
                                                                                {"1e1 + .5", 10.5},
                                                                                {"+a", 2},
                                                                                {"max(c, b, a)", 3},
                                                                                {"clamp(c, -1, a)", -1},
                                                                                {"mix(a, b, 0.25)", 2.25},
                                                                                {"round(2.5)", 2},
                                                                                {"step(a, b)", 1},
                                                                                {"smoothstep(1, b, a)", 0.5},
                                                                                {"fract(c / a)", 0.5},
                                                                                {"fmod(c, b)", -1},
                                                                                {"(b + 1) ** 1", 4}}) {
        EXPECT_EQ(valueOf(text), value) << text;
    }
    EXPECT_EQ(parseFormula("a; b;").size(), 2);
}

TEST(Formula, AFaultNamesItsColumn) {
    EXPECT_EQ(faultOf("a + * b"), "column 5 of the expression: a value belongs here, not '*'");
    EXPECT_EQ(faultOf("(a + b"), "column 7 of the expression: ')' is missing at the end");
    EXPECT_THAT(faultOf("a ^ 2"), testing::AllOf(HasSubstr("column 3"), HasSubstr("**")));
    EXPECT_THAT(faultOf("1 + sqrtt(a)"), testing::AllOf(HasSubstr("column 5"), HasSubstr("'sqrt'")));
    EXPECT_THAT(faultOf("a + min(a)"), HasSubstr("column 5 of the expression: min takes 2 values"));
    EXPECT_THAT(faultOf("a[x]"), HasSubstr("column 3"));
    EXPECT_THAT(faultOf("a − b"), HasSubstr("column 3"));
    EXPECT_THAT(faultOf("1e39"), HasSubstr("does not fit in f32"));
    EXPECT_THAT(faultOf("a); } __kernel void"), HasSubstr("column 2"));
}

TEST(Formula, LengthAndNestingAreLimited) {
    const auto nested = [](int depth) { return std::string(depth, '(') + "a" + std::string(depth, ')'); };
    EXPECT_EQ(faultOf(nested(kDeepestFormula)), "");
    EXPECT_THAT(faultOf(nested(kDeepestFormula + 1)), HasSubstr("limit of 64"));
    EXPECT_THAT(faultOf(std::string(1000, '-') + "a"), HasSubstr("limit of 64"));
    EXPECT_THAT(faultOf(std::string(kLongestFormula, ' ') + "a"), HasSubstr("limit is 4096"));
}

TEST(Formula, MayHaveSpacesInAStep) {
    for (const char* text : {"formula expression=a == b ? min(a, 1) : 2 to=u8",
                             "formula to=u8 expression='a == b ? min(a, 1) : 2'",
                             "formula expression=\"a == b ? min(a, 1) : 2\" to=u8"}) {
        EXPECT_EQ(formatStep(parseStep(text)), "formula expression=\"a == b ? min(a, 1) : 2\" to=u8");
    }
}

TEST(Formula, AConstantNeedsNoOtherProgram) {
    const auto sourceFor = [](const char* step, const Shape& shape) {
        const Chain chain = chainOf(pipelineOf({step}), descOf(DType::U8, "hwc", shape));
        const Computation& formula = *chain.steps[0].computation;
        return formula
            .plan(formula.schedules({}).front(), Tile::of(formula.input()), Tile::of(formula.output()))
            .launches.at(0)
            .source;
    };
    EXPECT_EQ(sourceFor("formula expression=a*k1/width k1=2", {4, 8, 3}),
              sourceFor("formula expression=a*k1/width k1=0.3", {6, 16, 3}));
}

/// Random expressions over three inputs.
class Author {
public:
    Author(std::mt19937& random, bool isExact) : random_(&random) {
        std::ranges::copy_if(formulaFunctions(), std::back_inserter(functions_),
                             [=](const FormulaFunction& function) {
                                 return function.name != "negate" && (!isExact || function.ulps == 0);
                             });
    }

    // NOLINTNEXTLINE(misc-no-recursion)
    std::string write(int depth) {
        constexpr std::array kLeaves{"a",       "a",     "b",     "c",  "a[0]", "c[-1]", "x", "y",
                                     "channel", "image", "width", "k1", "2",    "0.3",   "-c"};
        if (depth == 0) {
            return kLeaves.at((*random_)() % kLeaves.size());
        }
        const FormulaFunction& function = functions_[(*random_)() % functions_.size()];
        std::vector<std::string> parts(function.arity);
        std::ranges::generate(
            parts, [&] { return write(depth - 1 - (depth > 1 ? static_cast<int>((*random_)() % 2) : 0)); });
        if (function.name == "?") {
            return fmt::format("({} ? {} : {})", parts[0], parts[1], parts[2]);
        }
        if (function.arity == 2 && std::isalpha(function.name.front()) == 0) {
            return fmt::format("({} {} {})", parts[0], function.name, parts[1]);
        }
        return fmt::format("{}({})", function.name, fmt::join(parts, ", "));
    }

private:
    std::mt19937* random_;
    std::vector<FormulaFunction> functions_;
};

/// Any type and layout, with some axes cut to length 1 where `mayBroadcast`.
Tensor randomOperand(Dims size, bool mayBroadcast, bool takesAnyBits, std::mt19937& random) {
    for (const Axis axis : kAllAxes) {
        size[axis] = mayBroadcast && random() % 4 == 0 ? 1 : size[axis];
    }
    const Layout layout =
        Layout::parse(std::array{"nhwc", "nhwc", "nchw", "nchw", "hwcn", "wchn"}.at(random() % 6));
    const TensorDesc desc{kAllDTypes.at(random() % kAllDTypes.size()), layout, size};
    return takesAnyBits ? randomBits(desc, random) : randomValues(desc, random);
}

class FormulaConformance : public testing::TestWithParam<int> {};

TEST_P(FormulaConformance, RandomFormulasAgreeWithTheReference) {
    std::mt19937 random(seeded()() + GetParam());
    const bool isExact = GetParam() != 0;
    Author author(random, isExact);
    for (int round = 0; round < (isSimulated() ? 6 : 16) && !HasFailure(); ++round) {
        const Dims size{1 + round % 2, std::array{3, 1, 4, 9}.at(random() % 4), 3,
                        std::array{16, 29, 5}.at(random() % 3)};
        const Tensor input = randomOperand(size, round % 4 == 0, isExact && round % 2 == 0, random);
        Pipeline pipeline{.steps = {loadOf(randomOperand(size, true, false, random), "b"),
                                    loadOf(randomOperand(size, true, isExact, random), "c"),
                                    parseStep("formula from=input,b,c k1=0.7")}};
        std::string text = author.write(3) + " + " + author.write(3);
        for (int channel = 1; channel < size.c && round % 3 == 0; ++channel) {
            text += "; " + author.write(2);
        }
        pipeline.steps[2].set("expression", text);
        pipeline.steps[2].set(
            "to", typeValue(round % 2 == 0 ? DType::F32 : kAllDTypes.at(random() % kAllDTypes.size())));
        const Chain chain = chainOf(pipeline, input.desc());
        const std::vector inputs{input, *chain.steps[0].loadedTensor(), *chain.steps[1].loadedTensor()};
        SCOPED_TRACE(fmt::format("{} on {}, {} and {}", formatStep(pipeline.steps[2]), input.desc().text(),
                                 inputs[1].desc().text(), inputs[2].desc().text()));

        const RunResult expected = referenceEngine().run(input, chain, {.countsFaults = true});
        Engine& engine = round % 3 == 1 ? otherSchedulesEngine() : openClEngine();
        const RunResult actual = engine.run(input, chain, {.countsFaults = isExact});
        EXPECT_EQ(
            disagreement(actual.output, expected.output, stepTolerance(chain.steps[2].computation, inputs)),
            "");
        if (isExact) {
            std::vector<std::string> notes = linesOf(actual.notes);
            if (engine.device().info().flushesSubnormals) {
                std::erase_if(notes,
                              [](const std::string& note) { return note.ends_with("on the reference"); });
            }
            EXPECT_EQ(notes, linesOf(expected.notes));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Each, FormulaConformance, testing::Range(0, 3));

TEST(FormulaFunctionConformance, EachIsWithinItsBound) {
    std::mt19937 random = seeded();
    const TensorDesc desc = descOf(DType::F32, "hwc", {2, isSimulated() ? 8 : 400, 2});
    std::vector<double> values = randomBits(desc, random).values();
    std::ranges::copy(randomValues(descOf(DType::F32, "hw", {1, desc.size.w * 2}), random).values(),
                      values.begin());
    const Tensor input = Tensor::fromValues(desc, values);
    std::vector<std::string> calls;
    for (const FormulaFunction& function : formulaFunctions()) {
        if (std::isalpha(function.name.front()) != 0 && function.name != "negate") {
            calls.push_back(fmt::format("{}(a[0]{})", function.name, function.arity == 2 ? ", a[1]" : ""));
        }
    }
    for (std::size_t first = 0; first < calls.size(); first += 8) {
        const auto some = std::span(calls).subspan(first, std::min<std::size_t>(8, calls.size() - first));
        const std::string step = fmt::format("formula expression={}", fmt::join(some, ";"));
        const Chain chain = chainOf(pipelineOf({step}), desc);
        EXPECT_EQ(
            disagreement(openClEngine().run(input, chain).output, referenceEngine().run(input, chain).output,
                         stepTolerance(chain.steps[0].computation, {input})),
            "")
            << step;
    }
}

TEST(FormulaFunctionConformance, ErfIsWithinItsBoundAllAlongItsRise) {
    const std::int64_t count = isSimulated() ? 40 : 40001;
    std::vector<double> values{0, -0.0, 1e-40, 1e30, -HUGE_VAL, NAN};
    for (std::int64_t i = 0; i < count; ++i) {
        values.push_back(-4.5 + 9.0 * static_cast<double>(i) / static_cast<double>(count));
    }
    const Tensor input = tensorOf(DType::F32, "hw", {1, std::ssize(values)}, values);
    const Chain chain = chainOf(pipelineOf({"formula expression=erf(a)"}), input.desc());
    const Tensor output = openClEngine().run(input, chain).output;
    EXPECT_EQ(disagreement(output, referenceEngine().run(input, chain).output,
                           stepTolerance(chain.steps[0].computation, {input})),
              "");
    EXPECT_EQ(extentOf(output).magnitude, 1);
}

TEST(FusionConformance, FormulasFuseWithTheirNeighboursAndKeepTheirBits) {
    std::mt19937 random = seeded();
    const Tensor input = randomValues(descOf(DType::U8, "hwc", {5, 27, 3}), random);
    Pipeline pipeline =
        pipelineOf({"lut from=input curve=gamma gamma=0.7", "formula name=f expression=a*k1-x k1=1.7 to=u8",
                    "formula from=f,mask expression=a/b;b;a+k1 k1=3", "normalize mean=1,2,3", "quantize"});
    pipeline.steps.insert(pipeline.steps.begin(),
                          loadOf(randomValues(descOf(DType::U8, "hw", {5, 27}), random), "mask"));
    const Chain chain = chainOf(pipeline, input.desc());
    EXPECT_EQ(stagesOf(chain, Fusion::PerElement, true).size(), 1);
    EXPECT_EQ(stagesOf(chain, Fusion::PerElement, true, {3, 6}).size(), 2);
    const RunResult expected = referenceEngine().run(input, chain, {.countsFaults = true});
    EXPECT_EQ(disagreement(referenceEngine().run(input, chain, {Fusion::On}).output, expected.output), "");
    for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
        const RunResult fused =
            engine->run(input, chain, {.tileLimit = {.rows = 2, .columns = 16}, .countsFaults = true});
        EXPECT_EQ(disagreement(fused.output, expected.output), "");
        EXPECT_EQ(linesOf(fused.notes), linesOf(expected.notes));
    }
}

}  // namespace
}  // namespace tl::test
