#pragma once

#include "core/ops/parameter.h"

namespace tl {

struct Operation;

struct Pair {
    int y = 0;
    int x = 0;
};

struct Sides {
    int top = 0;
    int left = 0;
    int bottom = 0;
    int right = 0;
};

/// A step's validated values, seen together with its inputs and its operation's defaults.
class Arguments {
public:
    Arguments(const Operation& operation, Values values, std::vector<TensorDesc> inputs);
    Arguments(const Operation& operation, Values values, const TensorDesc& input)
        : Arguments(operation, std::move(values), std::vector{input}) {}

    const Operation& operation() const { return *operation_; }
    const std::vector<TensorDesc>& inputs() const { return inputs_; }
    const TensorDesc& input() const { return inputs_.at(0); }
    const Values& values() const { return values_; }

    /// Whether the step gives a value other than a constant default.
    bool isSet(const Parameter& parameter) const;
    /// Whether the parameter has any effect with this input and the other values.
    bool uses(const Parameter& parameter) const;
    /// Throws UserError where more than one of them is set.
    void allowOneOf(std::initializer_list<const Parameter*> parameters) const;
    /// The step's value, else the default, else nothing.
    std::optional<Value> value(const Parameter& parameter) const;
    std::optional<Interval> slider(const Parameter& parameter) const;

    bool flag(const Parameter& parameter) const;
    double number(const Parameter& parameter) const;
    int whole(const Parameter& parameter) const;
    Pair pair(const Parameter& parameter) const;
    Sides sides(const Parameter& parameter) const;
    Interval range(const Parameter& parameter) const;
    std::vector<double> numbers(const Parameter& parameter) const;
    /// One for each of the input's channels. Throws UserError for a list of another length.
    std::vector<double> perChannel(const Parameter& parameter) const;
    /// Null where it is absent.
    std::shared_ptr<const NumberArray> array(const Parameter& parameter) const;
    std::string text(const Parameter& parameter) const;
    DType type(const Parameter& parameter) const;
    bool holdsChoice(const Parameter& parameter) const;
    /// `Enum` lists its values in the order of the parameter's choices.
    template <class Enum>
    Enum choice(const Parameter& parameter) const {
        return static_cast<Enum>(choiceIndex(parameter));
    }

private:
    int choiceIndex(const Parameter& parameter) const;

    const Operation* operation_;
    Values values_;
    std::vector<TensorDesc> inputs_;
};

}  // namespace tl
