#pragma once

#include "core/ops/expansion.h"

namespace tl {

/// The steps of a `model` step. `loaded` has the values of each input that a load gives, and else null.
/// A fault of one layer goes into that layer. Throws UserError where the inputs do not suit the model.
Expansion expandModel(const Arguments& args, const std::vector<const Tensor*>& loaded);

/// The operators and attributes of the model that are not supported, each once, as in "LSTM" or "Add's
/// attribute axis".
std::vector<std::string> unsupportedIn(const Model& model);

/// A layer's values, given in the model's order of axes, as its `innerNode` holds them.
Tensor inInnerOrder(const Expansion& expansion, const Layer& layer, const Tensor& values);

}  // namespace tl
