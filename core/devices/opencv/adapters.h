#pragma once

#include <functional>

#include <opencv2/core/mat.hpp>

#include "core/pipeline/chain.h"

namespace tl::opencv {

/// OpenCV's calls for one step, on one image with its channels innermost.
using ImageFunction = std::function<void(const cv::Mat& in, cv::Mat& out)>;

/// Empty where OpenCV has no such operation, or none with these values.
ImageFunction adapterFor(const ChainStep& step);

/// Nothing for a type that OpenCV lacks.
std::optional<int> depthOf(DType type);

}  // namespace tl::opencv
