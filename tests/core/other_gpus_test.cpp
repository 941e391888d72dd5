// Devices that are not at hand: their limits are simulated, and their compilers get our programs.

#include <cstdlib>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/devices/scheduling/pieces.h"
#include "core/devices/scheduling/schedule_order.h"
#include "core/io/files.h"
#include "core/measure/self_test_cases.h"
#include "core/ops/device_plan.h"
#include "core/ops/filters/fixed_point_weights.h"
#include "core/pipeline/step_text.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/environment.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

struct PlannedLaunch {
    std::string step;
    Schedule schedule;
    Launch launch;
};

/// Those of every schedule that the self-test's cases get on such a device.
std::vector<PlannedLaunch> launchesOn(const DeviceTraits& device) {
    std::vector<PlannedLaunch> all;
    for (const Operation* operation : builtInOperations()) {
        for (const SelfTestCase& each : selfTestCasesOf(*operation)) {
            const auto computation = chainOf({.steps = {each.step}}, each.input).steps[0].computation;
            for (const Schedule& schedule :
                 computation ? computation->schedules(device) : std::vector<Schedule>()) {
                for (const Launch& launch :
                     computation->plan(schedule, Tile::of(each.input), Tile::of(computation->output()))
                         .launches) {
                    all.push_back({formatStep(each.step).substr(0, 60), schedule, launch});
                }
            }
        }
    }
    return all;
}

TEST(OtherGpus, SchedulesKeepToSmallLimits) {
    for (const DeviceTraits& device : everHumblerTraits({.maxGroupSize = 256, .localBytes = 48 << 10})) {
        for (const auto& [step, schedule, launch] : launchesOn(device)) {
            EXPECT_LE(launch.group[0] * launch.group[1], device.maxGroupSize)
                << step << ", " << schedule.name();
            for (const KernelArgument& argument : launch.arguments) {
                EXPECT_LE(argument.kind == KernelArgument::Kind::LocalMemory ? argument.number : 0,
                          device.localBytes)
                    << step;
            }
        }
    }
}

TEST(OtherGpus, SubGroupsHaveTheDevicesSize) {
    for (const int size : {0, 8, 16, 32}) {
        std::set<int> asked{0};
        for (const PlannedLaunch& each :
             launchesOn({.maxGroupSize = 512, .localBytes = 64 << 10, .subGroupSize = size})) {
            asked.insert(each.schedule.subGroupSize);
        }
        EXPECT_EQ(asked, (std::set{0, size}));
    }
}

// scripts/cross-compile sets TL_COMPILER to a command that takes a file's name last. With TL_EVERY_PROGRAM,
// it gets every variant, and otherwise the first program of each kernel.
TEST(OtherGpus, ProgramsCompile) {
    const char* compiler = std::getenv("TL_COMPILER");
    if (compiler == nullptr) {
        GTEST_SKIP() << "scripts/cross-compile runs this";
    }
    const char* subGroup = std::getenv("TL_SUB_GROUP_SIZE");
    const DeviceTraits device{.computeUnits = 32,
                              .maxGroupSize = 256,
                              .localBytes = 64 << 10,
                              .subGroupSize = subGroup ? std::stoi(subGroup) : 0,
                              .hasHalf = true};
    const ScratchDir folder;
    std::set<std::string> compiled;
    for (const auto& [step, schedule, launch] : launchesOn(device)) {
        if (compiled.insert(std::getenv("TL_EVERY_PROGRAM") ? launch.source : launch.kernel).second) {
            writeFile(folder / "program.cl", launch.source);
            // NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own setting.
            EXPECT_EQ(std::system(
                          fmt::format("cd '{}' && {} program.cl", (folder / "").string(), compiler).c_str()),
                      0)
                << launch.kernel << " of " << step << ", " << schedule.name();
        }
    }
}

TEST(OtherGpus, FixedPointWeightsAreExactOrRefused) {
    const std::vector<double> weights{0.375, -5, 65793, 0};
    const FixedPointWeights fixed = FixedPointWeights::of({2, 2, weights}).value();
    for (std::size_t i = 0; i < weights.size(); ++i) {
        const FixedPointWeights::Digits& digits = fixed.weights[i];
        EXPECT_EQ((((digits[3] * 256.0 + digits[2]) * 256 + digits[1]) * 256 + digits[0]) * fixed.unit,
                  weights[i]);
    }
    EXPECT_FALSE(FixedPointWeights::of({1, 2, {1, 1e-7}}));
}

TEST(Pieces, CoverEachGroupOnceAndSettleNearATenthOfASecond) {
    constexpr double kMsPerGroup = 0.7;
    for (const std::array<std::int64_t, 3> groups :
         {std::array<std::int64_t, 3>{9001, 1, 1}, {7, 501, 3}, {300, 5, 4}, {2, 3, 999}}) {
        for (const bool cutsRows : {false, true}) {
            PieceCutter cutter(groups, cutsRows, 2, 1e6);
            std::int64_t largest = 0;
            std::int64_t done = 0;
            while (done < cutter.totalGroups()) {
                const Piece piece = cutter.pieceAfter(done);
                ASSERT_EQ((piece.first[2] * groups[1] + piece.first[1]) * groups[0] + piece.first[0], done);
                ASSERT_TRUE(piece.first[0] + piece.count[0] <= groups[0] &&
                            piece.first[1] + piece.count[1] <= groups[1]);
                ASSERT_TRUE(piece.count[0] == groups[0] || (cutsRows && piece.groups() == piece.count[0]));
                cutter.learn(piece, kMsPerGroup * static_cast<double>(piece.groups()));
                largest = std::max(largest, piece.groups());
                done += piece.groups();
            }
            EXPECT_EQ(done, cutter.totalGroups());
            EXPECT_THAT(largest,
                        testing::AllOf(testing::Ge(100),
                                       testing::Le(cutsRows ? 215 : std::max<std::int64_t>(215, groups[0]))));
        }
    }
}

TEST(Pieces, GiveTheSameBitsAsTiles) {
    std::mt19937 random = seeded();
    const Tensor input = randomValues(descOf(DType::U8, "hwc", {1500, 1500, 3}), random);
    const Pipeline pipeline = pipelineOf({"gaussian_blur sigma=60"});
    const Chain chain = chainOf(pipeline, input.desc());
    // Tiles this thin are too quick to be cut, so they show what the pieces must give.
    const DeviceTraits smallGpu{.computeUnits = 2};
    ASSERT_TRUE(
        needsPieces(pessimisticMs(*chain.steps[0].computation, Tile::of(input.desc()), smallGpu), smallGpu));
    for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
        EXPECT_EQ(disagreement(runOn(*engine, input, pipeline),
                               runOn(*engine, input, pipeline, {.tileLimit = {.rows = 200}})),
                  "");
    }
}

}  // namespace
}  // namespace tl::test
