#include <algorithm>
#include <map>

#include <opencv2/imgproc.hpp>

#include "core/devices/opencv/settings.h"
#include "core/ops/common/padding.h"
#include "core/ops/filters/linear_filter.h"
#include "core/ops/fusion/rearrangement.h"

namespace tl::opencv {
namespace {

/// Nothing where the channels differ.
std::optional<double> uniform(const Settings& step, std::string_view key) {
    const std::vector<double> values = step.numbers(key);
    return std::ranges::count(values, values.front()) == std::ssize(values) ? std::optional(values.front())
                                                                            : std::nullopt;
}

}  // namespace

// Its own filter of that name, whichever library the step follows: that difference is what people look for.
ImageFunction resize(const Settings& step) {
    constexpr std::array kMethods{cv::INTER_NEAREST, cv::INTER_LINEAR, cv::INTER_CUBIC, cv::INTER_LANCZOS4,
                                  cv::INTER_AREA};
    if (step.choice("method") >= std::ssize(kMethods)) {
        return {};
    }
    return [size = step.outSize(), method = kMethods.at(step.choice("method"))](
               const cv::Mat& in, cv::Mat& out) { cv::resize(in, out, size, 0, 0, method); };
}

ImageFunction crop(const Settings& step) {
    const Dims corner = step.as<Rearrangement>().sourceOf({});
    return [kept = cv::Rect({static_cast<int>(corner.w), static_cast<int>(corner.h)}, step.outSize())](
               const cv::Mat& in, cv::Mat& out) { in(kept).copyTo(out); };
}

ImageFunction pad(const Settings& step) {
    const auto border = static_cast<Border>(step.choice("border"));
    const Dims spare = step.out().size - step.in().size;
    const int halves = step.word("anchor") == "center" ? 1 : 0;
    const std::vector<double> given = step.numbers("pads");
    const bool isGiven = std::ranges::max(given) > 0;
    const auto top = static_cast<int>(isGiven ? static_cast<std::int64_t>(given[0]) : halves * spare.h / 2);
    const auto left = static_cast<int>(isGiven ? static_cast<std::int64_t>(given[1]) : halves * spare.w / 2);
    return [=, fill = step.number("fill")](const cv::Mat& in, cv::Mat& out) {
        cv::copyMakeBorder(in, out, top, static_cast<int>(spare.h) - top, left,
                           static_cast<int>(spare.w) - left, borderOf(border), cv::Scalar::all(fill));
    };
}

ImageFunction orient(const Settings& step) {
    return [quarters = step.choice("rotate"), flip = step.choice("flip")](const cv::Mat& in, cv::Mat& out) {
        quarters == 0 ? in.copyTo(out) : cv::rotate(in, out, quarters - 1);
        if (flip != 0) {
            cv::flip(out, out, 2 - flip);
        }
    };
}

ImageFunction channels(const Settings& step) {
    std::vector<int> pairs;
    for (int c = 0; c < step.out().size.c; ++c) {
        pairs.insert(pairs.end(), {static_cast<int>(step.as<Rearrangement>().sourceOf({0, c}).c), c});
    }
    return [pairs](const cv::Mat& in, cv::Mat& out) {
        cv::mixChannels(&in, 1, &out, 1, pairs.data(), pairs.size() / 2);
    };
}

ImageFunction color(const Settings& step) {
    static const std::map<std::string, int> codes{
        {"rgb_to_gray", cv::COLOR_RGB2GRAY},     {"rgb_to_ycbcr", cv::COLOR_RGB2YCrCb},
        {"ycbcr_to_rgb", cv::COLOR_YCrCb2RGB},   {"rgb_to_hsv", cv::COLOR_RGB2HSV_FULL},
        {"hsv_to_rgb", cv::COLOR_HSV2RGB_FULL},  {"nv12_to_rgb", cv::COLOR_YUV2RGB_NV12},
        {"rgb_to_lab", cv::COLOR_RGB2Lab},       {"lab_to_rgb", cv::COLOR_Lab2RGB},
        {"nv21_to_rgb", cv::COLOR_YUV2RGB_NV21}, {"i420_to_rgb", cv::COLOR_YUV2RGB_I420}};
    const std::string conversion = step.word("conversion");
    const bool isVideo = step.in().size.c == 1;
    // Its hue is in degrees for floats.
    const bool hasOtherUnits = conversion.find("hsv") != std::string::npos && step.in().dtype != DType::U8;
    if (!codes.contains(conversion) || hasOtherUnits || step.in().hasAlpha() ||
        step.word("matrix") != "bt601" || (step.word("range") == "limited") != isVideo) {
        return {};
    }
    return [code = codes.at(conversion), between = cv::Mat()](const cv::Mat& in, cv::Mat& out) mutable {
        // It has Cr before Cb.
        constexpr std::array kSwap{0, 0, 1, 2, 2, 1};
        if (code == cv::COLOR_RGB2YCrCb) {
            cv::cvtColor(in, between, code);
            cv::mixChannels(&between, 1, &out, 1, kSwap.data(), 3);
        } else if (code == cv::COLOR_YCrCb2RGB) {
            between.create(in.size(), in.type());
            cv::mixChannels(&in, 1, &between, 1, kSwap.data(), 3);
            cv::cvtColor(between, out, code);
        } else {
            cv::cvtColor(in, out, code);
        }
    };
}

ImageFunction quantize(const Settings& step) {
    const std::optional<double> scale = uniform(step, "scale");
    const std::optional<double> zero = uniform(step, "zero_point");
    return scale && zero ? ImageFunction([=, depth = step.outDepth()](const cv::Mat& in, cv::Mat& out) {
        in.convertTo(out, depth, 1 / *scale, *zero);
    })
                         : ImageFunction();
}

ImageFunction dequantize(const Settings& step) {
    const std::optional<double> scale = uniform(step, "scale");
    const std::optional<double> zero = uniform(step, "zero_point");
    return scale && zero ? ImageFunction([=, depth = step.outDepth()](const cv::Mat& in, cv::Mat& out) {
        in.convertTo(out, depth, *scale, -*zero * *scale);
    })
                         : ImageFunction();
}

ImageFunction pool(const Settings& step) {
    const Pair window = step.pair("window");
    const Pair strides = step.pair("strides");
    const Sides pads =
        windowPads(step.arguments(), step.arguments().operation().parameter("pads"), window, strides);
    const Dims& in = step.in().size;
    if (step.word("kind") == "average") {
        const bool isTiling = step.out().size.h * window.y == in.h && step.out().size.w * window.x == in.w &&
                              strides.y == window.y && strides.x == window.x && pads.top + pads.left == 0;
        return isTiling ? ImageFunction([size = step.outSize()](const cv::Mat& from, cv::Mat& out) {
            cv::resize(from, out, size, 0, 0, cv::INTER_AREA);
        })
                        : ImageFunction();
    }
    if (step.out().size != in || strides.y * strides.x != 1) {
        return {};
    }
    return [=, kind = step.word("kind") == "max" ? cv::MORPH_DILATE : cv::MORPH_ERODE](const cv::Mat& from,
                                                                                       cv::Mat& out) {
        cv::morphologyEx(from, out, kind, cv::Mat::ones(window.y, window.x, CV_8U), {pads.left, pads.top});
    };
}

ImageFunction median(const Settings& step) {
    return [side = 3 + 2 * step.choice("size")](const cv::Mat& in, cv::Mat& out) {
        cv::medianBlur(in, out, side);
    };
}

ImageFunction unsharpMask(const Settings& step) {
    if (!step.is<LinearFilter>()) {
        return {};
    }
    return [step, side = step.as<LinearFilter>().settings().kernel.width, blurred = cv::Mat()](
               const cv::Mat& in, cv::Mat& out) mutable {
        cv::GaussianBlur(in, blurred, {side, side}, step.number("sigma"));
        cv::addWeighted(in, 1 + step.number("amount"), blurred, -step.number("amount"), 0, out,
                        step.outDepth());
    };
}

ImageFunction edges(const Settings& step) {
    return [depth = step.outDepth(), across = cv::Mat(), down = cv::Mat()](const cv::Mat& in,
                                                                           cv::Mat& out) mutable {
        cv::Sobel(in, across, CV_32F, 1, 0);
        cv::Sobel(in, down, CV_32F, 0, 1);
        cv::magnitude(across, down, depth == CV_32F ? out : across);
        if (depth != CV_32F) {
            across.convertTo(out, depth);
        }
    };
}

}  // namespace tl::opencv
