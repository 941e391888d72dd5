#pragma once

#include "core/ops/user/kernel_formulas.h"
#include "core/ops/users_kernel.h"

namespace tl {

inline constexpr std::array<std::string_view, 4> kKernelInputs{"a", "b", "c", "d"};
inline constexpr std::string_view kKernelOutput = "out";
inline constexpr std::string_view kKernelInPlace = "inout";

/// Gives each parameter of a kernel what its step names for it. Throws UserError that names the argument.
struct ArgumentBinder {
    const Computation* step = nullptr;
    const KernelFormulas* formulas = nullptr;
    /// The kernel's text without comments, which shows how it reads an image.
    std::string_view code;
    std::vector<std::string>* warnings = nullptr;

    BoundArgument bind(const KernelParameter& parameter, const Item& item) const;

private:
    BoundArgument bindTensor(const KernelParameter& parameter, const Item& item,
                             const std::string& what) const;
    BoundArgument bindValue(const KernelParameter& parameter, const Item& item,
                            const std::string& what) const;
    void checkElements(const KernelParameter& parameter, const TensorDesc& tensor,
                       const std::string& what) const;
    BoundArgument::Image imageKindOf(const KernelParameter& parameter, const TensorDesc& tensor,
                                     const std::string& what) const;
};

/// Sets the call's sizes, and checks them and its local memory against the device. Throws UserError.
void setWorkSizes(KernelCall& call, const KernelSignature& signature, std::vector<std::int64_t> global,
                  std::vector<std::int64_t> local);

/// Which of read_imagef, write_imageui and the like take that image: 'f', 'h', 'i' or 'u'. 0 where none
/// shows.
char imageAccessOf(std::string_view code, const KernelParameter& image);

}  // namespace tl
