#pragma once

#include <array>
#include <cstdio>
#include <memory>
#include <string>

#include <tiffio.h>

namespace tl {

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

/// Keeps libtiff's last error about one file, which it would print. It must outlive the file.
class TiffErrors {
public:
    TiffErrors() {
        TIFFOpenOptionsSetErrorHandlerExtR(options(), keep, this);
        TIFFOpenOptionsSetWarningHandlerExtR(options(), ignore, nullptr);
    }

    TIFFOpenOptions* options() { return options_.get(); }
    std::string last() const { return last_.data(); }

private:
    static int keep(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format, va_list values) {
        auto& text = static_cast<TiffErrors*>(self)->last_;
        std::vsnprintf(text.data(), text.size(), format, values);
        return 1;
    }
    static int ignore(TIFF* /*tiff*/, void* /*self*/, const char* /*module*/, const char* /*format*/,
                      va_list /*values*/) {
        return 1;
    }

    std::array<char, 256> last_{};
    std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options_{TIFFOpenOptionsAlloc(),
                                                                              TIFFOpenOptionsFree};
};

}  // namespace tl
