#pragma once

#include "core/compare/comparison.h"
#include "core/compare/device_table.h"

namespace tl {

/// Rows of plain text, the headings first: each step's verdict, figures and times.
std::vector<std::vector<std::string>> stepTable(const Comparison& comparison);
/// The same for each layer of a model that B has.
std::vector<std::vector<std::string>> layerTable(const LayerComparison& model);
/// Pairs of a name and a figure, for the two results.
std::vector<std::vector<std::string>> resultTable(const Comparison& comparison);

/// The verdict and the two results' pictures, as a piece for another page.
std::string reportFragment(const Comparison& comparison);

/// One HTML page that needs no other file. Throws UserError where its pictures cannot be encoded.
std::string reportPage(const Comparison& comparison, const std::string& inputName);

/// The same for the table of `compareDevices`.
std::string reportPage(const std::vector<DeviceColumn>& columns, const Pipeline& pipeline,
                       const std::string& inputName);

}  // namespace tl
