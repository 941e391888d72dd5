#include "core/pipeline/view_json.h"

#include <nlohmann/json.hpp>

namespace tl {
namespace {

Parameter choice(std::string_view key, std::vector<std::string_view> choices) {
    return {.key = key, .kind = ParameterKind::Choice, .choices = std::move(choices)};
}

Parameter index(std::string_view key) {
    return {.key = key, .isWhole = true, .limits = {0, 1 << 30}};
}

const Parameter kChannels = choice("channels", {"automatic", "color", "single", "grid"});
const Parameter kChannel = index("channel");
const Parameter kBatch = choice("batch", {"grid", "single"});
const Parameter kImage = index("image");
const Parameter kRange =
    choice("range", {"default", "type", "automatic", "per_channel", "percentile", "manual"});
const Parameter kLimits{.key = "limits", .kind = ParameterKind::Range};
const Parameter kColormap = choice("colormap", colormapNames());
const Parameter kExposure{.key = "exposure", .limits = {-64, 64}};
const Parameter kGamma{.key = "gamma", .limits = {0.01, 100}};
const Operation kViewTable{.parameters = {&kChannels, &kChannel, &kBatch, &kImage, &kRange, &kLimits,
                                          &kColormap, &kExposure, &kGamma}};

}  // namespace

ViewSettings viewFromJson(const Json& object, const ViewSettings& base) {
    // A step has keys that a view has not.
    for (const auto& item : object.items()) {
        kViewTable.parameter(item.key());
    }
    const Arguments args(kViewTable, stepFromJson(kViewTable, object, {}).values(), TensorDesc());
    ViewSettings view = base;
    // Naming a channel, an image or limits also picks the mode that uses them, unless a mode is named too.
    if (args.isSet(kChannel)) {
        view.channels = ChannelMode::Single;
        view.channel = args.whole(kChannel);
    }
    if (args.isSet(kImage)) {
        view.batch = BatchMode::Single;
        view.image = args.whole(kImage);
    }
    if (args.isSet(kLimits)) {
        view.range = RangeMode::Manual;
        view.manualRange = args.range(kLimits);
    }
    const auto read = [&args]<class Enum>(const Parameter& parameter, Enum& mode) {
        mode = args.isSet(parameter) ? args.choice<Enum>(parameter) : mode;
    };
    read(kChannels, view.channels);
    read(kBatch, view.batch);
    read(kRange, view.range);
    read(kColormap, view.colormap);
    view.exposure = args.isSet(kExposure) ? args.number(kExposure) : view.exposure;
    view.gamma = args.isSet(kGamma) ? args.number(kGamma) : view.gamma;
    return view;
}

Json viewToJson(const ViewSettings& view) {
    Json object = Json::object();
    const auto write = [&object]<class Enum>(const Parameter& parameter, Enum mode) {
        if (mode != Enum{}) {
            object[std::string(parameter.key)] = parameter.choices[static_cast<std::size_t>(mode)];
        }
    };
    write(kChannels, view.channels);
    if (view.channels == ChannelMode::Single) {
        object["channel"] = view.channel;
    }
    write(kBatch, view.batch);
    if (view.batch == BatchMode::Single) {
        object["image"] = view.image;
    }
    write(kRange, view.range);
    if (view.range == RangeMode::Manual && view.manualRange.width() > 0) {
        object["limits"] = valueToJson(std::vector{view.manualRange.low, view.manualRange.high});
    }
    write(kColormap, view.colormap);
    if (view.exposure != 0) {
        object["exposure"] = view.exposure;
    }
    if (view.gamma != 1) {
        object["gamma"] = view.gamma;
    }
    return object;
}

}  // namespace tl
