#include "core/io/kernel_source.h"

#include <algorithm>
#include <optional>
#include <sstream>

#include <fmt/core.h>

#include "core/base/c_text.h"
#include "core/base/digest.h"
#include "core/base/errors.h"
#include "core/io/files.h"

namespace tl {
namespace {

constexpr std::int64_t kMostSourceBytes = 16 << 20;
constexpr std::string_view kFileStart = "#line 1 \"";

/// What follows `directive` on a line of code that has it.
std::optional<std::string> afterDirective(std::string line, std::string_view directive) {
    line.erase(0, line.find_first_not_of(" \t"));
    if (!line.starts_with('#')) {
        return std::nullopt;
    }
    line.erase(0, line.find_first_not_of(" \t", 1));
    if (!line.starts_with(directive)) {
        return std::nullopt;
    }
    return line.erase(0, line.find_first_not_of(" \t", directive.size()));
}

class IncludeExpander {
public:
    IncludeExpander(std::filesystem::path folder, const std::vector<std::string>& includeFolders)
        : folder_(std::move(folder)), includeFolders_(includeFolders.begin(), includeFolders.end()) {}

    void add(const std::filesystem::path& file) {
        const std::string text = readText(file, kMostSourceBytes);
        std::string name = file.lexically_proximate(folder_);
        std::ranges::replace_if(
            name, [](char letter) { return letter == '"' || letter == '\\' || letter == '\n'; }, '_');
        std::istringstream lines(text);
        std::istringstream codeLines(withoutComments(text));
        std::string body = fmt::format("{}{}\"\n", kFileStart, name);
        std::swap(body, source.text);
        open_.push_back(file);
        bool isOnce = false;
        int number = 0;
        for (std::string line, code; std::getline(lines, line) && std::getline(codeLines, code);) {
            ++number;
            const std::optional<std::filesystem::path> included = find(afterDirective(code, "include"), file);
            const bool saysOnce = afterDirective(code, "pragma").value_or("").starts_with("once");
            isOnce = isOnce || saysOnce;
            // A file that includes itself has a guard, which would make that empty.
            if (included && std::ranges::count(open_, *included) == 0) {
                add(*included);
                source.text += fmt::format("#line {} \"{}\"\n", number + 1, name);
            } else {
                source.text += (included || saysOnce ? "" : line) + "\n";
            }
        }
        open_.pop_back();
        std::swap(body, source.text);
        source.text += isOnce ? fmt::format("#ifndef ONCE_{0}\n#define ONCE_{0}\n{1}\n#endif\n",
                                            Digest().then(name).hex(), body)
                              : body + "\n";
        if (std::ssize(source.text) > kMostSourceBytes) {
            throw UserError(fmt::format("{}: with what it includes, it is past {} MiB", file.string(),
                                        kMostSourceBytes >> 20));
        }
    }

    KernelSource source;

private:
    /// `named` is such as "a.h" with its quotes or angle brackets.
    std::optional<std::filesystem::path> find(const std::optional<std::string>& named,
                                              const std::filesystem::path& includer) {
        const std::size_t end = named ? named->find_first_of("\">", 1) : std::string::npos;
        if (end == std::string::npos) {
            return std::nullopt;
        }
        std::vector<std::filesystem::path> folders = includeFolders_;
        folders.insert(named->front() == '"' ? folders.begin() : folders.end(), includer.parent_path());
        folders.push_back(folder_);
        for (const std::filesystem::path& folder : folders) {
            std::filesystem::path path = (folder / named->substr(1, end - 1)).lexically_normal();
            if (std::ranges::count(source.stamps, path, &FileStamp::path) == 0) {
                source.stamps.push_back(FileStamp::of(path));
            }
            if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
                return path;
            }
        }
        return std::nullopt;
    }

    std::filesystem::path folder_;
    std::vector<std::filesystem::path> includeFolders_;
    std::vector<std::filesystem::path> open_;
};

}  // namespace

KernelSource readKernelSource(const std::filesystem::path& file,
                              const std::vector<std::string>& includeFolders) {
    IncludeExpander expander(file.parent_path(), includeFolders);
    expander.add(file.lexically_normal());
    return expander.source;
}

std::vector<std::string> filesInKernelSource(std::string_view text) {
    std::vector<std::string> names;
    for (std::size_t at = text.find(kFileStart); at != std::string::npos; at = text.find(kFileStart, at)) {
        at += kFileStart.size();
        if (const std::string name(text.substr(at, text.find('"', at) - at));
            std::ranges::count(names, name) == 0) {
            names.push_back(name);
        }
    }
    return names;
}

}  // namespace tl
