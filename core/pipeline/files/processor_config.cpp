#include "core/pipeline/files/processor_config.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/base/errors.h"
#include "core/pipeline/step_text.h"

namespace tl {
namespace {

/// A config's keys. It remembers which were asked for, so that none can be overlooked.
class ConfigKeys {
public:
    explicit ConfigKeys(Json object, std::string prefix = {})
        : object_(std::move(object)), prefix_(std::move(prefix)) {}

    bool has(const std::string& key) {
        read_.insert(key);
        return object_.contains(key) && !object_[key].is_null();
    }
    const Json& at(const std::string& key) const { return object_.at(key); }

    template <class T>
    T get(const std::string& key, const T& fallback) try {
        return has(key) ? object_[key].get<T>() : fallback;
    } catch (const Json::type_error&) {
        throw refusal(key);
    }

    int length(const std::string& key, int fallback) {
        const auto value = get<double>(key, fallback);
        if (value < 1 || value > 1 << 24 || value != std::floor(value)) {
            throw refusal(key);
        }
        return static_cast<int>(value);
    }

    std::vector<double> numbers(const std::string& key, const std::vector<double>& fallback) {
        return has(key) && at(key).is_number() ? std::vector{get(key, 0.0)} : get(key, fallback);
    }

    UserError refusal(const std::string& key) const {
        return UserError(fmt::format("Tensorloupe cannot reproduce \"{}{}\": {}", prefix_, key,
                                     object_.value(key, Json()).dump()));
    }

    /// What is switched off or private changes nothing.
    void requireRest(std::initializer_list<std::string_view> harmless) const {
        for (const auto& [key, value] : object_.items()) {
            if (!read_.contains(key) && !value.is_null() && value != false && !key.starts_with('_') &&
                std::ranges::count(harmless, key) == 0) {
                throw UserError(
                    fmt::format("the key \"{}{}\" may change the result, and Tensorloupe does not know it",
                                prefix_, key));
            }
        }
    }

private:
    Json object_;
    std::string prefix_;
    std::set<std::string> read_;
};

/// Either a height and a width, or a shortest edge.
struct ProcessorSize {
    int height = 0;
    int width = 0;
    int shortest = 0;
    int longest = 0;
};

/// What a processor of `transformers` does where its config is silent.
struct ProcessorDefaults {
    /// Its class's name, without "ImageProcessor".
    std::string_view family;
    ProcessorSize size;
    /// The side of its centre crop; 0 for none.
    int crop = 0;
    /// As Pillow numbers its filters.
    int resample = 2;
    /// A preset of `normalize`.
    std::string_view constants;
};

constexpr std::array<ProcessorDefaults, 9> kProcessors{{{"ViT", {224, 224}, 0, 2, "symmetric"},
                                                        {"DeiT", {256, 256}, 224, 3, "symmetric"},
                                                        {"Siglip", {224, 224}, 0, 3, "symmetric"},
                                                        {"CLIP", {0, 0, 224}, 224, 3, "clip"},
                                                        {"Bit", {0, 0, 224}, 224, 3, "clip"},
                                                        {"MobileNetV1", {0, 0, 256}, 224, 2, "symmetric"},
                                                        {"MobileNetV2", {0, 0, 256}, 224, 2, "symmetric"},
                                                        {"ConvNext", {0, 0, 384}, 0, 2, "symmetric"},
                                                        {"Detr", {0, 0, 800, 1333}, 0, 2, "imagenet"}}};

const ProcessorDefaults& defaultsOf(ConfigKeys& keys) {
    const bool hasOldKey = keys.has("feature_extractor_type");
    const std::string key =
        keys.has("image_processor_type") || !hasOldKey ? "image_processor_type" : "feature_extractor_type";
    const auto type = keys.get<std::string>(key, "");
    std::vector<std::string_view> families;
    for (const ProcessorDefaults& each : kProcessors) {
        for (const char* ending :
             {"ImageProcessor", "ImageProcessorFast", "ImageProcessorPil", "FeatureExtractor"}) {
            if (type == std::string(each.family) + ending) {
                return each;
            }
        }
        families.push_back(each.family);
    }
    throw UserError(fmt::format("\"{}\" is '{}', but Tensorloupe knows only the processors of {}", key, type,
                                fmt::join(families, ", ")));
}

/// A bare number means what the processor's default means.
ProcessorSize sizeAt(ConfigKeys& keys, const std::string& key, const ProcessorSize& fallback, bool isSquare) {
    if (!keys.has(key)) {
        return fallback;
    }
    const Json& value = keys.at(key);
    if (value.is_number()) {
        const int side = keys.length(key, 1);
        return isSquare ? ProcessorSize{side, side} : ProcessorSize{0, 0, side, fallback.longest};
    }
    if (!value.is_object() && (!value.is_array() || value.size() != 2)) {
        throw keys.refusal(key);
    }
    ConfigKeys inner(value.is_array() ? Json{{"height", value[0]}, {"width", value[1]}} : value, key + ".");
    const auto lengthOf = [&](const char* name) { return inner.has(name) ? inner.length(name, 1) : 0; };
    const ProcessorSize size{lengthOf("height"), lengthOf("width"), lengthOf("shortest_edge"),
                             lengthOf("longest_edge")};
    inner.requireRest({});
    if ((size.height > 0 && size.width > 0) == (size.shortest > 0)) {
        throw keys.refusal(key);
    }
    return size;
}

std::string resizeTo(const ProcessorSize& size, std::string_view filter) {
    if (size.shortest == 0) {
        return fmt::format("resize preset=pillow_{} size={},{}", filter, size.height, size.width);
    }
    return fmt::format("resize preset=pillow_{} short_side={} {}", filter, size.shortest,
                       size.longest > 0 ? fmt::format("max_side={}", size.longest) : "");
}

double cropShareAt(ConfigKeys& keys) {
    const double share = keys.get("crop_pct", 0.875);
    if (share < 0.01 || share > 1) {
        throw keys.refusal("crop_pct");
    }
    return share;
}

std::vector<std::string> huggingFaceResize(ConfigKeys& keys, const ProcessorDefaults& defaults) {
    constexpr std::array kFilters{"nearest", "lanczos", "bilinear", "bicubic", "box", "hamming"};
    const int resample = keys.get("resample", defaults.resample);
    ProcessorSize size =
        sizeAt(keys, "size", defaults.size, keys.get("default_to_square", defaults.size.shortest == 0));
    const bool isDetr = defaults.family == "Detr";
    if (isDetr && keys.has("max_size") && !(keys.has("size") && keys.at("size").is_object())) {
        size.longest = keys.length("max_size", 1);
    }
    const double share = defaults.family == "ConvNext" ? cropShareAt(keys) : 0;
    if (!keys.get("do_resize", true)) {
        return {};
    }
    if (resample < 0 || resample >= std::ssize(kFilters)) {
        throw keys.refusal("resample");
    }
    if ((size.longest > 0 && !isDetr) || (share > 0 && size.shortest == 0)) {
        throw keys.refusal("size");
    }
    // ConvNeXt crops small pictures, and stretches large ones.
    constexpr int kLeastStretched = 384;
    if (share > 0 && size.shortest < kLeastStretched) {
        return {resizeTo({.shortest = static_cast<int>(size.shortest / share)}, kFilters[resample]),
                fmt::format("crop size={} center=floor", size.shortest)};
    }
    return {resizeTo(share > 0 ? ProcessorSize{size.shortest, size.shortest} : size, kFilters[resample])};
}

Step huggingFaceNormalize(ConfigKeys& keys, const ProcessorDefaults& defaults) {
    Step step = parseStep("normalize to=f32");
    const Values& usual = step.operation().preset(defaults.constants).values;
    for (const auto& [own, theirs] : {std::pair("mean", "image_mean"), {"std", "image_std"}}) {
        const std::vector<double> values = keys.numbers(theirs, std::get<std::vector<double>>(usual.at(own)));
        if (keys.get("do_normalize", true)) {
            step.set(own, values);
        }
    }
    const double factor = keys.get("rescale_factor", 1.0 / 255);
    if (const double scale = keys.get("do_rescale", true) ? factor : 1; scale != 1.0 / 255) {
        step.set("scale", scale);
    }
    return step;
}

std::vector<Step> huggingFaceSteps(ConfigKeys keys) {
    const ProcessorDefaults& defaults = defaultsOf(keys);
    std::vector steps{parseStep("channels as_rgb=true")};
    std::ranges::transform(huggingFaceResize(keys, defaults), std::back_inserter(steps), parseStep);
    const ProcessorSize crop = sizeAt(keys, "crop_size", {defaults.crop, defaults.crop}, true);
    if (keys.get("do_center_crop", defaults.crop > 0)) {
        if (crop.height == 0) {
            throw keys.refusal("crop_size");
        }
        steps.push_back(parseStep(fmt::format("crop size={},{} center=floor", crop.height, crop.width)));
    }
    steps.push_back(huggingFaceNormalize(keys, defaults));
    // Without a size, padding is to the batch's largest picture, which leaves a single one as it is.
    const ProcessorSize padded = sizeAt(keys, "pad_size", {}, true);
    if (keys.get("do_pad", defaults.family == "Detr") && padded.height > 0) {
        steps.push_back(
            parseStep(fmt::format("pad size={},{} anchor=top_left", padded.height, padded.width)));
    }
    const auto format = keys.get<std::string>("data_format", "channels_first");
    if (format != "channels_first" && format != "channels_last") {
        throw keys.refusal("data_format");
    }
    steps.push_back(
        parseStep(format == "channels_first" ? "transpose layout=nchw" : "transpose layout=nhwc"));
    keys.requireRest({"do_convert_rgb", "processor_class", "transformers_version", "format",
                      "do_convert_annotations", "annotation_format", "return_segmentation_masks",
                      "do_reduce_labels", "max_size", "device", "return_tensors", "disable_grouping",
                      "input_data_format", "auto_map"});
    return steps;
}

std::vector<Step> timmSteps(ConfigKeys keys) {
    const auto size = keys.get("input_size", std::vector<int>{3, 224, 224});
    const auto filter = keys.get<std::string>("interpolation", "bicubic");
    const auto mode = keys.get<std::string>("crop_mode", "center");
    const double share = cropShareAt(keys);
    if (size.size() != 3 || size[0] != 3 || std::min(size[1], size[2]) < 1 ||
        std::max(size[1], size[2]) > 1 << 16 || (mode == "center" && size[1] != size[2])) {
        throw keys.refusal("input_size");
    }
    if (mode != "center" && mode != "squash") {
        throw keys.refusal("crop_mode");
    }
    if (!std::set<std::string>{"nearest", "bilinear", "bicubic", "lanczos", "box", "hamming"}.contains(
            filter)) {
        throw keys.refusal("interpolation");
    }
    const ProcessorSize scaled{static_cast<int>(size[1] / share), static_cast<int>(size[2] / share)};
    Step normalize = parseStep("normalize preset=imagenet to=f32");
    for (const char* key : {"mean", "std"}) {
        normalize.set(key, keys.numbers(key, std::get<std::vector<double>>(normalize.values().at(key))));
    }
    keys.requireRest({"architecture",
                      "classifier",
                      "custom_load",
                      "description",
                      "file",
                      "first_conv",
                      "fixed_input_size",
                      "global_pool",
                      "hf_hub_filename",
                      "hf_hub_id",
                      "label_descriptions",
                      "label_names",
                      "label_offset",
                      "labels",
                      "license",
                      "min_input_size",
                      "notes",
                      "num_classes",
                      "num_features",
                      "origin_url",
                      "paper_ids",
                      "paper_name",
                      "pool_size",
                      "source",
                      "tag",
                      "test_crop_pct",
                      "test_input_size",
                      "url"});
    return {parseStep("channels as_rgb=true"),
            parseStep(resizeTo(mode == "squash" ? scaled : ProcessorSize{.shortest = scaled.height}, filter)),
            parseStep(fmt::format("crop size={},{}", size[1], size[2])), normalize,
            parseStep("transpose layout=nchw")};
}

}  // namespace

std::optional<std::vector<Step>> stepsOfProcessorConfig(const Json& root) {
    if (!root.is_object() || root.contains("steps")) {
        return std::nullopt;
    }
    if (root.contains("pretrained_cfg") && root["pretrained_cfg"].is_object()) {
        return timmSteps(ConfigKeys(root["pretrained_cfg"], "pretrained_cfg."));
    }
    if (root.contains("architecture") && root.contains("input_size")) {
        return timmSteps(ConfigKeys(root));
    }
    if (root.contains("image_processor_type") || root.contains("feature_extractor_type")) {
        return huggingFaceSteps(ConfigKeys(root));
    }
    // Some old configs name no processor, and leave that to the model's own config.
    if (root.contains("image_mean") || root.contains("do_normalize")) {
        Json named = root;
        named["image_processor_type"] =
            root.contains("crop_size") ? "CLIPImageProcessor" : "ViTImageProcessor";
        return huggingFaceSteps(ConfigKeys(named));
    }
    if (root.contains("model_type")) {
        throw UserError(
            "this is a model's config; its pre-processing is in the preprocessor_config.json beside it");
    }
    return std::nullopt;
}

}  // namespace tl
