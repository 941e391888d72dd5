// The file is read when the pipeline is bound: see AssetStore, which knows these keys.
#include "core/base/errors.h"
#include "core/ops/arguments.h"
#include "core/ops/computation_kinds.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kFile{
    .key = "file",
    .label = "File",
    .help = "An image or tensor, or FILE#name. {name} stands for the stem of the chain's input.",
    .kind = ParameterKind::TensorFile,
    .whenAbsent = "none; it is required"};
const Parameter kLoadLayout{.key = "layout",
                            .label = "Layout",
                            .help = "Its axes, such as chw, or c for one value for each channel.",
                            .kind = ParameterKind::Text,
                            .whenAbsent = "as stored, as given for an input of its shape, or guessed"};
const Parameter kRaw{.key = "raw",
                     .label = "Raw",
                     .help = "How to read a headerless file, such as 'dtype=u16 shape=480,640'.",
                     .kind = ParameterKind::Text,
                     .whenAbsent = "as for the input, where the file is named as raw",
                     .isRare = true};
const Parameter kStoredOrientation{.key = "stored_orientation",
                                   .label = "As stored",
                                   .help = "Ignore the EXIF orientation.",
                                   .kind = ParameterKind::Flag,
                                   .whenAbsent = "as for the input",
                                   .isRare = true};
const Parameter kPaletteIndices{.key = "palette_indices",
                                .label = "Palette indices",
                                .help = "Load a palette image's indices, not their colours.",
                                .kind = ParameterKind::Flag,
                                .whenAbsent = "as for the input",
                                .isRare = true};

std::shared_ptr<const Computation> prepareLoad(const Arguments& args) {
    const std::optional<Value> file = args.value(kFile);
    if (!file) {
        throw UserError("it needs a file");
    }
    const TensorAsset& loaded = *std::get<Asset>(*file).tensor;
    return std::make_shared<ConstantTensor>(loaded.values, loaded.notes);
}

}  // namespace

const Operation& operations::load() {
    static const Operation operation{
        .name = "load",
        .title = "Load a file",
        .help = "A second image or tensor, for a later step to read.",
        .keywords = "open second image dark frame flat mask background reference",
        .parameters = {&kFile, &kLoadLayout, &kRaw, &kStoredOrientation, &kPaletteIndices},
        .mostInputs = 0,
        .prepare = prepareLoad};
    return operation;
}

}  // namespace tl
