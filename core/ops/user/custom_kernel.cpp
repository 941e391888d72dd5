#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/base/c_text.h"
#include "core/base/errors.h"
#include "core/base/nearest_name.h"
#include "core/ops/operation_list.h"
#include "core/ops/user/binding_guess.h"
#include "core/ops/user/kernel_binding.h"
#include "core/ops/user/kernel_header.h"
#include "core/tensor/layout_guess.h"
#include "kernels/kernel_files.h"

namespace tl {
namespace {

constexpr std::string_view kUsualEntry = "process";
/// TENSORS stands for this many parameters.
constexpr std::size_t kTensorsCount = 4;

Parameter kernelKey(std::string_view key, std::string_view label, ParameterKind kind, std::string_view help,
                    std::string_view whenAbsent, bool isRare = true) {
    return {.key = key,
            .label = label,
            .help = help,
            .kind = kind,
            .whenAbsent = whenAbsent,
            .yieldsToDeclared = true,
            .isRare = isRare};
}

const Parameter kFile{.key = "file",
                      .label = "File",
                      .help = "An OpenCL C file.",
                      .kind = ParameterKind::SourceFile,
                      .whenAbsent = "the template, a vignette"};
const Parameter kEntry =
    kernelKey("entry", "Entry", ParameterKind::Text, "The kernel to run.", "process, or the only one");
const Parameter kArguments =
    kernelKey("arguments", "Arguments", ParameterKind::Named,
              "By name: a to d or out for a pointer or an image, and else a number, a formula or a list.",
              "TENSORS and the @param lines", false);
const Parameter kGlobal =
    kernelKey("global", "Global", ParameterKind::Formulas,
              "The work-items along up to three axes. Each is rounded up to whole work-groups.",
              "the output's width and height", false);
const Parameter kLocal = kernelKey("local", "Local", ParameterKind::Formulas, "The size of a work-group.",
                                   "as required, or by the driver", false);
const Parameter kShape = kernelKey("shape", "Shape", ParameterKind::Formulas,
                                   "The output's lengths, slowest first.", "the input's");
const Parameter kTo =
    kernelKey("to", "To", ParameterKind::Text, "The output type: u8, s8, u16, s16, u32, s32, f16 or f32.",
              "the input's type");
const Parameter kDefines =
    kernelKey("defines", "Defines", ParameterKind::Named, "Macros, as -D gives them.", "none");
const Parameter kInclude = kernelKey("include", "Include", ParameterKind::Folders,
                                     "Where #include looks, after the file's own folder.", "none");
const Parameter kOptions =
    kernelKey("options", "Options", ParameterKind::Text,
              "Further options for the compiler, such as -cl-fast-relaxed-math.", "none");
const Parameter kSearch = kernelKey("search", "Search", ParameterKind::Named,
                                    "For defines and for local, the values that tune tries.", "none");
const Parameter kTimeout{.key = "timeout",
                         .label = "Time-out",
                         .help = "The seconds that one run may take before it is stopped.",
                         .fallback = 10.0,
                         .limits = {0.1, 86400},
                         .isRare = true};
const Parameter kDeclared{
    .key = "NAME", .label = "Parameter", .help = "A number that the kernel's file declares with @param."};

/// A step's values together with its file, which gives the defaults.
struct KernelSettings {
    Arguments args;
    std::string text;
    std::string code = withoutComments(text);
    /// Whether it is written in the terms of user_prelude.cl, whose names another kernel must not meet.
    bool usesPrelude = hasWord(code, "TENSORS") ||
                       (!args.isSet(kArguments) && hasWord(code, "Tile") && hasWord(code, kUsualEntry));
    KernelHeader header = KernelHeader::parse(text, args.input(), usesPrelude);

    /// Nothing where it is absent, or is the value of a parameter that the file declares.
    template <class T>
    std::optional<T> get(const Parameter& parameter) const {
        const std::optional<Value> value = args.value(parameter);
        const bool isNumber = value && std::holds_alternative<double>(*value);
        if (!value || (isNumber &&
                       std::ranges::count(header.parameters, parameter.key, &DeclaredParameter::name) > 0)) {
            return std::nullopt;
        }
        if constexpr (std::is_same_v<T, Item>) {
            return isNumber ? Item::of(std::get<double>(*value)) : std::get<Item>(*value);
        }
        if (isNumber) {
            throw UserError(fmt::format("{} does not take a number", parameter.key));
        }
        return std::get<T>(*value);
    }

    /// A define that is only searched has its first value.
    KernelFormulas formulas() const {
        NamedItems defines = get<NamedItems>(kDefines).value_or(NamedItems());
        for (const auto& [name, values] : get<NamedItems>(kSearch).value_or(NamedItems())) {
            if (name != kLocal.key) {
                defines.emplace(name, values.asList().front());
            }
        }
        return {args.input().size, defines};
    }

    std::vector<std::int64_t> workSizes(const Parameter& parameter) const {
        constexpr double kMostItems = 0x1p33;
        const std::optional<Item> given = get<Item>(parameter);
        const std::vector<std::int64_t> sizes =
            given ? formulas().lengthsOf(*given, (1LL << 31) - 1, parameter.key)
                  : std::vector<std::int64_t>();
        if (sizes.size() > 3 || itemsOf(sizes) > kMostItems) {
            throw UserError(fmt::format("{} is {}, but it takes up to three sizes and 2^33 work-items",
                                        parameter.key, formatShape(sizes)));
        }
        return sizes;
    }

    static double itemsOf(const std::vector<std::int64_t>& sizes) {
        return std::accumulate(sizes.begin(), sizes.end(), 1.0, [](double count, std::int64_t size) {
            return count * static_cast<double>(size);
        });
    }

    TensorDesc output() const {
        TensorDesc desc = header.output;
        if (const auto type = get<std::string>(kTo)) {
            desc.dtype = parseDType(*type);
        }
        const std::optional<Item> given = get<Item>(kShape);
        const Shape shape = given ? formulas().lengthsOf(*given, 1LL << 32, kShape.key) : desc.shape();
        if (shape == desc.shape()) {
            return desc;
        }
        try {
            const bool keepsLayout = shape.size() == desc.layout.rank() && !guessLayout(shape);
            TensorDesc shaped =
                describeArray(desc.dtype, shape, keepsLayout ? std::optional(desc.layout) : std::nullopt);
            shaped.alpha = shaped.size.c == desc.size.c ? desc.alpha : Alpha::Unstated;
            return shaped;
        } catch (const UserError& error) {
            throw UserError(fmt::format("shape: {}", error.what()));
        }
    }
};

BoundArgument tileOf(const TensorDesc& desc) {
    const std::vector<std::byte> bytes = KernelArgument::tile(Tile::of(desc)).bytes;
    BoundArgument bound{BoundArgument::Kind::Bytes, bytes.size()};
    std::ranges::copy(bytes, bound.bytes.begin());
    return bound;
}

class CustomKernel final : public UsersKernel {
public:
    explicit CustomKernel(KernelSettings settings)
        : UsersKernel(settings.args.inputs(), settings.output()),
          settings_(std::move(settings)),
          arguments_(settings_.get<NamedItems>(kArguments).value_or(NamedItems())),
          global_(settings_.workSizes(kGlobal)),
          local_(settings_.workSizes(kLocal)) {
        const Dims& size = output().size;
        if (global_.empty()) {
            global_ = {size.w, size.h, size.n};
            global_.resize(size.n > 1 ? 3 : 2);
        }
        const std::string prelude = ProgramSource(input(), output()).include("user/user_prelude.cl").text();
        const auto entry = settings_.get<std::string>(kEntry);
        program_ = {(settings_.usesPrelude ? prelude : "") + settings_.formulas().defineLines(arguments_) +
                        settings_.text,
                    settings_.get<std::string>(kOptions).value_or(""),
                    entry.value_or(std::string(kUsualEntry)), !entry && !settings_.usesPrelude};
        declareParameters();
    }

    const KernelProgram& program() const override { return program_; }
    double timeLimit() const override { return settings_.args.number(kTimeout); }
    double workItems() const override { return KernelSettings::itemsOf(global_); }
    std::size_t parametersBoundByFile() const override {
        return settings_.usesPrelude ? kTensorsCount + parameters_.size() : 0;
    }

    KernelCall bind(const KernelSignature& signature) const override {
        requireKnownNames(signature);
        KernelCall call;
        const KernelFormulas formulas = settings_.formulas();
        const ArgumentBinder binder{this, &formulas, settings_.code, &call.warnings};
        for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
            const KernelParameter& parameter = signature.parameters[i];
            if (settings_.usesPrelude && parameter.typeName == "Tile") {
                call.arguments.push_back(tileOf(i + 1 == kTensorsCount ? output() : input()));
            } else {
                call.arguments.push_back(binder.bind(parameter, itemFor(parameter, i)));
            }
        }
        if (std::ranges::none_of(call.arguments, &BoundArgument::writes)) {
            throw UserError("no argument is bound to out, so the kernel has no result");
        }
        const KernelSignature::Resources& resources = signature.resources;
        const bool hasUsualGroup =
            settings_.usesPrelude && local_.empty() && global_.size() > 1 && resources.requiredGroup[0] == 0;
        const std::vector<std::int64_t> usual{std::min<std::int64_t>(32, resources.largestGroup),
                                              resources.largestGroup >= 128 ? 4 : 1};
        setWorkSizes(call, signature, global_, hasUsualGroup ? usual : local_);
        return call;
    }

    Values guess(const KernelSignature& signature) const override {
        Values values = settings_.args.values();
        values.erase(std::string(kFile.key));
        return guessBindings(values, signature, parametersBoundByFile(), inputs(), settings_.code);
    }

    double reference(const TileReader& /*in*/, const Dims& /*at*/) const override {
        throw DeviceError("a kernel of your own needs an OpenCL device");
    }

    Interval outputRange(const Interval& /*input*/) const override { return {-HUGE_VAL, HUGE_VAL}; }
    std::vector<std::string> warnings() const override { return warnings_; }
    std::span<const Parameter> declaredParameters() const override { return parameters_; }

private:
    void declareParameters() {
        std::vector<std::string_view> keys;
        std::ranges::transform(settings_.args.operation().parameters, std::back_inserter(keys),
                               &Parameter::key);
        for (const DeclaredParameter& declared : settings_.header.parameters) {
            parameters_.push_back({.key = declared.name,
                                   .label = declared.name,
                                   .help = kDeclared.help,
                                   .fallback = declared.fallback,
                                   .slider = declared.slider});
            keys.push_back(declared.name);
        }
        for (const auto& [key, value] : settings_.args.values()) {
            if (std::ranges::count(keys, key) == 0) {
                warnings_.push_back(unknownName("key", key, keys));
            }
        }
    }

    void requireKnownNames(const KernelSignature& signature) const {
        std::vector<std::string_view> names;
        std::ranges::transform(signature.parameters, std::back_inserter(names),
                               [](const KernelParameter& each) { return std::string_view(each.name); });
        for (const auto& [name, item] : arguments_) {
            if (std::ranges::count(names, name) == 0) {
                throw UserError(unknownName("argument", name, names));
            }
        }
        if (names.size() < parametersBoundByFile()) {
            throw UserError(fmt::format("{} must take TENSORS and then {} float(s), one for each @param line",
                                        signature.entry, parameters_.size()));
        }
    }

    /// What the step names, else what the file does. After TENSORS, @param lines go by their order.
    Item itemFor(const KernelParameter& parameter, std::size_t place) const {
        if (const auto given = arguments_.find(parameter.name); given != arguments_.end()) {
            return given->second;
        }
        if (settings_.usesPrelude && place < kTensorsCount) {
            return Item::of(std::string(place == 0 ? kKernelInputs[0] : kKernelOutput));
        }
        const auto declared = place < parametersBoundByFile()
                                  ? parameters_.begin() + static_cast<std::ptrdiff_t>(place - kTensorsCount)
                                  : std::ranges::find(parameters_, parameter.name, &Parameter::key);
        if (declared != parameters_.end()) {
            const Value value = settings_.args.value(*declared).value();
            return Item::of(
                std::get<double>(std::holds_alternative<double>(value) ? value : declared->fallback.value()));
        }
        if (parameter.form.kind != KernelParameter::Kind::Sampler) {
            throw UserError(fmt::format("the argument {} ({}) is not bound; name it in arguments",
                                        parameter.name, parameter.typeName));
        }
        return {};
    }

    KernelSettings settings_;
    NamedItems arguments_;
    std::vector<std::int64_t> global_;
    std::vector<std::int64_t> local_;
    KernelProgram program_;
    std::vector<Parameter> parameters_;
    /// A parameter that an edit of the file has removed must not stop the step.
    std::vector<std::string> warnings_;
};

std::shared_ptr<const Computation> prepareCustomKernel(const Arguments& args) {
    const std::optional<Value> file = args.value(kFile);
    std::string text = file ? *std::get<Asset>(*file).text : std::string(kernelFile("user/user_template.cl"));
    // A text with no file of its own still needs its lines counted from its start.
    return std::make_shared<CustomKernel>(
        KernelSettings{args, text.starts_with("#line") ? text : "#line 1 \"kernel.cl\"\n" + text + "\n"});
}

}  // namespace

const Operation& operations::customKernel() {
    static const Operation operation{
        .name = "custom_kernel",
        .title = "Your own kernel",
        .help = "Runs any OpenCL kernel from a file, again on each save.",
        .keywords = "custom opencl cl code write shader",
        .parameters = {&kFile, &kEntry, &kArguments, &kGlobal, &kLocal, &kShape, &kTo, &kDefines, &kInclude,
                       &kOptions, &kSearch, &kTimeout},
        .mostInputs = kKernelInputs.size(),
        .inputNames = {kKernelInputs.begin(), kKernelInputs.end()},
        .prepare = prepareCustomKernel,
        .declaredParameter = &kDeclared,
        .runsUsersCode = true};
    return operation;
}

}  // namespace tl
