// What libFuzzer runs. TL_FUZZ_TARGET names the parser.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "core/base/errors.h"
#include "core/compare/record_file.h"
#include "core/devices/reference/reference_device.h"
#include "core/engine/engine.h"
#include "core/io/arrays/npz.h"
#include "core/io/input/model_input.h"
#include "core/io/load.h"
#include "core/io/tables/cube_file.h"
#include "core/io/tables/table.h"
#include "core/ops/computation.h"
#include "core/ops/device_plan.h"
#include "core/ops/expansion.h"
#include "core/ops/user/kernel_header.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/files/pipeline_file.h"
#include "core/pipeline/step_text.h"
#include "core/tensor/layout_guess.h"
#include "tests/support/environment.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

std::filesystem::path scratch(const std::string& name) {
    static const ScratchDir folder;
    return folder / name;
}

std::filesystem::path written(const std::string& name, std::string_view contents) {
    std::ofstream(scratch(name), std::ios::binary) << contents;
    return scratch(name);
}

/// What was accepted must come back the same from its own text.
template <class Parsed, class Reparse>
void requireRoundTrip(const Parsed& parsed, const std::string& text, Reparse reparse) {
    try {
        if (reparse(text) == parsed) {
            return;
        }
    } catch (const UserError& error) {
        throw std::logic_error("its own text is refused: " + text + ": " + error.what());
    }
    throw std::logic_error("its own text reads differently: " + text);
}

void loadEveryEntry(const std::filesystem::path& path) {
    std::vector<FileEntry> entries = listEntries(path);
    entries.resize(std::max<std::size_t>(1, entries.size()));
    for (const FileEntry& entry : entries) {
        loadTensor({path, entry.name});
        loadArray({path, entry.name});
    }
}

/// Values meet their input only here. Steps that name files stop short, so that nothing else is opened.
void prepare(const Pipeline& pipeline) {
    if (!filesNamedBy(pipeline).empty()) {
        return;
    }
    AssetStore assets;
    Chain::prepare(pipeline, descOf(DType::U8, "hwc", {12, 18, 3}), assets);
    Chain::prepare(pipeline, descOf(DType::F32, "nchw", {4, 4, 6, 8}), assets);
}

void raw(std::string_view input) {
    static const std::filesystem::path file = written("values.raw", std::string(96, 'x'));
    const RawOptions options = RawOptions::parse(input);
    requireRoundTrip(options, options.text(), RawOptions::parse);
    loadTensor({file}, {.raw = options});
}

/// The chunks of an APNG and the header of a PFM are ours to parse. The contents pick the format.
void image(std::string_view input) {
    if (input.starts_with("\x89PNG") || input.starts_with("PF") || input.starts_with("Pf")) {
        loadTensor({written("image", input)});
    }
}

void pipeline(std::string_view input) {
    const Pipeline parsed = parsePipeline(input, scratch(""));

    const auto reformat = [](const std::string& text) {
        return formatPipeline(parsePipeline(text, scratch("")), scratch(""));
    };
    const std::string text = formatPipeline(parsed, scratch(""));
    if (filesNamedBy(parsed).empty()) {
        requireRoundTrip(text, text, reformat);
    }
    prepare(parsed);
}

void step(std::string_view input) {
    const Pipeline parsed{.steps = {parseStep(input)}};
    if (filesNamedBy(parsed).empty()) {
        requireRoundTrip(parsed.steps[0], formatStep(parsed.steps[0]), parseStep);
    }
    prepare(parsed);
}

/// What the parser takes must also give a reference, a bound and a kernel's source.
void formula(std::string_view input) {
    Step step = parseStep("formula from=input,input,input");
    step.set("expression", std::string(input));
    const Tensor values = tensorOf(DType::F32, "hwc", {1, 1, 3}, {-2.5, 0, 7});
    AssetStore assets;
    const Chain chain = Chain::prepare({.steps = {step}}, values.desc(), assets);
    chain.output();
    const Computation& parsed = *chain.steps[0].computation;
    const TileReader in(std::vector(3, values));
    parsed.reference(in, {});
    if (!(parsed.absoluteError(in, {}) >= 0)) {
        throw std::logic_error("its bound is negative or NaN");
    }
    parsed.plan(parsed.schedules({}).front(), Tile::of(parsed.input()), Tile::of(parsed.output()));
}

/// The input is the manifest: in a whole archive, its checksum would stop nearly every change.
void record(std::string_view input) {
    const TensorDesc desc = descOf(DType::U8, "hwc", {2, 2, 3});
    const Tensor zeros(desc, Bytes::copyOf(std::vector<std::byte>(desc.byteCount())));
    NpzWriter writer;
    for (const char* name : {"input", "step1", "step2"}) {
        writer.add(name, zeros);
    }
    writer.add("manifest", input);
    const std::filesystem::path path = scratch("record.npz");
    writer.write(path);
    if (isRecord(path)) {
        loadRecorded({path, "step1"});
        loadRecord(path);
    }
}

/// The model gets an input of the shape that it asks for. Where all its tensors are small it is run too,
/// since a wrong index shows only then.
void model(std::string_view input) {
    constexpr std::int64_t kMostElements = 20000;
    const std::filesystem::path path = written("model.onnx", input);
    const std::vector<ModelPort> ports = loadModel({path}).model->inputs;
    Shape shape;
    for (const ModelAxis& axis :
         ports.empty() ? std::vector<ModelAxis>() : ports[0].axes.value_or(std::vector<ModelAxis>())) {
        shape.push_back(axis.length.value_or(2));
    }
    const TensorDesc desc = describeArray(DType::F32, shape, {});
    AssetStore assets;
    const Chain chain = Chain::prepare({.steps = {parseStep("model file=" + path.string())}}, desc, assets);
    chain.output();
    const auto isSmall = [](const ChainStep& each) {
        return !each.computation || (each.computation->output().elementCount() <= kMostElements &&
                                     each.computation->flops() <= 100 * kMostElements);
    };
    if (desc.elementCount() <= kMostElements &&
        std::ranges::all_of(chain.steps[0].expansion->steps, isSmall)) {
        Engine(std::make_unique<ReferenceDevice>(DeviceInfo()))
            .run({desc, Bytes::copyOf(std::vector<std::byte>(desc.byteCount()))}, chain);
    }
}

/// Gives any bytes to one parser. It may refuse them with a UserError; all else that it throws is a fault.
struct FuzzTarget {
    std::string_view name;
    void (*parse)(std::string_view input);
};

constexpr std::array kTargets = std::to_array<FuzzTarget>({
    {"npy", [](std::string_view input) { loadEveryEntry(written("a.npy", input)); }},
    {"npz", [](std::string_view input) { loadEveryEntry(written("a.npz", input)); }},
    {"safetensors", [](std::string_view input) { loadEveryEntry(written("a.safetensors", input)); }},
    {"raw", raw},
    {"cube", [](std::string_view input) { parseCube(input).toArray(); }},
    {"image", image},
    {"table", [](std::string_view input) { parseTable(input); }},
    {"pipeline", pipeline},
    {"step", step},
    {"formula", formula},
    {"record", record},
    {"model", model},
    {"tensor_proto", [](std::string_view input) { loadTensor({written("a.pb", input)}); }},
    {"kernel_header",
     [](std::string_view input) { KernelHeader::parse(input, descOf(DType::U8, "hwc", {4, 6, 3}), true); }},
});

const FuzzTarget& chosenTarget() {
    const char* name = std::getenv("TL_FUZZ_TARGET");
    const auto* found = std::ranges::find(kTargets, name ? name : "", &FuzzTarget::name);
    if (found == kTargets.end()) {
        throw std::invalid_argument("TL_FUZZ_TARGET must name a target of tests/fuzz/targets.cpp");
    }
    return *found;
}

}  // namespace
}  // namespace tl::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const tl::test::FuzzTarget& target = tl::test::chosenTarget();
    try {
        target.parse({reinterpret_cast<const char*>(data), size});
    } catch (const tl::UserError&) {
        return 0;
    }
    return 0;
}
