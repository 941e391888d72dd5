#include "core/io/images/image_reading.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/io/images/modules.h"

namespace tl {
namespace {

Shape uprightShape(const Page& page) {
    const Shape& shape = page.shape;
    return page.orientation >= 5 ? Shape{shape[1], shape[0], shape[2]} : shape;
}

void turnUpright(const Page& page, const std::byte* stored, std::byte* target) {
    const int orientation = page.orientation;
    const bool reversesColumns = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    const bool reversesRows = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const std::int64_t height = page.shape[0];
    const std::int64_t width = page.shape[1];
    const std::int64_t pixelBytes = page.shape[2] * traitsOf(page.type).size;

    const std::int64_t corner = (reversesRows ? (height - 1) * width : 0) + (reversesColumns ? width - 1 : 0);
    Shape shape{height, width};
    Shape strides{reversesRows ? -width : width, reversesColumns ? -1 : 1};
    if (orientation >= 5) {
        std::ranges::reverse(shape);
        std::ranges::reverse(strides);
    }
    gather(stored + corner * pixelBytes, shape, strides, pixelBytes, target);
}

void readUpright(PageReader& reader, int index, const Page& page, std::span<std::byte> target) {
    if (page.orientation == 1) {
        reader.read(index, target);
        return;
    }
    Bytes stored(target.size());
    reader.read(index, stored.span());
    turnUpright(page, stored.data(), target.data());
}

/// A page with its place in the file.
struct NumberedPage : Page {
    int index = 0;
};

using Pages = std::vector<NumberedPage>;

Pages pagesOf(PageReader& reader, const InputOptions& options) {
    Pages pages;
    for (Page& stored : reader.pages()) {
        NumberedPage page{std::move(stored), static_cast<int>(pages.size())};
        if (page.name.empty()) {
            page.name = std::to_string(page.index);
        }
        if (options.storedOrientation || page.orientation < 2 || page.orientation > 8) {
            page.orientation = 1;
        } else {
            page.notes.push_back(fmt::format("EXIF orientation {} is applied", page.orientation));
        }
        pages.push_back(std::move(page));
    }
    return pages;
}

Pages filtered(const Pages& pages, const std::function<bool(const Page&)>& isWanted) {
    Pages wanted;
    std::ranges::copy_if(pages, std::back_inserter(wanted), isWanted);
    return wanted;
}

std::vector<std::string> namesOf(const Pages& pages) {
    std::vector<std::string> names;
    std::ranges::transform(pages, std::back_inserter(names), &Page::name);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return names;
}

bool canStack(const Pages& pages) {
    return std::ranges::all_of(pages, [&first = pages.front()](const Page& page) {
        return page.type == first.type && page.alpha == first.alpha &&
               uprightShape(page) == uprightShape(first);
    });
}

Pages pick(const Pages& pages, const std::string& entry) {
    Pages main = filtered(pages, std::not_fn(&Page::isAuxiliary));
    if (entry.empty() && !main.empty() && canStack(main)) {
        return main;
    }
    const std::vector<std::string> names = namesOf(pages);
    const std::string& name = names[pickEntry(names, entry, entry.empty() ? "unlike pages" : "pages")];
    Pages named = filtered(pages, [&name](const Page& page) { return page.name == name; });
    if (!canStack(named)) {
        throw UserError(fmt::format("several unlike pages have the name '{}'", name));
    }
    return named;
}

/// Each note comes once, however many pages have it.
std::vector<std::string> notesOf(const Pages& pages) {
    constexpr std::size_t kMostNotes = 20;
    std::vector<std::string> notes;
    for (const Page& page : pages) {
        for (const std::string& note : page.notes) {
            if (notes.size() < kMostNotes && std::ranges::count(notes, note) == 0) {
                notes.push_back(note);
            }
        }
    }
    return notes;
}

Shape stackedShape(const Page& page, std::int64_t count) {
    Shape shape = uprightShape(page);
    if (count > 1) {
        shape.insert(shape.begin(), count);
    }
    return shape;
}

}  // namespace

StoredArray readImage(const FileRef& file, ImageFormat format, const InputOptions& options) {
    const std::unique_ptr<PageReader> reader = codecFor(format).open(file.path, format, options);
    const Pages all = pagesOf(*reader, options);
    const Pages pages = pick(all, file.entry);
    const Page& first = pages.front();
    const Shape shape = stackedShape(first, std::ssize(pages));
    StoredArray array{first.type,
                      shape,
                      Bytes(checkedByteCount(shape, traitsOf(first.type).size)),
                      Layout::parse(pages.size() > 1 ? "nhwc" : "hwc"),
                      first.alpha,
                      notesOf(pages),
                      first.profile};
    const std::size_t pageBytes = array.bytes.size() / pages.size();
    for (std::size_t i = 0; i < pages.size() && pageBytes > 0; ++i) {
        readUpright(*reader, pages[i].index, pages[i], array.bytes.span().subspan(i * pageBytes, pageBytes));
    }
    if (std::ranges::count(pages, first.profile, &Page::profile) != std::ssize(pages)) {
        array.profile = {};
        array.notes.emplace_back("its pages have different ICC profiles, so none is kept");
    }
    if (file.entry.empty() && pages.size() < all.size()) {
        array.notes.push_back(fmt::format(
            "its previews, overviews and masks are left out; add #{} to the file's name for the first",
            std::ranges::find_if(all, &Page::isAuxiliary)->name));
    }
    return array;
}

std::vector<FileEntry> listPages(const std::filesystem::path& path, ImageFormat format) {
    const Pages pages = pagesOf(*codecFor(format).open(path, format, {}), {});
    std::vector<FileEntry> entries;
    for (auto page = pages.begin(); page != pages.end();) {
        const auto next =
            std::find_if(page, pages.end(), [&page](const Page& other) { return other.name != page->name; });
        entries.push_back(
            {page->name, stackedShape(*page, next - page), std::string(traitsOf(page->type).name)});
        page = next;
    }
    return entries.size() > 1 ? entries : std::vector<FileEntry>();
}

}  // namespace tl
