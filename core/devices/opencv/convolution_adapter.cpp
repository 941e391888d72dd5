// conv2d through OpenCV's matrix product: each output row gathers its windows, and multiplies them by the
// weights.

#include <opencv2/imgproc.hpp>

#include "core/devices/opencv/settings.h"
#include "core/ops/neural/convolution.h"

namespace tl::opencv {
namespace {

/// A row for each pixel of output row `y`, with its taps in the order of the weights.
void gatherWindows(const cv::Mat& padded, const ConvolutionSettings& layer, int group, int y,
                   cv::Mat1f& windows) {
    const auto inputs = static_cast<int>(layer.weights.inputs);
    for (int x = 0; x < windows.rows; ++x) {
        float* taps = windows[x];
        for (int ky = 0; ky < layer.weights.height; ++ky) {
            for (int kx = 0; kx < layer.weights.width; ++kx) {
                const auto* pixel = padded.ptr<float>(y * layer.strides.y + ky * layer.dilations.y,
                                                      x * layer.strides.x + kx * layer.dilations.x);
                taps = std::copy_n(pixel + std::ptrdiff_t{group} * inputs, inputs, taps);
            }
        }
    }
}

}  // namespace

ImageFunction conv2d(const Settings& step) {
    const auto& convolution = step.as<Convolution>();
    if (convolution.settings().sumsInHalf) {
        return {};
    }
    return [&convolution, size = step.outSize(), depth = step.outDepth()](const cv::Mat& in, cv::Mat& out) {
        const ConvolutionSettings& layer = convolution.settings();
        const auto outputs = static_cast<int>(layer.weights.outputs);
        const int perGroup = outputs / static_cast<int>(layer.groups);
        const cv::Mat weights = cv::Mat(layer.weights.values()).reshape(1, outputs);
        cv::Mat floats;
        in.convertTo(floats, CV_32F);
        cv::Mat padded;
        cv::copyMakeBorder(floats, padded, layer.pads.top, layer.pads.bottom, layer.pads.left,
                           layer.pads.right, cv::BORDER_CONSTANT);
        cv::parallel_for_({0, size.height}, [&](const cv::Range& rows) {
            cv::Mat1f windows(size.width, weights.cols);
            cv::Mat1f sums(size.width, outputs);
            for (int y = rows.start; y < rows.end; ++y) {
                for (int group = 0; group < layer.groups; ++group) {
                    const cv::Range own(group * perGroup, (group + 1) * perGroup);
                    gatherWindows(padded, layer, group, y, windows);
                    cv::gemm(windows, weights.rowRange(own), 1, cv::noArray(), 0, sums.colRange(own),
                             cv::GEMM_2_T);
                }
                for (int i = 0; i < size.width * outputs; ++i) {
                    sums(i) = static_cast<float>(convolution.activate(sums(i) + layer.bias[i % outputs]));
                }
                sums.reshape(outputs, 1).convertTo(out.row(y), depth);
            }
        });
    };
}

}  // namespace tl::opencv
