#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/color/per_pixel.h"
#include "core/ops/common/border.h"
#include "core/ops/common/kernel_sources.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kPattern{.key = "pattern",
                         .label = "Pattern",
                         .help = "The colours of the top left 2×2 sites, row by row.",
                         .kind = ParameterKind::Choice,
                         .choices = {"rggb", "grbg", "gbrg", "bggr"},
                         .fallback = "rggb",
                         .isTriedByExplain = true};
const Parameter kDemosaicMethod{
    .key = "method",
    .label = "Method",
    .help = "Bilinear takes the mean of the nearest sites. Malvar is sharper, and can overshoot.",
    .kind = ParameterKind::Choice,
    .choices = {"bilinear", "malvar"},
    .fallback = "bilinear",
    .isTriedByExplain = true};

/// The weights of a site's neighbours in sixteenths, by their distance down and across.
using SiteWeights = std::array<std::array<int, 3>, 3>;

/// By where the wanted colour's nearest sites are: in a cross, beside, above and below, or diagonally.
constexpr std::array<SiteWeights, 4> kBilinearWeights{
    {{{{0, 4}, {4}}}, {{{0, 8}}}, {{{0}, {8}}}, {{{0}, {0, 4}}}}};
constexpr std::array<SiteWeights, 4> kMalvarWeights{{{{{8, 4, -2}, {4}, {-2}}},
                                                     {{{10, 8, -2}, {0, -2}, {1}}},
                                                     {{{10, 0, 1}, {8, -2}, {-2}}},
                                                     {{{12, 0, -3}, {0, 4}, {-3}}}}};

TensorDesc developedFrom(TensorDesc mosaic) {
    mosaic.size.c = 3;
    return mosaic;
}

class Demosaic final : public Computation {
public:
    Demosaic(const TensorDesc& input, Pair red, bool isMalvar)
        : Computation(input, developedFrom(input)), red_(red), isMalvar_(isMalvar), side_(isMalvar ? 5 : 3) {}

    std::vector<Tile> partialInputTiles(const Region& out) const override {
        return {tileWithBorder(Border::Reflect101, side_, input(), out)};
    }

    double reference(const TileReader& in, const Dims& at) const override {
        double sum = -0.0;
        forEachTerm(in, at, [&](double term) { sum += term; });
        return sum;
    }

    /// A float holds every sum of 16-bit values exactly.
    std::optional<double> relativeError() const override {
        return isFloat(input().dtype) ? std::optional(sumRoundoff(kMostTerms)) : std::nullopt;
    }

    double absoluteError(const TileReader& in, const Dims& at) const override {
        Terms terms;
        forEachTerm(in, at, [&](double term) { terms.add(term); });
        return isFloat(input().dtype) && terms.magnitude() > 0
                   ? terms.error(kMostTerms) + kMostTerms * kHeadroom * kSmallestFloat
                   : 0;
    }

    Interval outputRange(const Interval& input) const override {
        return isMalvar_ ? Gain{1.75, -0.75}.of(input) : input;
    }
    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {laneSchedule(device, 8, 1)};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        ProgramSource source = laneSource(input(), output(), schedule);
        source.define("MALVAR", isMalvar_ ? 1 : 0)
            .define("HEADROOM", input().dtype == DType::F32 ? kHeadroom : 1)
            .include("color/demosaic.cl");
        return {{laneLaunch(source, "demosaic", schedule, in, out,
                            {KernelArgument::constants(borderRowTable(Border::Reflect101, side_, in, out)),
                             KernelArgument::constants(borderTable(
                                 Border::Reflect101, {0, roundUp(input().size.w, 8)}, side_, input().size.w)),
                             KernelArgument::value(red_)})}};
    }

    /// One convolution makes the three colours of all four sites in a block.
    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        constexpr int kSide = 6;
        std::vector<double> weights(std::size_t{12} * kSide * kSide);
        for (int filter = 0; filter < 12; ++filter) {
            const Dims site{0, filter % 3, filter / 6, filter / 3 % 2};
            for (int i = 0; i < 25; ++i) {
                weights[(std::int64_t{filter} * kSide + site.h + i / 5) * kSide + site.w + i % 5] =
                    weightsAt(site).at(std::abs(i / 5 - 2)).at(std::abs(i % 5 - 2)) / 16.0;
            }
        }
        const Dims& size = input().size;
        const OnnxValue mosaic =
            padded(bordered(in[0].floats(), size, {5, 5}, Border::Reflect101),
                   {0, 0, static_cast<int>(size.h % 2), static_cast<int>(size.w % 2)}, 0);
        const OnnxValue colors = mosaic
                                     .apply("Conv", {mosaic.constant({12, 1, kSide, kSide}, weights)},
                                            {{"strides", ModelAttribute::wholes({2, 2})}})
                                     .apply("DepthToSpace", {}, {{"blocksize", ModelAttribute::whole(2)}});
        return resultOfPlanes(*this,
                              colors.sliced(placeOf(Axis::H), 0, size.h).sliced(placeOf(Axis::W), 0, size.w));
    }

private:
    static constexpr int kMostTerms = 11;
    static constexpr int kHeadroom = 8;

    const SiteWeights& weightsAt(const Dims& at) const {
        static constexpr SiteWeights kOwnSite{{{16}}};
        // Counted from a site of the wanted colour, where that is red or blue.
        const bool isOffRow = (at.h + red_.y + at.c / 2) % 2 == 1;
        const bool isOffColumn = (at.w + red_.x + at.c / 2) % 2 == 1;
        if (at.c == 1 ? isOffRow != isOffColumn : !isOffRow && !isOffColumn) {
            return kOwnSite;
        }
        return (isMalvar_ ? kMalvarWeights : kBilinearWeights)
            .at(at.c == 1 ? 0 : (isOffRow ? 2 : 0) + (isOffColumn ? 1 : 0));
    }

    template <class Visit>
    void forEachTerm(const TileReader& in, const Dims& at, Visit visit) const {
        const SiteWeights& weights = weightsAt(at);
        for (int i = 0; i < 25; ++i) {
            const int down = i / 5 - 2;
            const int across = i % 5 - 2;
            if (const int weight = weights.at(std::abs(down)).at(std::abs(across)); weight != 0) {
                visit(weight / 16.0 *
                      in({at.n, 0, borderIndex(Border::Reflect101, at.h + down, input().size.h),
                          borderIndex(Border::Reflect101, at.w + across, input().size.w)}));
            }
        }
    }

    /// The red site of each 2×2 block.
    Pair red_;
    bool isMalvar_;
    int side_;
};

std::shared_ptr<const Computation> prepareDemosaic(const Arguments& args) {
    if (args.input().size.c != 1) {
        throw UserError(fmt::format("a mosaic has one channel, but the input has {}", args.input().size.c),
                        Remedy::inserting("channels order=0"));
    }
    requireColorType(args.input().dtype);
    const int pattern = args.choice<int>(kPattern);
    return std::make_shared<Demosaic>(args.input(), Pair{pattern / 2, pattern % 2},
                                      args.choice<int>(kDemosaicMethod) == 1);
}

}  // namespace

const Operation& operations::demosaic() {
    static const Operation operation{.name = "demosaic",
                                     .title = "Demosaic",
                                     .help = "Makes RGB from a sensor's Bayer mosaic.",
                                     .keywords = "debayer bayer raw sensor camera cfa",
                                     .parameters = {&kPattern, &kDemosaicMethod},
                                     .presets = {{"sharp", "Keeps fine detail.", {{"method", "malvar"}}}},
                                     .prepare = prepareDemosaic};
    return operation;
}

}  // namespace tl
