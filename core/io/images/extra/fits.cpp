#include <algorithm>
#include <cmath>

#include <fitsio.h>
#include <fmt/format.h>

#include "core/io/images/extra/codecs.h"

namespace tl {
namespace {

void require(int status) {
    if (status != 0) {
        std::array<char, FLEN_STATUS> message{};
        fits_get_errstatus(status, message.data());
        throw damagedImage(message.data());
    }
}

/// FITS stores only u8 and the wider signed types. The other integers are those plus an offset.
struct FitsType {
    int bitpix;
    double offset;
    StoredType ours;
    int theirs;
};

constexpr FitsType kDouble{DOUBLE_IMG, 0, StoredType::F64, TDOUBLE};
constexpr auto kFitsTypes = std::to_array<FitsType>({
    {BYTE_IMG, 0, StoredType::U8, TBYTE},
    {BYTE_IMG, -0x1p7, StoredType::S8, TSBYTE},
    {SHORT_IMG, 0, StoredType::S16, TSHORT},
    {SHORT_IMG, 0x1p15, StoredType::U16, TUSHORT},
    {LONG_IMG, 0, StoredType::S32, TINT},
    {LONG_IMG, 0x1p31, StoredType::U32, TUINT},
    {LONGLONG_IMG, 0, StoredType::S64, TLONGLONG},
    {LONGLONG_IMG, 0x1p63, StoredType::U64, TULONGLONG},
    {FLOAT_IMG, 0, StoredType::F32, TFLOAT},
    kDouble,
});

/// An image HDU: the primary array or an extension.
struct Unit {
    /// cfitsio counts from 1.
    int number = 0;
    std::string name;
    FitsType type = kDouble;
    /// Integers that stand for real numbers mark the missing ones with a code, which loads as NaN.
    bool hasNullCode = false;
    Page page;
    std::int64_t planes = 1;
};

class FitsReader : public PageReader {
public:
    explicit FitsReader(const std::filesystem::path& path) {
        fitsfile* opened = nullptr;
        int status = 0;
        // The usual function takes brackets in a name for a filter, and a URL for a download.
        require(fits_open_diskfile(&opened, path.c_str(), READONLY, &status));
        file_.reset(opened);
    }

    std::vector<Page> pages() override {
        findUnits();
        std::vector<std::string> names;
        for (const Unit& unit : units_) {
            const bool isUnique =
                !unit.name.empty() && std::ranges::count(units_, unit.name, &Unit::name) == 1;
            names.push_back(isUnique ? unit.name : std::to_string(unit.number - 1));
        }
        std::vector<Page> pages;
        for (std::size_t i = 0; i < units_.size(); ++i) {
            Page page = units_[i].page;
            if (units_.size() > 1) {
                page.name = names[i];
                page.notes.push_back(
                    fmt::format("the file's HDUs with images are {}", fmt::join(names, ", ")));
            }
            std::ranges::move(repeatPage(page, units_[i].planes), std::back_inserter(pages));
        }
        return pages;
    }

    void read(int index, std::span<std::byte> target) override {
        auto unit = units_.begin();
        std::int64_t plane = index;
        for (; plane >= unit->planes; ++unit) {
            plane -= unit->planes;
        }
        const std::int64_t count = unit->page.shape[0] * unit->page.shape[1];
        float nullFloat = NAN;
        double nullDouble = NAN;
        void* null = unit->type.theirs == TFLOAT ? static_cast<void*>(&nullFloat) : &nullDouble;
        int hasNulls = 0;
        int status = 0;
        fits_movabs_hdu(file(), unit->number, nullptr, &status);
        require(fits_read_img(file(), unit->type.theirs, plane * count + 1, count,
                              unit->hasNullCode ? null : nullptr, target.data(), &hasNulls, &status));
    }

private:
    fitsfile* file() const { return file_.get(); }

    std::optional<double> numberOf(const char* keyword) const {
        double value = 0;
        int status = 0;
        if (fits_read_key_dbl(file(), keyword, &value, nullptr, &status) == KEY_NO_EXIST) {
            return std::nullopt;
        }
        require(status);
        return value;
    }

    std::string textOf(const char* keyword) const {
        std::array<char, FLEN_VALUE> text{};
        int status = 0;
        fits_read_key_str(file(), keyword, text.data(), nullptr, &status);
        return text.data();
    }

    /// Compressed floats are mostly stored as scaled integers.
    bool isQuantized() const {
        int column = 0;
        int status = 0;
        std::string name = "ZSCALE";
        return fits_is_compressed_image(file(), &status) != 0 &&
               (numberOf("ZSCALE") || fits_get_colnum(file(), CASEINSEN, name.data(), &column, &status) == 0);
    }

    void findUnits() {
        for (int number = 1;; ++number) {
            int kind = 0;
            int status = 0;
            if (fits_movabs_hdu(file(), number, &kind, &status) == END_OF_FILE) {
                break;
            }
            require(status);
            if (const Shape shape = kind == IMAGE_HDU ? shapeOfImage() : Shape();
                !shape.empty() && std::ranges::count(shape, 0) == 0) {
                units_.push_back(describeUnit(number, shape));
            }
        }
        if (units_.empty()) {
            throw UserError("this FITS file holds no image; save a table's columns as npy");
        }
    }

    /// The slowest axis comes first, which is the reverse of the header's order.
    Shape shapeOfImage() const {
        int rank = 0;
        int status = 0;
        require(fits_get_img_dim(file(), &rank, &status));
        std::vector<LONGLONG> lengths(rank);
        require(fits_get_img_sizell(file(), rank, lengths.data(), &status));
        return {lengths.rbegin(), lengths.rend()};
    }

    Unit describeUnit(int number, const Shape& shape) const {
        Unit unit{.number = number, .name = textOf("EXTNAME")};
        int bitpix = 0;
        int status = 0;
        require(fits_get_img_type(file(), &bitpix, &status));
        const double scale = numberOf("BSCALE").value_or(1);
        const double offset = numberOf("BZERO").value_or(0);
        const auto* type = std::ranges::find_if(kFitsTypes, [&](const FitsType& candidate) {
            return candidate.bitpix == bitpix && candidate.offset == offset && scale == 1;
        });
        if (type == kFitsTypes.end()) {
            unit.page.notes.push_back(fmt::format("BSCALE {} and BZERO {} are applied", scale, offset));
        } else {
            unit.type = *type;
        }
        unit.hasNullCode = bitpix > 0 ? type == kFitsTypes.end() : isQuantized();
        if (const std::optional<double> blank = bitpix > 0 ? numberOf("BLANK") : std::nullopt) {
            unit.page.notes.push_back(
                unit.hasNullCode
                    ? "its BLANK pixels are loaded as NaN"
                    : fmt::format("the value {} marks BLANK pixels, and is kept", *blank + offset));
        }
        if (shape.size() > 3) {
            unit.page.notes.push_back(
                fmt::format("its shape is {}, whose first axes are folded into n", formatShape(shape)));
        }
        unit.page.type = unit.type.ours;
        unit.page.shape = {shape.size() > 1 ? shape[shape.size() - 2] : 1, shape.back(), 1};
        unit.planes = checkedByteCount(shape, 1) / checkedByteCount(unit.page.shape, 1);
        return unit;
    }

    Owned<fitsfile> file_{nullptr, [](fitsfile* file) {
                              int status = 0;
                              fits_close_file(file, &status);
                          }};
    std::vector<Unit> units_;
};

}  // namespace

std::unique_ptr<PageReader> openFits(const std::filesystem::path& path) {
    return std::make_unique<FitsReader>(path);
}

}  // namespace tl
