#include "core/io/common/format.h"

#include "core/tensor/layout_guess.h"

namespace tl {

std::string extensionOf(const std::filesystem::path& path) {
    std::string extension = path.extension().string().erase(0, 1);
    for (char& letter : extension) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return extension;
}

std::vector<std::string> layoutNotes(const TensorDesc& desc) {
    if (desc.isLayoutAmbiguous || guessLayout(desc.shape()) == desc.layout) {
        return {};
    }
    return {"read it back with --layout " + desc.layout.name()};
}

}  // namespace tl
