#pragma once

#include "core/io/images/codec/support.h"

// The formats of the module that most files need. Each has a small library of its own.
namespace tl {

std::unique_ptr<PageReader> openPng(const std::filesystem::path& path, bool loadsIndices);
std::unique_ptr<PageReader> openJpeg(const std::filesystem::path& path);
std::unique_ptr<PageReader> openWebp(const std::filesystem::path& path);
std::unique_ptr<PageReader> openGif(const std::filesystem::path& path, bool loadsIndices);
std::unique_ptr<PageReader> openNetpbm(const std::filesystem::path& path);
std::unique_ptr<PageReader> openPfm(const std::filesystem::path& path);

std::vector<unsigned char> encodePng(const Tensor& image);
std::vector<unsigned char> encodeJpeg(const Tensor& image, const SaveOptions& options);
std::vector<unsigned char> encodeWebp(const Tensor& image, const SaveOptions& options);

}  // namespace tl
