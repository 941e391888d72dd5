// The chain expands this step: see core/interchange, which knows these keys.
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kFile{.key = "file",
                      .label = "File",
                      .help = "An ONNX model. @sample_model is a tiny built-in one.",
                      .kind = ParameterKind::ModelFile,
                      .whenAbsent = "none; it is required"};
const Parameter kPrecision{.key = "precision",
                           .label = "Precision",
                           .help = "What its floats are stored as. Sums are f32 either way.",
                           .kind = ParameterKind::Choice,
                           .choices = {"f32", "f16"},
                           .fallback = "f32"};
const Parameter kOutput{.key = "output",
                        .label = "Output",
                        .help = "The tensor that is the step's result: an output of the model, or any layer.",
                        .kind = ParameterKind::Text,
                        .whenAbsent = "the model's first output"};
const Parameter kLabels{.key = "labels",
                        .label = "Labels",
                        .help = "A text file with a classifier's classes, one to a line.",
                        .kind = ParameterKind::TextFile,
                        .whenAbsent = "the classes go by their numbers"};

}  // namespace

const Operation& operations::model() {
    static const Operation operation{
        .name = "model",
        .title = "ONNX model",
        .help = "Runs an ONNX model on our own kernels, and shows each of its layers.",
        .keywords = "onnx network neural inference classifier detector layers",
        .parameters = {&kFile, &kPrecision, &kOutput, &kLabels},
        .mostInputs = 64};
    return operation;
}

}  // namespace tl
