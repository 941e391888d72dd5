// Wiring, and the operations on axes, on shapes that the walk over all operations does not reach.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/base/errors.h"
#include "core/io/input/input.h"
#include "core/pipeline/chain_edits.h"
#include "core/pipeline/step_text.h"
#include "core/pipeline/wiring.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

std::vector<Step> stepsOf(const std::vector<std::string>& texts) {
    return pipelineOf(texts).steps;
}

/// "median<0 formula<1,0": each step's operation and the nodes that it reads.
std::string wiringOf(const std::vector<Step>& steps) {
    std::vector<std::string> parts;
    for (int number = 1; number <= std::ssize(steps); ++number) {
        parts.push_back(fmt::format("{}<{}", steps[number - 1].operation().name,
                                    fmt::join(inputNodesOf(steps, number), ",")));
    }
    return fmt::format("{}", fmt::join(parts, " "));
}

std::vector<Step> darkFrameChain() {
    return stepsOf({"median name=m", "load name=dark", "formula from=m,dark", "edges"});
}

TEST(ChainEdits, AStraightChainGetsNoNames) {
    const std::vector<Step> steps = stepsOf({"median", "edges", "orient"});
    EXPECT_EQ(moveStep(steps, 1, 3).steps, stepsOf({"edges", "orient", "median"}));
    EXPECT_EQ(moveStep(steps, 3, 2).steps, stepsOf({"median", "orient", "edges"}));
    EXPECT_EQ(removeStep(steps, 2), stepsOf({"median", "orient"}));
    EXPECT_EQ(insertStep(steps, 1, parseStep("formula")).steps,
              stepsOf({"median", "formula", "edges", "orient"}));
}

TEST(ChainEdits, ANewStepJoinsTheBranchThatItFollows) {
    EXPECT_EQ(wiringOf(insertStep(darkFrameChain(), 1, parseStep("pad")).steps),
              "median<0 pad<1 load< formula<2,3 edges<4");
    EXPECT_EQ(wiringOf(insertStep(darkFrameChain(), 2, parseStep("pad")).steps),
              "median<0 load< pad<2 formula<1,3 edges<4");
    EXPECT_EQ(wiringOf(insertStep(stepsOf({"median", "edges"}), 1, parseStep("load")).steps),
              "median<0 load< edges<1");
    EXPECT_EQ(wiringOf(insertStep(stepsOf({"median", "load", "load"}), 3, parseStep("formula")).steps),
              "median<0 load< load< formula<1,2,3");
}

TEST(ChainEdits, ReadersOfARemovedStepReadItsInput) {
    EXPECT_EQ(wiringOf(removeStep(darkFrameChain(), 1)), "load< formula<0,1 edges<2");
    EXPECT_EQ(wiringOf(removeStep(darkFrameChain(), 2)), "median<0 formula<1 edges<2");
    EXPECT_EQ(wiringOf(removeStep(darkFrameChain(), 3)), "median<0 load< edges<1");
    // c must not become b.
    const std::vector<Step> gap =
        removeStep(stepsOf({"load name=p", "load name=q", "formula from=input,p,q"}), 1);
    EXPECT_EQ(gap.back().from(), (std::vector<std::string>{"input", "p", "q"}));
}

TEST(ChainEdits, AMovedStepTakesItsLoadsAlong) {
    EXPECT_EQ(wiringOf(moveStep(darkFrameChain(), 2, 1).steps), "load< median<0 formula<2,1 edges<3");
    EXPECT_EQ(wiringOf(moveStep(darkFrameChain(), 3, 1).steps), "load< formula<0,1 median<2 edges<3");
    EXPECT_EQ(wiringOf(moveStep(darkFrameChain(), 1, 3).steps), "load< formula<0,1 median<2 edges<3");
    EXPECT_EQ(wiringOf(moveStep(darkFrameChain(), 4, 3).steps), "median<0 load< edges<1 formula<3,2");
    EXPECT_THROW(moveStep(stepsOf({"median name=m", "formula from=input,m"}), 2, 1), UserError);
}

TEST(ChainEdits, ReadersFollowANewName) {
    EXPECT_EQ(renameStep(darkFrameChain(), 2, "bias")[2].from().back(), "bias");
    EXPECT_THROW(renameStep(darkFrameChain(), 2, "m"), UserError);
    const EditedChain replaced =
        connectNewSource(darkFrameChain(), 3, 1, parseStep("load file=/a/other.png"));
    EXPECT_EQ(wiringOf(replaced.steps), wiringOf(darkFrameChain()));
    EXPECT_EQ(replaced.steps[1].name(), "other");
}

TEST(Branches, RenamingOrMovingAStepRecomputesNothing) {
    const KeyedTensor input(tensorOf(DType::U8, "hw", {1, 3}, {9, 4, 7}));
    const auto evaluate = [&](const std::vector<std::string>& steps) {
        return referenceEngine().evaluate(input, chainOf(pipelineOf(steps), input.tensor.desc()));
    };
    evaluate({"median name=p", "edges name=q from=input", "formula from=p,q expression=a-b"});
    const std::vector<Result> moved =
        evaluate({"edges name=e", "median name=m from=input", "formula from=m,e expression=a-b"});
    EXPECT_TRUE(std::ranges::all_of(moved, &Result::isCached));
    EXPECT_FALSE(evaluate({"edges name=e", "median name=m from=input", "formula from=e,m expression=a-b"})
                     .back()
                     .isCached);
}

TEST(Branches, AFailedBranchLeavesTheOthersRunning) {
    const KeyedTensor input(tensorOf(DType::U8, "hw", {1, 3}, {9, 4, 7}));
    const std::vector<Result> results = referenceEngine().evaluate(
        input, chainOf(pipelineOf({"crop size=9", "edges", "median from=input"}), input.tensor.desc()));
    EXPECT_FALSE(results[2].tensor);
    EXPECT_TRUE(results[3].tensor);
}

struct Workload {
    DType dtype;
    const char* layout;
    Shape shape;
    std::vector<std::string> steps;
};

class AxesConformance : public testing::TestWithParam<Workload> {};

TEST_P(AxesConformance, WholeAndTiledAgreeWithTheReference) {
    const Workload& work = GetParam();
    std::mt19937 random = seeded();
    const TensorDesc desc = descOf(work.dtype, work.layout, work.shape);
    if (isSimulated() && desc.elementCount() > 20000) {
        GTEST_SKIP() << "the tensor is too large for the simulator";
    }
    const Chain chain = chainOf(pipelineOf(work.steps), desc);
    const Tensor input = chain.steps.back().computation->relativeError() ? randomValues(desc, random)
                                                                         : randomBits(desc, random);
    const Tensor expected = referenceEngine().run(input, chain).output;
    const Tolerance tolerance =
        work.steps.size() == 1 ? stepTolerance(chain.steps[0].computation, {input}) : Tolerance();
    const Dims size = expected.desc().size;
    const bool reduces = work.steps.back().starts_with("reduce");
    const TileLimit limit = reduces
                                ? TileLimit{7, 1, 700}
                                : TileLimit{divideUp(size.n, 3), divideUp(size.h, 2), divideUp(size.w, 2)};
    for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
        const Tensor whole = engine->run(input, chain).output;
        EXPECT_EQ(disagreement(whole, expected, tolerance), "");
        EXPECT_EQ(disagreement(engine->run(input, chain, {.tileLimit = limit}).output, whole), "")
            << "in tiles";
    }
}

TEST(MaskConformance, ALargeOneServesEachImageOfABatch) {
    if (isSimulated()) {
        GTEST_SKIP() << "the mask is too large for the simulator";
    }
    std::mt19937 random = seeded();
    // A GPU's groups take the images in turns, and these end in the middle of a group.
    const Tensor input = randomValues(descOf(DType::U8, "nhwc", {3, 1201, 1747, 1}), random);
    const Tensor mask = randomValues(descOf(DType::U8, "hw", {1201, 1747}), random);
    Pipeline pipeline = pipelineOf({"formula from=input,mask expression=max(a,b) to=u8"});
    pipeline.steps.insert(pipeline.steps.begin(), loadOf(mask, "mask"));
    std::vector<double> expected = input.values();
    for (std::int64_t i = 0; i < std::ssize(expected); ++i) {
        expected[i] = std::max(expected[i], mask.at(i % mask.desc().elementCount()));
    }
    for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
        EXPECT_EQ(disagreement(runOn(*engine, input, pipeline), Tensor::fromValues(input.desc(), expected)),
                  "");
    }
}

using enum DType;

INSTANTIATE_TEST_SUITE_P(
    Each, AxesConformance,
    testing::Values(
        Workload{U8, "hwc", {301, 333, 3}, {"reduce kind=sum axes=h,w"}},
        Workload{U16, "hwc", {301, 333, 3}, {"reduce kind=argmax"}},
        Workload{F32, "hwc", {301, 333, 2}, {"reduce kind=std axes=h,w"}},
        Workload{F16, "nchw", {3, 2, 41, 53}, {"reduce kind=mean axes=n,h,w"}},
        Workload{U8, "nchw", {3, 2, 41, 53}, {"reduce kind=argmax axes=n,w"}},
        Workload{S32, "hw", {150, 2300}, {"reduce kind=mean axes=h"}},
        Workload{U8, "hw", {150, 43}, {"reduce kind=argmax axes=h"}},
        Workload{U32, "hwc", {5, 13, 21}, {"reduce kind=min axes=c"}},
        Workload{F32, "nnchw", {3, 4, 2, 5, 9}, {"reduce kind=max axes=0,2,4"}},
        Workload{F16, "nnchw", {3, 4, 2, 5, 9}, {"permute axes=3,1,2,0,4"}},
        Workload{U8, "nnchw", {3, 4, 2, 5, 9}, {"permute axes=1,0,3,4,2"}},
        Workload{U8, "hwnn", {5, 9, 3, 4}, {"slice axis=-1 step=-2"}},
        Workload{U16, "hwc", {6, 37, 4}, {"slice axis=c start=2 step=-1"}},
        Workload{
            S8, "nnhwc", {3, 4, 2, 9, 3}, {"slice name=s axis=1 stop=1", "concat from=s,input,s axis=1"}},
        Workload{U8,
                 "hwc",
                 {6, 37, 3},
                 {"transpose name=t layout=chw", "slice name=s axis=c stop=1", "concat from=input,s,t"}},
        Workload{F16, "hwc", {6, 7, 24}, {"slice name=s axis=c stop=3", "concat from=input,s,input"}},
        Workload{U8, "hw", {6, 37}, {"orient name=o flip=horizontal", "concat from=input,o axis=n"}},
        Workload{U8,
                 "nnchw",
                 {3, 4, 2, 5, 9},
                 {"reduce name=r kind=max axes=1,h", "formula from=input,r expression=b-a+image"}},
        Workload{U8,
                 "nnchw",
                 {3, 4, 2, 5, 9},
                 {"reduce name=r kind=max axes=0,c", "formula from=r,input expression=b-a"}},
        Workload{U8,
                 "hwc",
                 {40, 21, 3},
                 {"median", "orient rotate=90", "filter preset=emboss border=wrap", "reshape shape=-1"}},
        Workload{U8, "w", {77}, {"pad pads=1", "median"}}));

}  // namespace
}  // namespace tl::test
