#pragma once

#include "core/io/images/codec/support.h"

// The formats of astronomy, medicine and cameras, and those built on video codecs. Each has a large library
// of its own.
namespace tl {

std::unique_ptr<PageReader> openFits(const std::filesystem::path& path);
std::unique_ptr<PageReader> openDicom(const std::filesystem::path& path, bool loadsIndices);
std::unique_ptr<PageReader> openDng(const std::filesystem::path& path);
/// It takes bytes, since DICOM files hold such streams too.
std::unique_ptr<PageReader> openJpeg2000(std::vector<std::uint8_t> file, bool loadsIndices);
std::unique_ptr<PageReader> openHeif(const std::filesystem::path& path, bool keepsOrientation);
std::unique_ptr<PageReader> openAvif(const std::filesystem::path& path);
std::unique_ptr<PageReader> openJpegXl(const std::filesystem::path& path);

/// Registers its decoders and silences its log, the first time that it is called.
void setUpDcmtk();
bool startsJpeg2000(std::span<const std::uint8_t> bytes);

}  // namespace tl
