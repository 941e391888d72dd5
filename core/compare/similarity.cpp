#include "core/compare/similarity.h"

#include <cmath>
#include <numeric>

#include <opencv2/imgproc.hpp>

#include "core/base/parallel.h"
#include "core/tensor/element.h"
#include "core/tensor/summary.h"

namespace tl {
namespace {

constexpr int kWindow = 7;
constexpr std::int64_t kBandRows = 32;

cv::Mat1d planeOf(const Tensor& tensor, const Region& region) {
    const Dims strides = tensor.desc().strides();
    const DType type = tensor.desc().dtype;
    cv::Mat1d plane(static_cast<int>(region.size.h), static_cast<int>(region.size.w));
    for (int y = 0; y < plane.rows; ++y) {
        const std::int64_t first = region.origin.dot(strides) + y * strides.h;
        for (int x = 0; x < plane.cols; ++x) {
            plane(y, x) = loadElement(type, tensor.bytes().data(), first + x * strides.w);
        }
    }
    return plane;
}

/// For each window that lies wholly inside.
cv::Mat1d windowMeans(const cv::Mat& values) {
    cv::Mat means;
    cv::blur(values, means, {kWindow, kWindow});
    return means(cv::Rect(kWindow / 2, kWindow / 2, values.cols - kWindow + 1, values.rows - kWindow + 1));
}

double sumOfSimilarities(const cv::Mat1d& a, const cv::Mat1d& b, double range) {
    constexpr double kSampleCorrection = kWindow * kWindow / (kWindow * kWindow - 1.0);
    if (!cv::checkRange(a) || !cv::checkRange(b)) {
        return NAN;
    }
    if (cv::norm(a, b, cv::NORM_INF) == 0) {
        return static_cast<double>(a.rows - kWindow + 1) * (a.cols - kWindow + 1);
    }
    const double meanFloor = std::pow(0.01 * range, 2);
    const double varianceFloor = std::pow(0.03 * range, 2);
    const cv::Mat1d meanA = windowMeans(a);
    const cv::Mat1d meanB = windowMeans(b);
    const cv::Mat1d squares = windowMeans(a.mul(a) + b.mul(b));
    const cv::Mat1d products = windowMeans(a.mul(b));
    double sum = 0;
    for (int y = 0; y < meanA.rows; ++y) {
        for (int x = 0; x < meanA.cols; ++x) {
            const double product = meanA(y, x) * meanB(y, x);
            const double square = meanA(y, x) * meanA(y, x) + meanB(y, x) * meanB(y, x);
            sum += (2 * product + meanFloor) *
                   (2 * kSampleCorrection * (products(y, x) - product) + varianceFloor) /
                   ((square + meanFloor) * (kSampleCorrection * (squares(y, x) - square) + varianceFloor));
        }
    }
    return sum;
}

}  // namespace

double dataRangeOf(const Tensor& expected) {
    if (!isFloat(expected.desc().dtype)) {
        return limitsOf(expected.desc().dtype).width();
    }
    const Statistics values = summarize(expected, expected.desc().whole()).total();
    return values.max > values.min ? values.max - values.min : 1;
}

std::optional<double> structuralSimilarity(const Tensor& actual, const Tensor& expected, double range) {
    requireSameSize(actual.desc(), expected.desc());
    const Dims size = actual.desc().size;
    const Dims windows = size - Dims{0, 0, kWindow - 1, kWindow - 1};
    if (windows.h < 1 || windows.w < 1) {
        return std::nullopt;
    }
    const std::int64_t bands = (windows.h + kBandRows - 1) / kBandRows;
    std::vector<double> sums(size.n * bands * size.c);
    parallelFor(std::ssize(sums), [&](std::int64_t i) {
        const std::int64_t top = i / size.c % bands * kBandRows;
        const Region band{{i / size.c / bands, i % size.c, top, 0},
                          {1, 1, std::min(kBandRows + kWindow - 1, size.h - top), size.w}};
        sums[i] = sumOfSimilarities(planeOf(actual, band), planeOf(expected, band), range);
    });
    const double mean = std::reduce(sums.begin(), sums.end()) / static_cast<double>(windows.product());
    return std::isfinite(mean) ? std::optional(mean) : std::nullopt;
}

}  // namespace tl
