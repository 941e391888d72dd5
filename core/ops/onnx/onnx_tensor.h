// A step's inputs and result in an ONNX graph. "Planes" are a tensor's four axes in the order NCHW.
#pragma once

#include "core/ops/onnx/onnx_graph.h"
#include "core/tensor/tensor_desc.h"

namespace tl {

/// It stays planes from one step to the next, and goes back to its own layout only where that is asked for.
class OnnxTensor {
public:
    // Both take values of the description's type.
    static OnnxTensor ofPlanes(const OnnxValue& value, const TensorDesc& desc) { return {value, desc, true}; }
    static OnnxTensor ofStored(const OnnxValue& value, const TensorDesc& desc) {
        return {value, desc, false};
    }

    OnnxValue stored() const;
    OnnxValue planes() const;
    OnnxValue floats() const { return planes().as(StoredType::F32); }
    /// Planes of the narrowest float type that holds every value.
    OnnxValue exactFloats() const { return planes().as(exactFloatTypeOf(desc_.dtype)); }

    static StoredType exactFloatTypeOf(DType type);

private:
    OnnxTensor(OnnxValue value, TensorDesc desc, bool isPlanar)
        : value_(std::move(value)), desc_(std::move(desc)), isPlanar_(isPlanar) {}

    OnnxValue value_;
    TensorDesc desc_;
    bool isPlanar_;
};

/// Rounded to that type. An integer type saturates, and takes NaN for 0 where there may be one.
OnnxValue roundedTo(DType type, const OnnxValue& value, bool mayBeNan);

Shape planesShape(const Dims& size);

}  // namespace tl
