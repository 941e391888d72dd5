#include "core/devices/opencv/adapters.h"

#include <map>

#include <opencv2/imgproc.hpp>

#include "core/ops/elementwise.h"
#include "core/ops/support/linear_filter.h"

namespace tl::opencv {
namespace {

/// A step's values by their keys.
class Settings {
public:
    explicit Settings(const ChainStep& step) : args_(*step.arguments), computation_(step.computation.get()) {}

    const TensorDesc& in() const { return computation_->input(); }
    const TensorDesc& out() const { return computation_->output(); }
    int outDepth() const { return depthOf(out().dtype).value(); }
    template <class Kind>
    const Kind& as() const {
        return dynamic_cast<const Kind&>(*computation_);
    }

    bool flag(std::string_view key) const { return args_.flag(row(key)); }
    double number(std::string_view key) const { return args_.number(row(key)); }
    std::string word(std::string_view key) const {
        return std::get<std::string>(args_.value(row(key)).value());
    }
    /// For at most four channels.
    cv::Scalar perChannel(std::string_view key) const {
        const std::vector<double> values = args_.numbers(row(key));
        cv::Scalar scalar;
        for (int c = 0; c < in().size.c; ++c) {
            scalar[c] = values[c % values.size()];
        }
        return scalar;
    }

private:
    const Parameter& row(std::string_view key) const { return args_.operation().parameter(key); }

    Arguments args_;
    const Computation* computation_;
};

int borderOf(Border border) {
    constexpr std::array kBorders{cv::BORDER_REFLECT_101, cv::BORDER_REFLECT, cv::BORDER_REPLICATE,
                                  cv::BORDER_WRAP, cv::BORDER_CONSTANT};
    return kBorders[static_cast<std::size_t>(border)];
}

/// OpenCV's filters do not wrap, and fill only with 0.
std::optional<int> filterBorderOf(const FilterSettings& filter) {
    const bool isOffered =
        filter.border != Border::Wrap && (filter.border != Border::Constant || filter.fill == 0);
    return isOffered ? std::optional(borderOf(filter.border)) : std::nullopt;
}

ImageFunction lut(const Settings& step) {
    const auto channels = static_cast<int>(step.in().size.c);
    if (step.in().dtype != DType::U8 || step.out().size.c != channels) {
        return {};
    }
    cv::Mat1d entries(256, channels);
    for (int i = 0; i < 256 * channels; ++i) {
        const int value = i / channels;
        entries(i) = step.as<ElementwiseComputation>().apply(value, i % channels);
    }
    cv::Mat table;
    entries.reshape(channels, 1).convertTo(table, step.outDepth());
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
    if (step.in().size.c > 4 || step.in().hasAlpha || step.word("arithmetic") != "f32") {
        return {};
    }
    const auto channels = static_cast<int>(step.in().size.c);
    cv::Mat1d lines(channels, channels + 1, 0.0);
    for (int c = 0; c < channels; ++c) {
        lines(c, c) = step.perChannel("scale")[c] / step.perChannel("std")[c];
        lines(c, channels) =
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
    const FilterSettings& settings = step.as<LinearFilter>().settings();
    const std::optional<int> border = filterBorderOf(settings);
    if (!border || step.out().dtype != step.in().dtype) {
        return {};
    }
    return [=, side = settings.kernel.width, sigma = step.number("sigma")](const cv::Mat& in, cv::Mat& out) {
        cv::GaussianBlur(in, out, {side, side}, sigma, sigma, *border);
    };
}

}  // namespace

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
        {"filter", filter},
        {"gaussian_blur", gaussianBlur}};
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
