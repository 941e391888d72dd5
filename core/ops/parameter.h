#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <variant>

#include "core/base/digest.h"
#include "core/ops/item.h"
#include "core/tensor/number_array.h"
#include "core/tensor/tensor.h"

namespace tl {

class Arguments;

class Memo;
struct Model;

/// A tensor from a file, with what loading it changed or assumed.
struct TensorAsset {
    Tensor values;
    std::vector<std::string> notes;
};

/// Numbers written in the pipeline, or the name of a file that binding loads.
struct Asset {
    /// Empty for numbers written in the pipeline.
    std::string path;
    std::string entry;
    // The parameter's kind says which of these it has; weights may also be a tensor. A file has none until it
    // is bound.
    std::shared_ptr<const NumberArray> numbers;
    std::shared_ptr<const TensorAsset> tensor;
    std::shared_ptr<const std::string> text;
    std::shared_ptr<const Model> model;
    Digest digest;
    /// Holds what operations work out from the numbers, such as rounded weights, for as long as those live.
    std::shared_ptr<Memo> derived;

    static Asset of(NumberArray numbers);
    bool operator==(const Asset& other) const {
        return path == other.path && entry == other.entry && digest == other.digest;
    }
};

struct Folders {
    std::vector<std::string> paths;

    bool operator==(const Folders&) const = default;
};

/// What a parameter holds; its kind says which. Operations read it through the typed getters of Arguments.
using Value = std::variant<bool, double, std::string, std::vector<double>, Asset, Item, NamedItems, Folders>;
using Values = std::map<std::string, Value, std::less<>>;

enum class ParameterKind {
    Flag,        ///< bool
    Number,      ///< double
    Choice,      ///< string
    Pair,        ///< two numbers: y, x
    Sides,       ///< four numbers: top, left, bottom, right; or a string where there are choices
    Range,       ///< two rising numbers
    PerChannel,  ///< one number for each channel, or one for all
    Matrix,      ///< an array that is usually typed or pasted
    ArrayFile,   ///< an array that is usually a file
    SourceFile,  ///< a kernel's source
    TextFile,    ///< any other text file
    TensorFile,  ///< an image or tensor file
    ModelFile,   ///< an ONNX file
    Points,      ///< an array of rows x, y in 0..1
    Text,        ///< string
    Axis,        ///< string: the letter or number of an axis
    Axes,        ///< string: letters or numbers of axes, joined by commas
    Lengths,     ///< any count of numbers
    Formulas,    ///< an Item that lists numbers and formulas
    Named,       ///< NamedItems
    Folders,     ///< Folders
};

/// How the window lets the picture set a parameter.
enum class Picking {
    None,
    /// A click gives the value there.
    Level,
    /// A click gives the gains that make that colour gray.
    Neutral,
};

/// Holds where the choice parameter `key` has one of `choices`, as its value or its constant default.
struct Condition {
    std::string_view key;
    std::vector<std::string_view> choices;
};

/// One row of an operation's table. It drives widgets, `--step`, JSON, validation, cache keys and help.
struct Parameter {
    std::string_view key;
    std::string_view label;
    std::string_view help;
    ParameterKind kind = ParameterKind::Number;
    std::vector<std::string_view> choices;

    /// The default where it is a constant.
    std::optional<Value> fallback;
    /// The default where it depends on the input or on other values.
    Value (*derive)(const Arguments&) = nullptr;
    /// What absence means where there is no constant default, such as "the input's type".
    std::string_view whenAbsent;

    bool isWhole = false;
    Interval limits{std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max()};
    /// The span of a slider, where one fits. See Arguments::slider.
    std::optional<Interval> slider;
    Interval (*deriveSlider)(const Arguments&) = nullptr;
    bool isLogarithmic = false;
    Picking picking = Picking::None;
    /// Its text gets the whole width of a card.
    bool isLong = false;
    /// A kernel's file may declare a number under the same key, so any number is taken as it is.
    bool yieldsToDeclared = false;
    /// Folded away in the window.
    bool isRare = false;

    /// Another of its choices, or the flag's opposite, is a usual cause of a mismatch, which `explain` tries.
    bool isTriedByExplain = false;

    /// When it has an effect. See Arguments::uses.
    std::optional<Condition> onlyWith;
    bool (*onlyIf)(const Arguments&) = nullptr;

    /// Whether a string given for it is the name of a file.
    bool takesFile() const;
    /// `value` in the form of this kind, with one number spread over a pair or sides. Throws UserError.
    Value validated(Value value) const;
};

/// The names of the element types, in the order of DType.
std::vector<std::string_view> typeChoices();
Value typeValue(DType type);
Value pairValue(std::int64_t y, std::int64_t x);

}  // namespace tl
