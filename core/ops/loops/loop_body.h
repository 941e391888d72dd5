#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/tensor/tensor_desc.h"

namespace tl {

/// Collects the OpenCL C that makes eight elements. Its functions return expressions for vectors of eight.
/// The kernel around it defines READ_OPERAND and SCALAR.
class LoopBody {
public:
    /// A view that is read either in fixed channels, or in the channel that a loop walks.
    struct Operand {
        std::size_t view = 0;
        bool followsChannel = false;

        bool operator==(const Operand&) const = default;
    };

    /// The output channel that is being made, where a loop makes all of its channels at once.
    std::optional<int> channel() const { return channel_; }
    void beginChannel(int channel);

    /// One of the loop's inputs, in its own type: the given channel, else the one that is being made.
    std::string read(std::size_t view, std::optional<int> channel = {});
    /// As int8.
    std::string coordinate(Axis axis);
    /// As float8. Another value needs no other program.
    std::string scalar(float value);
    /// Gives the expression a name. `type` is that of one element.
    std::string let(DType type, std::string_view expression);
    void add(std::string_view statement);

    const std::vector<Operand>& operands() const { return operands_; }
    const std::set<Axis>& coordinates() const { return coordinates_; }
    /// Padded, so that a kernel's struct has no array of length 0 and no padding at its end.
    std::vector<float> scalars() const;
    /// The statements, as the rest of a macro's line.
    const std::string& text() const { return text_; }
    int nameCount() const { return names_; }

private:
    std::optional<int> channel_;
    std::vector<Operand> operands_;
    std::set<Axis> coordinates_;
    std::vector<float> scalars_;
    /// The scalars of each channel are asked for in the same order, and share their places.
    std::size_t nextScalar_ = 0;
    std::string text_;
    int names_ = 0;
};

}  // namespace tl
