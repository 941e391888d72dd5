#include "core/io/onnx/sample_model.h"

#include <algorithm>

namespace tl {
namespace {

using Taps = std::array<double, 9>;

constexpr Taps kMean{1 / 9.0, 1 / 9.0, 1 / 9.0, 1 / 9.0, 1 / 9.0, 1 / 9.0, 1 / 9.0, 1 / 9.0, 1 / 9.0};
constexpr Taps kAcross{-1, 0, 1, -2, 0, 2, -1, 0, 1};
constexpr Taps kDown{-1, -2, -1, 0, 0, 0, 1, 2, 1};

/// One filter of the first layer, and the class that it speaks for.
struct Feature {
    Taps taps;
    std::array<double, 3> colors;
    double bias;
    std::size_t label;
};

constexpr std::array kLabels{"red",  "green",  "blue",          "yellow",
                             "dark", "bright", "upright edges", "level edges"};
constexpr double kThird = 1.0 / 3;
constexpr std::array<Feature, 10> kFeatures{{{kMean, {1, -1, 0}, -0.1, 0},
                                             {kMean, {-0.7, 1, -0.3}, -0.05, 1},
                                             {kMean, {-0.5, -0.5, 1}, -0.05, 2},
                                             {kMean, {0.3, 0.7, -1}, -0.2, 3},
                                             {kMean, {-kThird, -kThird, -kThird}, 0.25, 4},
                                             {kMean, {kThird, kThird, kThird}, -0.7, 5},
                                             {kAcross, {0.05, 0.05, 0.05}, 0, 6},
                                             {kAcross, {-0.05, -0.05, -0.05}, 0, 6},
                                             {kDown, {0.05, 0.05, 0.05}, 0, 7},
                                             {kDown, {-0.05, -0.05, -0.05}, 0, 7}}};

}  // namespace

Model sampleModel() {
    constexpr std::int64_t kFeatureCount = kFeatures.size();
    constexpr std::int64_t kClassCount = kLabels.size();
    std::vector<double> filters;
    std::vector<double> biases;
    std::vector<double> votes(kFeatureCount * kClassCount);
    for (const Feature& feature : kFeatures) {
        for (const double color : feature.colors) {
            std::ranges::transform(feature.taps, std::back_inserter(filters),
                                   [=](double tap) { return tap * color; });
        }
        votes[biases.size() * kClassCount + feature.label] = 20;
        biases.push_back(feature.bias);
    }
    const ModelAttribute twos{std::vector{2.0, 2.0}};
    return {.opset = 17,
            .inputs = {{"image", StoredType::F32, {{{{}, "batch"}, {3}, {{}, "height"}, {{}, "width"}}}}},
            .outputs = {{"probabilities", StoredType::F32, {{{{}, "batch"}, {kClassCount}}}}},
            .weights = {{"filters", Constant::of(StoredType::F32, {kFeatureCount, 3, 3, 3}, filters)},
                        {"biases", Constant::of(StoredType::F32, {kFeatureCount}, biases)},
                        {"votes", Constant::of(StoredType::F32, {kFeatureCount, kClassCount}, votes)}},
            .nodes = {{"Conv", {"image", "filters", "biases"}, {"responses"}},
                      {"Relu", {"responses"}, {"features"}},
                      {"MaxPool", {"features"}, {"pooled"}, {{"kernel_shape", twos}, {"strides", twos}}},
                      {"GlobalAveragePool", {"pooled"}, {"means"}},
                      {"Flatten", {"means"}, {"summary"}},
                      {"MatMul", {"summary", "votes"}, {"scores"}},
                      {"Softmax", {"scores"}, {"probabilities"}}},
            .labels = {kLabels.begin(), kLabels.end()}};
}

}  // namespace tl
