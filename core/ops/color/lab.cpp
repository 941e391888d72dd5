#include "core/ops/color/lab.h"

#include <cmath>

#include "core/ops/color/color_matrix.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/onnx/onnx_tensor.h"

namespace tl {
namespace {

// OpenCV's matrices, with X and Z as shares of the white point's.
constexpr double kWhiteX = 0.950456;
constexpr double kWhiteZ = 1.088754;
constexpr ColorMatrix kToXyz{{{{0.412453 / kWhiteX, 0.357580 / kWhiteX, 0.180423 / kWhiteX},
                               {0.212671, 0.715160, 0.072169},
                               {0.019334 / kWhiteZ, 0.119193 / kWhiteZ, 0.950227 / kWhiteZ}}}};
constexpr ColorMatrix kFromXyz{{{{3.2404813 * kWhiteX, -1.5371515, -0.4985363 * kWhiteZ},
                                 {-0.9692549 * kWhiteX, 1.8759900, 0.0415559 * kWhiteZ},
                                 {0.0556466 * kWhiteX, -0.2040413, 1.0573111 * kWhiteZ}}}};

constexpr double kKnee = 6.0 / 29;
/// The roots are counted from black's, so that dark colours keep their digits.
constexpr double kRootOfBlack = 4.0 / 29;

double rootOf(double share) {
    return share > kKnee * kKnee * kKnee ? std::cbrt(share) - kRootOfBlack : share / (3 * kKnee * kKnee);
}

double cubeOf(double root) {
    return root + kRootOfBlack > kKnee ? std::pow(root + kRootOfBlack, 3) : root * 3 * kKnee * kKnee;
}

/// From the three roots to L, a and b as shares of white.
ColorMatrix toLab(DType type) {
    const double lightness = isFloat(type) ? 1 : 1.0 / 100;
    const double chroma = isFloat(type) ? 1 : 1.0 / 255;
    const double neutral = isFloat(type) ? 0 : 128 * chroma;
    return {{{{0, 116 * lightness, 0, 0},
              {500 * chroma, -500 * chroma, 0, neutral},
              {0, 200 * chroma, -200 * chroma, neutral}}}};
}

ColorMatrix fromLab(DType type) {
    const auto [lightness, a, b] = toLab(type).rows;
    const double scale = 1 / lightness[1];
    return {{{{scale, 1 / a[0], 0, -a[3] / a[0]}, {scale, 0, 0, 0}, {scale, 0, 1 / b[2], -b[3] / b[2]}}}};
}

/// Three values with how far f32 arithmetic can be off in each.
struct Bounded {
    Color values{};
    Color errors{};

    Bounded through(const ColorMatrix& matrix) const {
        Bounded result{matrix(values), matrix.errorOf(values)};
        for (std::size_t i = 0; i < 9; ++i) {
            result.errors[i / 3] += std::abs(matrix.rows[i / 3][i % 3]) * errors[i % 3];
        }
        return result;
    }

    /// The kernel's powers come from a logarithm, whose error grows with it. Two curves then subtract a
    /// constant that is at most twice their result.
    Bounded through(double (*curve)(double)) const {
        Bounded result;
        for (std::size_t c = 0; c < 3; ++c) {
            result.values[c] = curve(values[c]);
            const double size = std::abs(result.values[c]);
            result.errors[c] =
                std::abs(curve(values[c] + errors[c]) - curve(values[c] - errors[c])) +
                (32 + 4 * std::log2(1 + size)) * kRoundoff * (size + std::min(2 * size, kRootOfBlack)) +
                kSmallestFloat;
        }
        return result;
    }
};

class LabConversion final : public PerPixelComputation {
public:
    LabConversion(const TensorDesc& input, bool makesLab)
        : PerPixelComputation(input, 3),
          makesLab_(makesLab),
          storing_(makesLab ? toLab(input.dtype) : fromLab(input.dtype)) {}

private:
    Bounded bounded(const Color& color) const {
        if (makesLab_) {
            return Bounded{color}
                .through([](double x) { return srgbTransfer(x, true); })
                .through(kToXyz)
                .through(rootOf)
                .through(storing_);
        }
        return Bounded{color}.through(storing_).through(cubeOf).through(kFromXyz).through(
            [](double x) { return srgbTransfer(x, false); });
    }

    /// Past this, a power would leave what a float holds. Such a colour, or one with a NaN, becomes NaN.
    static bool isColor(const Color& color) {
        return std::ranges::all_of(color, [](double value) { return std::abs(value) < 0x1p32; });
    }

    Color convert(const Color& color) const override {
        return isColor(color) ? bounded(color).values : Color{NAN, NAN, NAN};
    }
    OnnxValue convertInOnnx(const OnnxValue& colors) const override {
        constexpr double kSlope = 3 * kKnee * kKnee;
        if (makesLab_) {
            const OnnxValue shares = kToXyz(srgbTransfer(colors, true));
            return storing_(
                (shares / kSlope).unless(shares > kKnee * kKnee * kKnee, shares.pow(1.0 / 3) - kRootOfBlack));
        }
        const OnnxValue roots = storing_(colors);
        return srgbTransfer(
            kFromXyz((roots * kSlope).unless(roots > kKnee - kRootOfBlack, (roots + kRootOfBlack).pow(3))),
            false);
    }

    Color errorOf(const Color& color) const override {
        return isColor(color) ? bounded(color).errors : Color{};
    }

    Interval rangeOf(const Interval& input) const override {
        if (!makesLab_ || input.low < 0 || input.high > 1) {
            return {-HUGE_VAL, HUGE_VAL};
        }
        return isFloat(this->input().dtype) ? Interval{-128, 128} : Interval{0, 1};
    }

    std::vector<float> includeIn(ProgramSource& source) const override {
        source.define("CONVERT", makesLab_ ? "rgb_to_lab" : "lab_to_rgb")
            .define("LANE_COUNT", 8)
            .include("common/lanes.cl")
            .include("color/color.cl")
            .include("color/lab.cl");
        std::vector<float> matrices = (makesLab_ ? kToXyz : kFromXyz).floats(1);
        std::ranges::copy(storing_.floats(1), std::back_inserter(matrices));
        return matrices;
    }

    bool makesLab_;
    ColorMatrix storing_;
};

}  // namespace

std::shared_ptr<const Computation> makeLabConversion(const TensorDesc& input, bool makesLab) {
    return std::make_shared<LabConversion>(input, makesLab);
}

}  // namespace tl
