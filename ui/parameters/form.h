#pragma once

class QGridLayout;
class QLabel;
class QString;

namespace tl::ui {

/// Only a longer word makes a label wider.
inline constexpr int kFormLabelWidth = 82;

/// A grid whose first column takes labels, as wide in every card.
QGridLayout* makeForm();
/// For the first column; it wraps, and lines up with the first row of its field.
QLabel* makeFormLabel(const QString& text);

}  // namespace tl::ui
