#pragma once

#include "core/interchange/algebra/constant_folder.h"
#include "core/ops/expansion.h"

namespace tl::interchange {

/// Adds steps to an expansion, and brings tensors into the memory that those need. Throws UserError.
class StepBuilder {
public:
    /// `derived` keeps what operations work out from the model's weights.
    StepBuilder(Expansion& expansion, DType precision, std::int64_t weightBytes,
                std::shared_ptr<Memo> derived);

    ConstantFolder& folder() { return folder_; }
    DType storageOf(StoredType type) const;
    TensorDesc descAt(int node) const { return expansion_->descAt(node); }
    /// Null for an input.
    const ChainStep* makerOf(int node) const {
        return expansion_->isInput(node) ? nullptr : &expansion_->stepAt(node);
    }
    /// Steps that are added from now on are said to make this tensor.
    void beginLayer(const std::string& name) { layer_ = name; }
    void warn(const std::string& text);

    /// Returns the step's node. A step that is there already is not added again.
    int add(const Operation& operation, Values values, const std::vector<int>& inputs);
    /// The same bytes under that description.
    int view(int node, const Shape& shape, std::string_view letters);
    /// With the letters that suit a step which goes by position, such as "nhwc" for up to four axes.
    int view(int node, const Shape& shape);
    int convert(int node, DType type);
    /// A node whose memory has the tensor's axes in that order. A constant keeps its own type.
    int nodeOf(const GraphTensor& tensor, const AxisOrder& order);
    /// The same in the type that holds the tensor on a device.
    int storedNodeOf(const GraphTensor& tensor, const AxisOrder& order);

    Asset weightsOf(const Constant& values, const Shape& shape);

private:
    int append(ChainStep step);
    Tensor tensorOf(const Constant& values);
    int load(const Constant& values);
    int permute(int node, const Shape& shape, const AxisOrder& order);

    Expansion* expansion_;
    DType precision_;
    ConstantFolder folder_;
    std::shared_ptr<Memo> derived_;
    std::string layer_;
    /// By the digest of a step and of the numbers of its inputs.
    std::map<Digest, int> nodes_;
};

/// "n..nhwc" for that many axes, or its end.
std::string lettersFor(std::size_t rank);

std::vector<double> numbersOf(const Shape& lengths);

}  // namespace tl::interchange
