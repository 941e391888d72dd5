#include "core/io/arrays/npz.h"

#include <algorithm>

#include <fmt/core.h>
#include <zip.h>

#include "core/io/arrays/array_formats.h"
#include "core/io/arrays/npy.h"

namespace tl {
namespace {

constexpr std::string_view kSuffix = ".npy";

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive openArchive(const std::filesystem::path& path, int flags) {
    int code = 0;
    Archive archive(zip_open(path.c_str(), flags, &code), zip_discard);
    if (code == ZIP_ER_NOZIP) {
        throw UserError("the file is truncated or damaged: its ZIP directory is missing");
    }
    if (!archive) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        const std::string cause = zip_error_strerror(&error);
        zip_error_fini(&error);
        throw UserError("cannot be opened: " + cause);
    }
    return archive;
}

UserError damaged(const char* cause) {
    return UserError{fmt::format("the archive is damaged: {}", cause)};
}

class Member : public ByteSource {
public:
    Member(zip_t* archive, const std::string& arrayName)
        : Member(archive, (arrayName + std::string(kSuffix)).c_str()) {}

private:
    Member(zip_t* archive, const char* name)
        : ByteSource(sizeOfMember(archive, name)), file_(zip_fopen(archive, name, 0), zip_fclose) {
        if (!file_) {
            throw damaged(zip_strerror(archive));
        }
    }

    static std::int64_t sizeOfMember(zip_t* archive, const char* name) {
        zip_stat_t status;
        if (zip_stat(archive, name, 0, &status) != 0) {
            throw damaged(zip_strerror(archive));
        }
        return static_cast<std::int64_t>(status.size);
    }

    void fill(std::span<std::byte> target) override {
        // libzip counts the bytes of one call in 32 bits.
        constexpr std::size_t kMaxChunk = 1U << 30U;
        while (!target.empty()) {
            const zip_int64_t count =
                zip_fread(file_.get(), target.data(), std::min(target.size(), kMaxChunk));
            if (count <= 0) {
                throw damaged(count == 0 ? "an array ends early" : zip_file_strerror(file_.get()));
            }
            target = target.subspan(count);
        }
        // Only a read past the end verifies the checksum.
        std::byte beyond{};
        if (remaining() == 0 && zip_fread(file_.get(), &beyond, 1) < 0) {
            throw damaged(zip_file_strerror(file_.get()));
        }
    }

    std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_;
};

std::vector<std::string> arrayNames(zip_t* archive) {
    std::vector<std::string> names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
        const char* member = zip_get_name(archive, i, 0);
        if (member == nullptr) {
            throw damaged(zip_strerror(archive));
        }
        const std::string_view name = member;
        if (name.ends_with("/data.pkl")) {
            throw UserError(
                "it is a PyTorch archive, which cannot be read; save its tensors with numpy.savez");
        }
        if (name.ends_with(kSuffix)) {
            names.emplace_back(name.substr(0, name.size() - kSuffix.size()));
        }
    }
    return names;
}

StoredArray readNpz(const FileRef& file, const InputOptions& /*options*/) {
    const Archive archive = openArchive(file.path, ZIP_RDONLY);
    const std::vector<std::string> names = arrayNames(archive.get());
    Member member(archive.get(), names[pickEntry(names, file.entry, "NumPy arrays")]);
    return readNpy(member);
}

std::vector<FileEntry> listNpz(const std::filesystem::path& path) {
    const Archive archive = openArchive(path, ZIP_RDONLY);
    std::vector<FileEntry> entries;
    for (const std::string& name : arrayNames(archive.get())) {
        Member member(archive.get(), name);
        entries.push_back(describeNpy(member, name));
    }
    return entries;
}

zip_buffer_fragment_t fragmentOf(std::span<const std::byte> bytes) {
    return {reinterpret_cast<zip_uint8_t*>(const_cast<std::byte*>(bytes.data())), bytes.size()};
}

void writeNamedNpz(const std::vector<NamedTensor>& tensors, const std::filesystem::path& path) {
    NpzWriter writer;
    for (const auto& [name, tensor] : tensors) {
        writer.add(name, tensor);
    }
    writer.write(path);
}

void writeNpz(const Tensor& tensor, const std::filesystem::path& path, const SaveOptions& /*options*/) {
    writeNamedNpz({{"tensor", tensor}}, path);
}

}  // namespace

void NpzWriter::add(const std::string& name, const Tensor& tensor) {
    entries_.push_back({name + std::string(kSuffix),
                        npyHeader(storedTypeOf(tensor.desc().dtype), tensor.desc().shape()), tensor.bytes()});
}

void NpzWriter::add(const std::string& name, const NumberArray& array) {
    entries_.push_back({name + std::string(kSuffix), npyHeader(StoredType::F64, array.shape),
                        std::as_bytes(std::span(array.values))});
}

void NpzWriter::add(const std::string& name, std::string_view text) {
    entries_.push_back(
        {name + std::string(kSuffix), npyHeader(StoredType::U8, {std::ssize(text)}), bytesOf(text)});
}

// libzip itself writes to a temporary file and renames it.
void NpzWriter::write(const std::filesystem::path& path) const {
    // A fixed date, 1 January 1980, makes equal tensors equal files.
    constexpr zip_uint16_t kDosDate = (1U << 5U) | 1U;
    makeParentFolders(path);
    Archive archive = openArchive(path, ZIP_CREATE | ZIP_TRUNCATE);
    const auto require = [&archive](bool succeeded) {
        if (!succeeded) {
            throw UserError(fmt::format("cannot be written: {}", zip_strerror(archive.get())));
        }
    };
    for (const Entry& entry : entries_) {
        const std::array fragments{fragmentOf(bytesOf(entry.header)), fragmentOf(entry.values)};
        zip_source_t* source =
            zip_source_buffer_fragment(archive.get(), fragments.data(), fragments.size(), 0);
        const zip_int64_t index = zip_file_add(archive.get(), entry.fileName.c_str(), source, 0);
        if (index < 0) {
            zip_source_free(source);
        }
        require(index >= 0);
        require(zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0);
        require(zip_file_set_dostime(archive.get(), index, 0, kDosDate, 0) == 0);
    }
    require(zip_close(archive.get()) == 0);
    std::ignore = archive.release();  // Closing freed it.
}

Format npzFormat() {
    return {.name = "NumPy archive",
            .extensions = {"npz"},
            .signatures = {"PK\x03\x04", "PK\x05\x06"},
            .read = readNpz,
            .list = listNpz,
            .write = writeNpz,
            .writeNamed = writeNamedNpz,
            .writeNotes = layoutNotes};
}

}  // namespace tl
