#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

enum class Center { Round, Floor };

Interval sideOf(const Arguments& args) {
    return {0, static_cast<double>(std::max(args.input().size.h, args.input().size.w))};
}

const Parameter kCropSize{.key = "size",
                          .label = "Size",
                          .help = "The height and width to keep.",
                          .kind = ParameterKind::Pair,
                          .derive =
                              [](const Arguments& args) {
                                  const std::int64_t side =
                                      std::min(args.input().size.h, args.input().size.w);
                                  return pairValue(side, side);
                              },
                          .whenAbsent = "the largest square",
                          .isWhole = true,
                          .limits = {1, 1 << 30},
                          .deriveSlider = sideOf};
const Parameter kAt{.key = "at",
                    .label = "At",
                    .help = "The top left corner.",
                    .kind = ParameterKind::Pair,
                    .whenAbsent = "centred",
                    .isWhole = true,
                    .limits = {0, 1 << 30},
                    .deriveSlider = sideOf};
const Parameter kCenter{.key = "center",
                        .label = "Centre",
                        .help = "How an odd remainder is halved: ties to even, as in torchvision, or down.",
                        .kind = ParameterKind::Choice,
                        .choices = {"round", "floor"},
                        .fallback = "round",
                        .isRare = true,
                        .isTriedByExplain = true,
                        .onlyIf = [](const Arguments& args) { return !args.isSet(kAt); }};

class Crop final : public Rearrangement {
public:
    Crop(const TensorDesc& input, const Region& kept)
        : Rearrangement(input, input.cropped(kept)), origin_(kept.origin) {}

    Dims sourceOf(const Dims& at) const override { return at + origin_; }
    bool hasConstantSteps() const override { return true; }

private:
    Dims origin_;
};

std::shared_ptr<const Computation> prepareCrop(const Arguments& args) {
    const Dims& whole = args.input().size;
    const Pair size = args.pair(kCropSize);
    const auto half = [&](std::int64_t spare) {
        const double exact = std::max(0.0, static_cast<double>(spare) / 2);
        return static_cast<int>(args.choice<Center>(kCenter) == Center::Round ? std::rint(exact) : exact);
    };
    const Pair at = args.isSet(kAt) ? args.pair(kAt) : Pair{half(whole.h - size.y), half(whole.w - size.x)};
    if (size.y > whole.h - at.y || size.x > whole.w - at.x) {
        throw UserError(
            fmt::format(
                "{}×{} at y {}, x {} does not fit in {}×{}; make it smaller, or put a pad or a resize first",
                size.y, size.x, at.y, at.x, whole.h, whole.w),
            Remedy::inserting(fmt::format("pad size={},{}", std::max(whole.h, std::int64_t{at.y} + size.y),
                                          std::max(whole.w, std::int64_t{at.x} + size.x))));
    }
    return std::make_shared<Crop>(args.input(),
                                  Region{{0, 0, at.y, at.x}, {whole.n, whole.c, size.y, size.x}});
}

}  // namespace

const Operation& operations::crop() {
    static const Operation operation{.name = "crop",
                                     .title = "Crop",
                                     .help = "Keeps a rectangle, by default from the centre.",
                                     .keywords = "cut center centre region roi trim",
                                     .parameters = {&kCropSize, &kAt, &kCenter},
                                     .prepare = prepareCrop};
    return operation;
}

}  // namespace tl
