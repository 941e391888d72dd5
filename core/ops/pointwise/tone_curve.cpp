#include "core/ops/pointwise/tone_curve.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/device_plan.h"
#include "core/ops/onnx/onnx_tensor.h"
#include "core/ops/tile.h"

namespace tl {
namespace {

/// Its arithmetic is f32 throughout, so that only the power can differ between devices.
class FloatCurve final : public LookupComputation {
public:
    FloatCurve(const TensorDesc& input, const TensorDesc& output, const ToneCurve& curve, Lookup rules)
        : LookupComputation(input, output, std::move(rules)), form_(curve.form), header_(headerOf(curve)) {
        if (!std::isfinite(header_.high - header_.low) || !std::isfinite(header_.sharePerUnit)) {
            throw UserError(fmt::format("f32 cannot span {} to {}", curve.span.low, curve.span.high));
        }
    }

    double apply(double value, std::int64_t channel) const override {
        const auto x = static_cast<float>(value);
        if (isAlpha(channel) || std::isnan(x)) {
            return x * header_.alphaScale;
        }
        const Outside outside = lookup().outside;
        if ((x < header_.domainLow || x > header_.domainHigh) &&
            (outside == Outside::Keep || outside == Outside::Fill)) {
            return outside == Outside::Keep ? x : header_.fill;
        }
        const auto limited = [outside](float share) {
            return outside == Outside::Extend ? share : std::clamp(share, 0.0F, 1.0F);
        };
        const float share = limited(x == header_.high ? 1 : (x - header_.low) * header_.sharePerUnit);
        return std::fma(limited(shaped(x, share)), header_.outputWidth, header_.outputLow);
    }

    std::optional<double> relativeError() const override {
        // As in power.cl, and then the scaling to the output's range.
        return form_ == CurveForm::Power && header_.amount != 1
                   ? std::optional((10 + 4 * header_.amount) * kRoundoff)
                   : std::nullopt;
    }

    /// A signed type's range starts below 0, and a line can cross 0, so the terms can be larger than the
    /// result.
    double absoluteError(const TileReader& in, const Dims& at) const override {
        const double line =
            form_ == CurveForm::Line && std::isfinite(in(at)) ? std::abs(header_.intercept) : 0;
        return isAlpha(at.c) ? 0
                             : relativeError().value_or(4 * kRoundoff) *
                                   (std::abs(header_.outputLow) + line * header_.outputWidth);
    }

    std::vector<Snippet> snippets() const override {
        Snippet snippet{"pointwise/tone_curve.cl", {{"FORM", std::to_string(static_cast<int>(form_))}}, {{}}};
        snippet.library = form_ == CurveForm::Power ? "common/power.cl" : "";
        appendBytes(snippet.constants, std::span(&header_, 1));
        for (std::int64_t channel = 0; channel < output().size.c; ++channel) {
            snippet.perChannel[0].push_back(isAlpha(channel) ? 1 : 0);
        }
        return only(std::move(snippet));
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const auto limited = [this](const OnnxValue& share) {
            return lookup().outside == Outside::Extend ? share : share.clamped(0, 1);
        };
        const OnnxValue x = in[0].floats();
        const OnnxValue share =
            limited(((x - header_.low) * header_.sharePerUnit).unless(x.equals(header_.high), 1));
        return withRulesInOnnx(x, limited(shaped(x, share)) * header_.outputWidth + header_.outputLow);
    }

    bool isExactInOnnx() const override { return false; }

private:
    /// As in tone_curve.cl.
    struct Header {
        float low;
        float high;
        float sharePerUnit;
        float amount;
        float slope;
        float intercept;
        float outputLow;
        float outputWidth;
        float domainLow;
        float domainHigh;
        Outside outside;
        float fill;
        float alphaScale;
    };

    Header headerOf(const ToneCurve& curve) const {
        const Interval onto = nominalRange(output().dtype);
        const auto narrow = [](double value) { return static_cast<float>(value); };
        const double slope = curve.form == CurveForm::Posterize ? 1 / (curve.amount - 1) : curve.slope;
        return {narrow(curve.span.low),
                narrow(curve.span.high),
                narrow(1 / curve.span.width()),
                narrow(curve.amount),
                narrow(slope),
                narrow(curve.pivot - curve.pivot * curve.slope + curve.shift),
                narrow(onto.low),
                narrow(onto.width()),
                narrow(lookup().domain.low),
                narrow(lookup().domain.high),
                lookup().outside,
                narrow(lookup().fill),
                narrow(lookup().alphaScale.value_or(1))};
    }

    float shaped(float x, float share) const {
        switch (form_) {
        case CurveForm::Line: return std::fma(share, header_.slope, header_.intercept);
        case CurveForm::Power: return std::copysign(std::pow(std::abs(share), header_.amount), share);
        case CurveForm::Threshold: return x >= header_.amount ? 1 : 0;
        case CurveForm::Posterize: break;
        }
        const float band = std::floor(share * header_.amount);
        return band >= header_.amount - 1 ? 1 : band * header_.slope;
    }

    OnnxValue shaped(const OnnxValue& x, const OnnxValue& share) const {
        switch (form_) {
        case CurveForm::Line: return share * header_.slope + header_.intercept;
        case CurveForm::Power: return share.abs().pow(header_.amount) * share.apply("Sign");
        case CurveForm::Threshold: return x.atLeast(header_.amount).as(StoredType::F32);
        case CurveForm::Posterize: break;
        }
        const OnnxValue band = (share * header_.amount).floor();
        return (band * header_.slope).unless(band.atLeast(header_.amount - 1), 1);
    }

    CurveForm form_;
    Header header_;
};

}  // namespace

double ToneCurve::operator()(double x) const {
    const double share = shareOf(x);
    switch (form) {
    case CurveForm::Line: return (share - pivot) * slope + pivot + shift;
    case CurveForm::Power: return std::copysign(std::pow(std::abs(share), amount), share);
    case CurveForm::Threshold: return x >= amount ? 1 : 0;
    case CurveForm::Posterize: break;
    }
    return std::floor(share * amount) / (amount - 1);
}

std::shared_ptr<const Computation> makeFloatCurve(const TensorDesc& input, const TensorDesc& output,
                                                  const ToneCurve& curve, Lookup rules) {
    return std::make_shared<FloatCurve>(input, output, curve, std::move(rules));
}

}  // namespace tl
