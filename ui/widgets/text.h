#pragma once

#include <QStringList>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/note.h"
#include "core/tensor/tensor_desc.h"

// Numbers are written with a decimal point in every locale, as in pipeline files and commands.
namespace tl::ui {

QString textOf(std::string_view utf8);
QString pathText(const std::filesystem::path& path);
std::filesystem::path pathOf(const QString& text);
/// As a shell would read it: "~/" is the home folder.
std::filesystem::path typedPath(const QString& text);
/// An error with the window's remedies in place of the command line's options.
QString inWindowTerms(QString message);
/// A sentence for each note.
QStringList linesOf(const std::vector<Note>& notes);

/// Qt would read markup in a tooltip and a mnemonic in a menu or on a button; these keep text as it is.
QString plainTip(const QString& text);
QString plainMenuText(QString text);

/// "sRGB to linear" for "srgb_to_linear". Names such as "u8" and "oihw" stay as they are.
QString choiceTitle(std::string_view choice);
QString capitalized(QString text);
/// "1 file", "3 files".
QString countOf(std::int64_t count, const QString& noun);

QString formatNumber(double value, int digits = 6);
/// "24,883,200".
QString formatCount(std::int64_t count);
/// Without the unit.
QString formatMs(double ms);
QString formatBytes(std::int64_t bytes);
/// "R", "G", "B" and "A" where the channels can be taken for those; otherwise the number.
QString channelName(const TensorDesc& desc, std::int64_t channel);
/// The names of the layouts with that many axes that people use.
QStringList usualLayouts(std::size_t rank);
/// Also takes arithmetic such as 1/255, and a decimal comma where the user's locale has one.
std::optional<double> parseNumber(QString text);

/// Round values inside `range`, about `count` of them.
std::vector<double> ticksIn(const Interval& range, int count);

}  // namespace tl::ui
