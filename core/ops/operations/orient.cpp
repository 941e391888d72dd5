#include "core/ops/operations/list.h"
#include "core/ops/rearrangement.h"

namespace tl {
namespace {

enum class Flip { None, Horizontal, Vertical };

const Parameter kRotate{.key = "rotate",
                        .label = "Rotate",
                        .help = "Degrees clockwise.",
                        .kind = ParameterKind::Choice,
                        .choices = {"0", "90", "180", "270"},
                        .fallback = "0",
                        .isSuspect = true};
const Parameter kFlip{.key = "flip",
                      .label = "Flip",
                      .help = "Mirrors after the rotation.",
                      .kind = ParameterKind::Choice,
                      .choices = {"none", "horizontal", "vertical"},
                      .fallback = "none",
                      .isSuspect = true};

TensorDesc turned(TensorDesc desc, int quarters) {
    if (quarters % 2 == 1) {
        std::swap(desc.size.h, desc.size.w);
    }
    return desc;
}

class Orient final : public Rearrangement {
public:
    Orient(const TensorDesc& input, int quarters, Flip flip)
        : Rearrangement(input, turned(input, quarters)), quarters_(quarters), flip_(flip) {}

    Dims sourceOf(const Dims& at) const override {
        const std::int64_t y = flip_ == Flip::Vertical ? output().size.h - 1 - at.h : at.h;
        const std::int64_t x = flip_ == Flip::Horizontal ? output().size.w - 1 - at.w : at.w;
        const std::int64_t bottom = input().size.h - 1;
        const std::int64_t right = input().size.w - 1;
        switch (quarters_) {
        case 1: return {at.n, at.c, bottom - x, y};
        case 2: return {at.n, at.c, bottom - y, right - x};
        case 3: return {at.n, at.c, x, right - y};
        default: return {at.n, at.c, y, x};
        }
    }

private:
    int quarters_;
    Flip flip_;
};

}  // namespace

const Operation& operations::orient() {
    static const Operation operation{
        .name = "orient",
        .title = "Rotate and flip",
        .help = "Rotates by quarter turns, then mirrors.",
        .keywords = "rotate turn flip mirror upside",
        .parameters = {&kRotate, &kFlip},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Orient>(args.input(), args.choice<int>(kRotate),
                                            args.choice<Flip>(kFlip));
        },
        .suggest = [](const TensorDesc&) { return Values{{"rotate", "90"}}; }};
    return operation;
}

}  // namespace tl
