#pragma once

#include "core/devices/opencv/adapters.h"
#include "core/ops/common/border.h"
#include "core/ops/computation.h"
#include "core/ops/operation.h"

namespace tl::opencv {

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

    template <class Kind>
    bool is() const {
        return dynamic_cast<const Kind*>(computation_) != nullptr;
    }

    bool flag(std::string_view key) const { return args_.flag(row(key)); }
    double number(std::string_view key) const { return args_.number(row(key)); }
    std::vector<double> numbers(std::string_view key) const { return args_.numbers(row(key)); }
    Pair pair(std::string_view key) const { return args_.pair(row(key)); }
    int choice(std::string_view key) const { return args_.choice<int>(row(key)); }
    const Arguments& arguments() const { return args_; }
    cv::Size outSize() const { return {static_cast<int>(out().size.w), static_cast<int>(out().size.h)}; }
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

// The adapters of the pre-processing operations.
ImageFunction resize(const Settings& step);
ImageFunction crop(const Settings& step);
ImageFunction pad(const Settings& step);
ImageFunction orient(const Settings& step);
ImageFunction channels(const Settings& step);
ImageFunction color(const Settings& step);
ImageFunction quantize(const Settings& step);
ImageFunction dequantize(const Settings& step);
ImageFunction pool(const Settings& step);
ImageFunction median(const Settings& step);
ImageFunction unsharpMask(const Settings& step);
ImageFunction edges(const Settings& step);

// The adapters of the everyday imaging operations.
ImageFunction warp(const Settings& step);
ImageFunction morphology(const Settings& step);
ImageFunction bilateral(const Settings& step);
ImageFunction equalize(const Settings& step);
ImageFunction autoThreshold(const Settings& step);
ImageFunction demosaic(const Settings& step);
ImageFunction colorAdjust(const Settings& step);

ImageFunction conv2d(const Settings& step);

int borderOf(Border border);

}  // namespace tl::opencv
