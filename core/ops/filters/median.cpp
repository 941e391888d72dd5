#include <cmath>

#include "core/ops/filters/window.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kSize{.key = "size",
                      .label = "Size",
                      .help = "The side of the square.",
                      .kind = ParameterKind::Choice,
                      .choices = {"3", "5"},
                      .fallback = "3"};

class Median final : public WindowComputation {
public:
    Median(const TensorDesc& input, int side)
        : WindowComputation(input, input.dtype, side, Border::Replicate) {}

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {rowSchedule("vectors", device, device.isCpu ? 16 : 4)};
    }

private:
    /// -0 comes before 0, and NaN last.
    double ofWindow(std::span<double> values) const override {
        const auto middle = values.begin() + std::ssize(values) / 2;
        std::ranges::nth_element(values, middle, {}, [](double value) {
            return std::isnan(value) ? std::pair(HUGE_VAL, 2) : std::pair(value, std::signbit(value) ? 0 : 1);
        });
        return *middle;
    }

    void includeIn(ProgramSource& source) const override {
        constexpr std::array kStored{"uchar", "char", "ushort", "short", "uint", "int", "ushort", "float"};
        constexpr std::array kKeys{"uchar", "char", "ushort", "short", "uint", "int", "short", "int"};
        const auto type = static_cast<std::size_t>(input().dtype);
        source.define("STORED", kStored[type]).define("KEY", kKeys[type]).include("filters/median.cl");
    }
};

}  // namespace

const Operation& operations::median() {
    static const Operation operation{
        .name = "median",
        .title = "Median",
        .help = "The median of each 3×3 or 5×5 square, with the border replicated.",
        .keywords = "denoise despeckle noise salt pepper hot pixels",
        .parameters = {&kSize},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Median>(args.input(), 3 + 2 * args.choice<int>(kSize));
        }};
    return operation;
}

}  // namespace tl
