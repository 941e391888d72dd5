#pragma once

#include <filesystem>

#include "core/tensor/number_array.h"
#include "core/tensor/tensor.h"

namespace tl {

/// Arrays to be written into one npz. What is added must outlive it.
class NpzWriter {
public:
    void add(const std::string& name, const Tensor& tensor);
    /// As f64.
    void add(const std::string& name, const NumberArray& array);
    /// As a row of u8.
    void add(const std::string& name, std::string_view text);
    /// Whole or not at all. Throws UserError with the cause alone.
    void write(const std::filesystem::path& path) const;

private:
    struct Entry {
        std::string fileName;
        std::string header;
        std::span<const std::byte> values;
    };

    std::vector<Entry> entries_;
};

}  // namespace tl
