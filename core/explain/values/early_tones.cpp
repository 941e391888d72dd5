#include "core/explain/values/early_tones.h"

#include <cmath>

#include <fmt/core.h>

#include "core/explain/common/golden_section.h"

namespace tl {
namespace {

Findings gammaOf(double exponent, bool inFloats) {
    return {Finding::of(fmt::format("apply a gamma of {:.4g}{}", exponent, inFloats ? ", in floats" : ""),
                        {fmt::format("lut curve=gamma gamma={} {}", exponent, inFloats ? "to=f32" : "")})};
}

std::vector<Findings> usualEarlyTones(DType type) {
    std::vector<Findings> all;
    for (const auto& [text, conversion] : {std::pair("convert from sRGB to linear light", "srgb_to_linear"),
                                           {"convert from linear light to sRGB", "linear_to_srgb"}}) {
        const std::string step = fmt::format("color conversion={}", conversion);
        all.push_back({Finding::of(text, {step})});
        all.push_back(
            {Finding::of(fmt::format("{}, in floats", text), {"depth_convert rescale=true", step})});
    }
    for (int step = 4; step <= 64 && type == DType::U8; step *= 2) {
        all.push_back(
            {Finding::of(fmt::format("round down to steps of {} levels", step),
                         {fmt::format("formula to=u8 k1={} expression=floor(a / k1) * k1", step)})});
    }
    return all;
}

}  // namespace

Findings earlyTones(const Findings& found, DType type,
                    const std::function<double(const Findings&)>& unexplainedAfter) {
    Findings best;
    double least = 0.75 * unexplainedAfter({});
    const auto offer = [&](const Findings& tones) {
        if (const double unexplained = unexplainedAfter(tones); unexplained < least) {
            best = tones;
            least = 0.97 * unexplained;
        }
    };
    for (const Finding& each : found) {
        offer({each});
    }
    if (found.size() > 1) {
        offer(found);
    }
    for (const Findings& tones : usualEarlyTones(type)) {
        offer(tones);
    }
    const double gamma = std::exp(leastByGoldenSection({-1.4, 1.4}, 0.004, [&](double logarithm) {
        return unexplainedAfter(gammaOf(std::exp(logarithm), true));
    }));
    if (std::abs(gamma - 1) > 0.03) {
        for (const double exponent :
             {roundToDigits(gamma, 2), 1 / roundToDigits(1 / gamma, 2), roundToDigits(gamma, 3)}) {
            offer(gammaOf(exponent, false));
            offer(gammaOf(exponent, true));
        }
    }
    return best;
}

}  // namespace tl
