#include "core/interchange/model_inputs.h"

#include <fmt/format.h>

#include "core/interchange/algebra/graph_tensor.h"

namespace tl::interchange {
namespace {

bool fitsShape(const ModelPort& port, const Shape& shape) {
    return !port.axes ||
           std::ranges::equal(*port.axes, shape, [](const ModelAxis& axis, std::int64_t length) {
               return axis.length.value_or(length) == length;
           });
}

/// What a file of that type loads as.
DType tensorTypeOf(StoredType type) {
    if (Constant::isHeldAsStored(type) || isFloatType(type)) {
        return Constant::isHeldAsStored(type) ? static_cast<DType>(type) : DType::F32;
    }
    return type == StoredType::Bool ? DType::U8 : DType::S32;
}

bool fitsType(StoredType wanted, DType given, DType precision) {
    const bool takesEitherFloat =
        isFloatType(wanted) && (precision == DType::F16 || wanted == StoredType::F16);
    const bool isWideInteger = wanted == StoredType::S64 || wanted == StoredType::U64;
    return given == tensorTypeOf(wanted) || (takesEitherFloat && isFloat(given)) ||
           (isWideInteger && given == DType::U32);
}

/// The steps that make a picture into the model's, before and after its change of type. Nothing where the
/// model does not seem to take pictures, or takes another count of them.
std::optional<std::array<std::vector<std::string>, 2>> pictureSteps(const ModelPort& port,
                                                                    const TensorDesc& given) {
    if (port.axes->size() != 4 || given.isLayoutAmbiguous || !given.layout.has(Axis::H)) {
        return std::nullopt;
    }
    const std::vector<ModelAxis>& axes = *port.axes;
    const auto isFew = [](const ModelAxis& axis) { return axis.length.value_or(5) <= 4; };
    const bool hasChannelsLast = isFew(axes[3]) && !isFew(axes[1]);
    const std::int64_t channels = axes[hasChannelsLast ? 3 : 1].length.value_or(given.size.c);
    const std::int64_t height = axes[hasChannelsLast ? 1 : 2].length.value_or(given.size.h);
    const std::int64_t width = axes[hasChannelsLast ? 2 : 3].length.value_or(given.size.w);
    const std::map<std::pair<std::int64_t, std::int64_t>, std::string> channelSteps{
        {{4, 3}, "channels order=0,1,2"},
        {{1, 3}, "channels order=0,0,0"},
        {{3, 1}, "color conversion=rgb_to_gray"}};
    if (axes[0].length.value_or(given.size.n) != given.size.n ||
        (channels != given.size.c && !channelSteps.contains({given.size.c, channels}))) {
        return std::nullopt;
    }
    std::array<std::vector<std::string>, 2> steps;
    if (channels != given.size.c) {
        steps[0].push_back(channelSteps.at({given.size.c, channels}));
    }
    if (height != given.size.h || width != given.size.w) {
        steps[0].push_back(fmt::format("resize size={},{}", height, width));
    }
    if (const std::string layout = hasChannelsLast ? "nhwc" : "nchw"; given.layout.name() != layout) {
        steps[1].push_back("transpose layout=" + layout);
    }
    return steps;
}

/// Empty where no steps are known to give what the model wants.
std::vector<std::string> stepsFor(const ModelPort& port, const TensorDesc& given, DType precision) {
    std::array<std::vector<std::string>, 2> steps;
    if (!fitsShape(port, given.shape())) {
        Shape batched = given.shape();
        batched.insert(batched.begin(), 1);
        if (const auto forPicture = pictureSteps(port, given)) {
            steps = *forPicture;
        } else if (fitsShape(port, batched)) {
            steps[1] = {fmt::format("reshape shape={}", fmt::join(batched, ","))};
        } else {
            return {};
        }
    }
    if (!fitsType(*port.type, given.dtype, precision)) {
        const bool scales = isFloatType(*port.type) && !isFloat(given.dtype);
        steps[0].push_back(fmt::format("{} to={}", scales ? "normalize" : "depth_convert",
                                       nameOf(tensorTypeOf(*port.type))));
    }
    std::ranges::copy(steps[1], std::back_inserter(steps[0]));
    return steps[0];
}

}  // namespace

void checkInputs(const Model& model, const std::vector<TensorDesc>& inputs, DType precision) {
    if (inputs.size() != std::max<std::size_t>(1, model.inputs.size())) {
        std::vector<std::string> wanted;
        wanted.reserve(model.inputs.size());
        for (const ModelPort& port : model.inputs) {
            wanted.push_back(fmt::format("'{}' ({})", port.name, port.text()));
        }
        throw UserError(
            fmt::format("it is given {} of the model's inputs, which are {}; name a step for each in from",
                        inputs.size(), wanted.empty() ? "none" : fmt::format("{}", fmt::join(wanted, ", "))));
    }
    for (std::size_t i = 0; i < model.inputs.size(); ++i) {
        const ModelPort& port = model.inputs[i];
        if (port.type && fitsShape(port, inputs[i].shape()) &&
            fitsType(*port.type, inputs[i].dtype, precision)) {
            continue;
        }
        const std::string message = fmt::format("the model's input '{}' wants {}, but gets {}", port.name,
                                                port.text(), inputs[i].text());
        const std::vector<std::string> steps =
            port.type ? stepsFor(port, inputs[i], precision) : std::vector<std::string>();
        throw steps.empty() ? UserError(message)
                            : UserError(message, Remedy{Remedy::Kind::InsertSteps, steps, i});
    }
}

}  // namespace tl::interchange
