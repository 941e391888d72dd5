#pragma once

#include <functional>

#include "core/ops/arguments.h"
#include "core/ops/computation.h"

namespace tl {

/// The `weigh_alpha` of the operations that mix neighbouring pixels. `derive` gives its default.
Parameter alphaWeightingParameter(Value (*derive)(const Arguments&), std::string_view whenAbsent);

struct AlphaWeighting {
    /// The output's type.
    DType to = DType::U8;
    /// The value of every channel outside the image, where that is constant.
    double fill = 0;
    /// Rounds the products to u8, as Pillow does. Otherwise they are f32.
    bool roundsAsPillow = false;
};

/// Makes a step that mixes pixels of the given description, and keeps its type.
using MixerFactory = std::function<std::shared_ptr<const Computation>(const TensorDesc& input)>;

/// Multiplies the colours by straight alpha, mixes them, and divides by the mixed alpha, so that the colour
/// hidden under transparent pixels stays hidden. Where the mixed alpha is not above 0, the colour is 0.
std::shared_ptr<const Computation> weighedByAlpha(const TensorDesc& input, const AlphaWeighting& how,
                                                  const MixerFactory& makeMixer);

}  // namespace tl
