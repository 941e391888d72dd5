#include <opencv2/imgproc.hpp>

#include "core/devices/opencv/settings.h"
#include "core/ops/color/color_adjust.h"
#include "core/ops/geometry/warp.h"

namespace tl::opencv {
namespace {

/// For functions that take one channel.
ImageFunction onEachChannel(const Settings& step, const ImageFunction& function) {
    if (step.in().size.c == 1) {
        return function;
    }
    return [function, colors = step.in().colorChannels()](const cv::Mat& in, cv::Mat& out) {
        std::vector<cv::Mat> planes;
        cv::split(in, planes);
        for (cv::Mat& plane : std::span(planes).first(colors)) {
            function(plane.clone(), plane);
        }
        cv::merge(planes, out);
    };
}

bool hasType(const Settings& step, std::initializer_list<DType> types) {
    return std::ranges::count(types, step.in().dtype) > 0;
}

}  // namespace

// OpenCV rounds positions to a thirty-second of a pixel, which is a difference that people look for.
ImageFunction warp(const Settings& step) {
    const WarpSettings settings = warpSettingsOf(step.arguments());
    if (step.in().size.c > 4) {
        return {};
    }
    const auto& [x, y, w] = settings.toInput.rows;
    const cv::Matx33d matrix(x[0], x[1], x[2], y[0], y[1], y[2], w[0], w[1], w[2]);
    constexpr std::array kMethods{cv::INTER_NEAREST, cv::INTER_LINEAR, cv::INTER_CUBIC};
    const int flags =
        static_cast<int>(kMethods.at(static_cast<std::size_t>(settings.method))) + cv::WARP_INVERSE_MAP;
    return [=, size = step.outSize()](const cv::Mat& in, cv::Mat& out) {
        const cv::Scalar fill = cv::Scalar::all(settings.fill);
        if (settings.toInput.isAffine()) {
            cv::warpAffine(in, out, matrix.get_minor<2, 3>(0, 0), size, flags, borderOf(settings.border),
                           fill);
        } else {
            cv::warpPerspective(in, out, matrix, size, flags, borderOf(settings.border), fill);
        }
    };
}

ImageFunction morphology(const Settings& step) {
    // The kinds are in OpenCV's order. It would take the difference of the opacities too.
    if (step.in().hasAlpha() && step.choice("kind") >= cv::MORPH_GRADIENT) {
        return {};
    }
    const auto radius = static_cast<int>(step.number("radius"));
    const int side = 2 * radius + 1;
    cv::Mat1b shape = cv::getStructuringElement(
        step.word("shape") == "cross" ? cv::MORPH_CROSS : cv::MORPH_RECT, {side, side});
    for (int i = 0; i < side * side && step.word("shape") == "disk"; ++i) {
        const cv::Point offset(i % side - radius, i / side - radius);
        shape(i) = offset.dot(offset) <= radius * radius ? 1 : 0;
    }
    return [shape, kind = step.choice("kind")](const cv::Mat& in, cv::Mat& out) {
        cv::morphologyEx(in, out, kind, shape);
    };
}

ImageFunction bilateral(const Settings& step) {
    const auto radius = static_cast<int>(step.number("radius"));
    if (radius == 0 || !hasType(step, {DType::U8, DType::F32}) || step.in().size.c % 2 == 0) {
        return {};
    }
    return
        [=, color = step.number("sigma_color"), space = step.number("sigma_space")](
            const cv::Mat& in, cv::Mat& out) { cv::bilateralFilter(in, out, 2 * radius + 1, color, space); };
}

ImageFunction equalize(const Settings& step) {
    const Pair tiles = step.pair("tiles");
    if (tiles.y * tiles.x == 1 && step.number("clip") == 0) {
        return hasType(step, {DType::U8})
                   ? onEachChannel(step, [](const cv::Mat& in, cv::Mat& out) { cv::equalizeHist(in, out); })
                   : ImageFunction();
    }
    const cv::Ptr<cv::CLAHE> clahe = cv::createCLAHE(step.number("clip"), {tiles.x, tiles.y});
    return hasType(step, {DType::U8, DType::U16})
               ? onEachChannel(step, [clahe](const cv::Mat& in, cv::Mat& out) { clahe->apply(in, out); })
               : ImageFunction();
}

ImageFunction autoThreshold(const Settings& step) {
    const std::string method = step.word("method");
    if (!hasType(step, {DType::U8, method == "otsu" ? DType::U16 : DType::U8})) {
        return {};
    }
    const double white = nominalRange(step.in().dtype).high;
    const int kind = step.flag("invert") ? cv::THRESH_BINARY_INV : cv::THRESH_BINARY;
    if (method == "local_mean") {
        return onEachChannel(
            step, [=, side = 2 * static_cast<int>(step.number("radius")) + 1,
                   offset = std::ceil(step.number("offset"))](const cv::Mat& in, cv::Mat& out) {
                cv::adaptiveThreshold(in, out, white, cv::ADAPTIVE_THRESH_MEAN_C, kind, side, offset);
            });
    }
    return onEachChannel(step, [=](const cv::Mat& in, cv::Mat& out) {
        cv::threshold(in, out, 0, white, kind + (method == "otsu" ? cv::THRESH_OTSU : cv::THRESH_TRIANGLE));
    });
}

// OpenCV repeats its second row and column at the edges, where the reference mirrors the mosaic.
ImageFunction demosaic(const Settings& step) {
    // OpenCV names a pattern by the second row's second and third sites.
    constexpr std::array kCodes{cv::COLOR_BayerBG2RGB, cv::COLOR_BayerGB2RGB, cv::COLOR_BayerGR2RGB,
                                cv::COLOR_BayerRG2RGB};
    if (step.word("method") != "bilinear" || !hasType(step, {DType::U8, DType::U16})) {
        return {};
    }
    return [code = kCodes.at(step.choice("pattern"))](const cv::Mat& in, cv::Mat& out) {
        cv::demosaicing(in, out, code);
    };
}

ImageFunction colorAdjust(const Settings& step) {
    if (step.in().size.c != 3) {
        return {};
    }
    const cv::Mat matrix = cv::Mat(adjustmentOf(step.arguments()).floats(1), true).reshape(1, 3);
    return [matrix](const cv::Mat& in, cv::Mat& out) { cv::transform(in, out, matrix); };
}

}  // namespace tl::opencv
