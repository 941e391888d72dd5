#include "core/io/format_list.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/io/arrays/array_formats.h"
#include "core/io/images/image_formats.h"
#include "core/io/tables/csv.h"

namespace tl {
namespace {

constexpr std::int64_t kLongestSignature = 12;

bool hasSignature(const Format& format, std::string_view head) {
    return std::ranges::any_of(format.signatures, [head](std::string_view signature) {
        return std::ranges::equal(signature, head.substr(0, signature.size()),
                                  [](char wanted, char found) { return wanted == '?' || wanted == found; });
    });
}

template <class Predicate>
const Format* findFormat(const Predicate& predicate) {
    const auto found = std::ranges::find_if(allFormats(), predicate);
    return found == allFormats().end() ? nullptr : &*found;
}

}  // namespace

const std::vector<Format>& allFormats() {
    static const std::vector<Format> formats = [] {
        std::vector<Format> all = imageFormats();
        all.insert(all.end(), {npyFormat(), npzFormat(), safetensorsFormat(), rawFormat(), csvFormat()});
        return all;
    }();
    return formats;
}

const Format* formatNamedBy(const std::filesystem::path& path) {
    return findFormat([extension = extensionOf(path)](const Format& format) {
        return std::ranges::count(format.extensions, extension) > 0;
    });
}

const Format& formatOfFile(const std::filesystem::path& path) {
    InputFile file(path);
    if (file.remaining() == 0) {
        throw UserError("the file is empty");
    }
    const std::string head = file.readString(std::min(file.remaining(), kLongestSignature));
    const Format* named = formatNamedBy(path);
    const Format* actual = findFormat([&head](const Format& format) { return hasSignature(format, head); });
    if (named == nullptr) {
        static const Format other = otherImageFormat();
        return actual ? *actual : other;
    }
    // A format without a signature can start with anything. In a table, so can a header such as "P1" or
    // "BMI".
    const bool mayBeText =
        named->kind == FormatKind::Table && actual != nullptr && actual->signatures.front().size() <= 2;
    const bool isUnopposed = named->kind == FormatKind::Raw || actual == nullptr || mayBeText;
    if (named->signatures.empty() ? isUnopposed : hasSignature(*named, head)) {
        return *named;
    }
    if (actual) {
        throw UserError(fmt::format("it is named as {} but holds {} data; rename it to .{}", named->name,
                                    actual->name, actual->extensions.front()));
    }
    throw UserError(fmt::format("it is named as {} but does not start as such a file does", named->name));
}

}  // namespace tl
