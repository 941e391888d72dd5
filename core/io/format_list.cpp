#include "core/io/format_list.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/io/arrays/array_formats.h"
#include "core/io/images/image_formats.h"
#include "core/io/onnx/model_file.h"
#include "core/io/refused_formats.h"
#include "core/io/tables/csv.h"

namespace tl {
namespace {

constexpr std::int64_t kLongestSignature = 132;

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
        all.insert(all.end(), {npyFormat(), npzFormat(), safetensorsFormat(), tensorProtoFormat(),
                               rawFormat(), csvFormat()});
        std::ranges::move(refusedFormats(), std::back_inserter(all));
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
    if (named && (named->kind == FormatKind::Raw || hasSignature(*named, head))) {
        return *named;
    }
    const Format* actual = findFormat([&head](const Format& format) { return hasSignature(format, head); });
    // A table's header can look like a short signature, as "P1" and "BMI" do.
    if (named && named->kind == FormatKind::Table && actual && actual->signatures.front().size() <= 2) {
        return *named;
    }
    if (actual) {
        return *actual;
    }
    if (named == nullptr) {
        throw UserError("its format is unknown; if it has no header, describe it with --raw");
    }
    if (named->signatures.empty() || named->mayLackSignature) {
        return *named;
    }
    throw UserError(fmt::format("it is named as {} but does not start as such a file does", named->name));
}

}  // namespace tl
