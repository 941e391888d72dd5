// The parts of the module tensorloupe._native. _native.pyi has their signatures.
#pragma once

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "app/python/native/arrays.h"

namespace tl::python {

void bindTensors(nb::module_& module);
void bindPipelines(nb::module_& module);
void bindComparisons(nb::module_& module);

/// Text that may hold a file's name, which need not be UTF-8.
nb::object textOf(const std::string& text);
/// Their lines. NumPy has no layouts, so a guess at one is no news there.
nb::list linesOf(const std::vector<Note>& notes);

}  // namespace tl::python
