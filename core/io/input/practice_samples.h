#pragma once

#include "core/tensor/tensor.h"

// Pictures with the faults that everyday jobs mend. All are drawn here, with a fixed seed.

namespace tl {

/// Nuclei under a microscope: u16, unevenly lit, with shot noise.
Tensor drawCells();
/// A page of text photographed at a slant, with a shadow across it: u8 gray.
Tensor drawPage();
/// The still life as a 10-bit RGGB sensor sees it: linear, too green, with black at 64.
Tensor sampleAsMosaic(const Tensor& sample);
Tensor sampleWithNoise(const Tensor& sample);

}  // namespace tl
