#include "core/devices/opencv/adapters.h"

#include <map>

#include <opencv2/imgproc.hpp>

#include "core/devices/opencv/settings.h"
#include "core/ops/filters/linear_filter.h"
#include "core/ops/fusion/elementwise.h"

namespace tl::opencv {
namespace {

/// OpenCV's filters do not wrap, and fill only with 0.
std::optional<int> filterBorderOf(const FilterSettings& filter) {
    const bool isOffered =
        filter.border != Border::Wrap && (filter.border != Border::Constant || filter.fill == 0);
    return isOffered ? std::optional(borderOf(filter.border)) : std::nullopt;
}

ImageFunction lut(const Settings& step) {
    const auto count = static_cast<int>(step.in().size.c);
    if (step.in().dtype != DType::U8 || step.out().size.c != count) {
        return {};
    }
    cv::Mat1d entries(256, count);
    for (int i = 0; i < 256 * count; ++i) {
        const int value = i / count;
        entries(i) = step.as<ElementwiseComputation>().apply(value, i % count);
    }
    cv::Mat table;
    entries.reshape(count, 1).convertTo(table, step.outDepth());
    return [table](const cv::Mat& in, cv::Mat& out) { cv::LUT(in, table, out); };
}

ImageFunction depthConvert(const Settings& step) {
    if (step.word("policy") != "saturate" || step.word("rounding") != "nearest_even" ||
        step.number("shift") != 0) {
        return {};
    }
    const DType to = step.out().dtype;
    const double factor = step.flag("rescale")
                              ? nominalRange(to).high / nominalRange(step.in().dtype).high
                              : std::exp2(step.number("fraction_bits") * (isFloat(to) ? -1 : 1));
    return [factor, depth = step.outDepth()](const cv::Mat& in, cv::Mat& out) {
        in.convertTo(out, depth, factor);
    };
}

ImageFunction normalize(const Settings& step) {
    if (step.in().size.c > 4 || step.in().hasAlpha() || step.word("arithmetic") != "f32") {
        return {};
    }
    const auto count = static_cast<int>(step.in().size.c);
    cv::Mat1d lines(count, count + 1, 0.0);
    for (int c = 0; c < count; ++c) {
        lines(c, c) = step.perChannel("scale")[c] / step.perChannel("std")[c];
        lines(c, count) =
            (step.perChannel("bias")[c] - step.perChannel("mean")[c]) / step.perChannel("std")[c];
    }
    return [lines, depth = step.outDepth(), floats = cv::Mat()](const cv::Mat& in, cv::Mat& out) mutable {
        in.convertTo(floats, CV_32F);
        cv::transform(floats, floats, lines);
        floats.convertTo(out, depth);
    };
}

ImageFunction filter(const Settings& step) {
    const FilterSettings& settings = step.as<LinearFilter>().settings();
    const std::optional<int> border = filterBorderOf(settings);
    if (!border || settings.keepsAlpha) {
        return {};
    }
    const cv::Mat kernel =
        cv::Mat(settings.kernel.weights).reshape(1, settings.kernel.height) / settings.divisor;
    return [=, depth = step.outDepth(), offset = settings.offset](const cv::Mat& in, cv::Mat& out) {
        cv::filter2D(in, out, depth, kernel, {-1, -1}, offset, *border);
    };
}

ImageFunction gaussianBlur(const Settings& step) {
    const std::optional<int> border =
        filterBorderOf({.border = static_cast<Border>(step.choice("border")), .fill = step.number("fill")});
    const bool weighsAlpha = step.in().alpha == Alpha::Straight && step.flag("weigh_alpha");
    if (!border || weighsAlpha || step.out().dtype != step.in().dtype) {
        return {};
    }
    const double sigma = step.number("sigma");
    return [=, side = sigma == 0 ? 1 : 2 * static_cast<int>(step.number("radius")) + 1](const cv::Mat& in,
                                                                                        cv::Mat& out) {
        cv::GaussianBlur(in, out, {side, side}, sigma, sigma, *border);
    };
}

}  // namespace

int borderOf(Border border) {
    constexpr std::array kBorders{cv::BORDER_REFLECT_101, cv::BORDER_REFLECT, cv::BORDER_REPLICATE,
                                  cv::BORDER_WRAP, cv::BORDER_CONSTANT};
    return kBorders[static_cast<std::size_t>(border)];
}

std::optional<int> depthOf(DType type) {
    constexpr std::array<std::optional<int>, kAllDTypes.size()> kDepths{CV_8U,        CV_8S,  CV_16U, CV_16S,
                                                                        std::nullopt, CV_32S, CV_16F, CV_32F};
    return kDepths[static_cast<std::size_t>(type)];
}

ImageFunction adapterFor(const ChainStep& step) {
    static const std::map<std::string_view, ImageFunction (*)(const Settings&)> adapters{
        {"lut", lut},
        {"depth_convert", depthConvert},
        {"normalize", normalize},
        {"conv2d", conv2d},
        {"filter", filter},
        {"gaussian_blur", gaussianBlur},
        {"resize", resize},
        {"crop", crop},
        {"pad", pad},
        {"orient", orient},
        {"channels", channels},
        {"color", color},
        {"quantize", quantize},
        {"dequantize", dequantize},
        {"pool", pool},
        {"median", median},
        {"unsharp_mask", unsharpMask},
        {"edges", edges},
        {"warp", warp},
        {"morphology", morphology},
        {"bilateral", bilateral},
        {"equalize", equalize},
        {"auto_threshold", autoThreshold},
        {"demosaic", demosaic},
        {"color_adjust", colorAdjust}};
    const Settings settings(step);
    const auto fits = [](const TensorDesc& desc) {
        return depthOf(desc.dtype) && desc.size.c <= CV_CN_MAX &&
               desc.size.product() / desc.size.n <= INT_MAX;
    };
    const auto found = adapters.find(step.operation->name);
    return found != adapters.end() && fits(settings.in()) && fits(settings.out()) ? found->second(settings)
                                                                                  : ImageFunction();
}

}  // namespace tl::opencv
