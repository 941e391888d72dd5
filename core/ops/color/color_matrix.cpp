#include "core/ops/color/color_matrix.h"

#include "core/ops/common/rounding_error.h"
#include "core/ops/onnx/onnx_tensor.h"

namespace tl {
namespace {

/// How luma of 0..1 and chroma of -0.5..0.5 are stored, in shares of white.
struct Levels {
    double black = 0;
    double lumaSpan = 1;
    double neutral = 0.5;
    double chromaSpan = 1;

    Levels(SignalRange range, DType type) {
        // 16-bit video has the 8-bit levels in its high byte.
        const double level = type == DType::U16 ? 256.0 / 65535 : 1.0 / 255;
        if (!isFloat(type) || range == SignalRange::Limited) {
            neutral = 128 * level;
        }
        if (range == SignalRange::Limited) {
            black = 16 * level;
            lumaSpan = 219 * level;
            chromaSpan = 224 * level;
        }
    }
};

Color lumaWeights(LumaStandard standard) {
    return standard == LumaStandard::Bt601 ? Color{0.299, 0.587, 0.114} : Color{0.2126, 0.7152, 0.0722};
}

class MatrixConversion final : public PerPixelComputation {
public:
    MatrixConversion(const TensorDesc& input, int colors, const ColorMatrix& matrix)
        : PerPixelComputation(input, colors), matrix_(matrix) {}

private:
    OnnxValue convertInOnnx(const OnnxValue& colors) const override { return matrix_(colors); }

    Color convert(const Color& color) const override { return matrix_(color); }
    Color errorOf(const Color& color) const override { return matrix_.errorOf(color); }
    Interval rangeOf(const Interval& input) const override {
        return matrix_.rangeOf(input, output().colorChannels());
    }

    std::vector<float> includeIn(ProgramSource& source) const override {
        source.define("CONVERT", "apply_matrix").define("TAKES_LEVELS", 1).include("color/color.cl");
        return matrix_.floats(nominalRange(input().dtype).high);
    }

    ColorMatrix matrix_;
};

}  // namespace

std::shared_ptr<const Computation> makeMatrixConversion(const TensorDesc& input, int colors,
                                                        const ColorMatrix& matrix) {
    return std::make_shared<MatrixConversion>(input, colors, matrix);
}

double srgbTransfer(double x, bool makesLinear) {
    if (makesLinear) {
        return x > 0.04045 ? std::pow((x + 0.055) / 1.055, 2.4) : x / 12.92;
    }
    return x > 0.0031308 ? 1.055 * std::pow(x, 1 / 2.4) - 0.055 : x * 12.92;
}

ColorMatrix ColorMatrix::toYCbCr(LumaStandard standard, SignalRange range, DType type) {
    const auto [r, g, b] = lumaWeights(standard);
    const Levels levels(range, type);
    const double blue = levels.chromaSpan / (2 * (1 - b));
    const double red = levels.chromaSpan / (2 * (1 - r));
    return {{{{r * levels.lumaSpan, g * levels.lumaSpan, b * levels.lumaSpan, levels.black},
              {-r * blue, -g * blue, (1 - b) * blue, levels.neutral},
              {(1 - r) * red, -g * red, -b * red, levels.neutral}}}};
}

ColorMatrix ColorMatrix::fromYCbCr(LumaStandard standard, SignalRange range, DType type) {
    const auto [r, g, b] = lumaWeights(standard);
    const Levels levels(range, type);
    const double luma = 1 / levels.lumaSpan;
    const double blue = 2 * (1 - b) / levels.chromaSpan;
    const double red = 2 * (1 - r) / levels.chromaSpan;
    ColorMatrix matrix{{{{luma, 0, red}, {luma, -blue * b / g, -red * r / g}, {luma, blue, 0}}}};
    for (std::array<double, 4>& row : matrix.rows) {
        row[3] = -row[0] * levels.black - (row[1] + row[2]) * levels.neutral;
    }
    return matrix;
}

Color ColorMatrix::operator()(const Color& color) const {
    Color result{};
    std::ranges::transform(rows, result.begin(), [&](const auto& row) {
        return row[0] * color[0] + row[1] * color[1] + row[2] * color[2] + row[3];
    });
    return result;
}

Color ColorMatrix::errorOf(const Color& color) const {
    Color errors{};
    std::ranges::transform(rows, errors.begin(), [&](const auto& row) {
        Terms terms;
        for (const double term : {row[0] * color[0], row[1] * color[1], row[2] * color[2], row[3]}) {
            terms.add(term);
        }
        return terms.magnitude() > limitsOf(DType::F32).high ? HUGE_VAL : terms.error(3);
    });
    return errors;
}

Interval ColorMatrix::rangeOf(const Interval& input, std::int64_t results) const {
    Interval range{HUGE_VAL, -HUGE_VAL};
    for (const std::array<double, 4>& row : std::span(rows).first(results)) {
        Gain gain;
        for (const double weight : std::span(row).first(3)) {
            gain.add(weight);
        }
        range = {std::min(range.low, gain.of(input).low + row[3]),
                 std::max(range.high, gain.of(input).high + row[3])};
    }
    return range;
}

std::vector<float> ColorMatrix::floats(double white) const {
    std::vector<float> all;
    for (std::array<double, 4> row : rows) {
        row[3] *= white;
        all.insert(all.end(), row.begin(), row.end());
    }
    return all;
}

OnnxValue ColorMatrix::operator()(const OnnxValue& planes) const {
    std::vector<double> weights;
    std::vector<double> offsets;
    for (const std::array<double, 4>& row : rows) {
        weights.insert(weights.end(), row.begin(), row.end() - 1);
        offsets.push_back(row.back());
    }
    return planes.apply("Conv", {planes.constant({3, 3, 1, 1}, weights), planes.constant({3}, offsets)});
}

OnnxValue srgbTransfer(const OnnxValue& x, bool makesLinear) {
    return makesLinear ? (x / 12.92).unless(x > 0.04045, ((x + 0.055) / 1.055).pow(2.4))
                       : (x * 12.92).unless(x > 0.0031308, x.pow(1 / 2.4) * 1.055 - 0.055);
}

}  // namespace tl
