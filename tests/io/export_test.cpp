#include <QProcess>
#include <csignal>
#include <future>
#include <set>

#include <fmt/format.h>
#include <rapidcheck.h>
#include <sys/resource.h>

#include "core/compare/difference.h"
#include "tests/io/support.h"

namespace tl::test {
namespace {

constexpr std::array kExtensions{"png", "tif", "bmp", "jpg", "webp", "npy", "npz", "safetensors", "raw"};

Tensor noise(DType type, std::string_view layout, const Shape& shape) {
    std::mt19937 random(1);
    return randomValues(descOf(type, layout, shape), random);
}

std::vector<std::string> losslessExtensions(const TensorDesc& desc) {
    std::vector<std::string> extensions;
    for (const WritableFormat& format : formatsFor(desc)) {
        if (format.fidelity != Fidelity::Lossy) {
            extensions.push_back(format.extensions.front());
        }
    }
    return extensions;
}

std::vector<std::string> namesIn(const ScratchDir& folder) {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
        names.insert(entry.path().filename());
    }
    return {names.begin(), names.end()};
}

/// Loads as a user would who follows the export's notes.
Tensor reload(const SavedFiles& saved) {
    InputOptions options;
    for (const std::string& note : linesOf(saved.notes)) {
        if (note.find("--layout") != std::string::npos) {
            options.layout = Layout::parse(note.substr(note.rfind(' ') + 1));
        }
        if (const std::size_t quote = note.find('\''); quote != std::string::npos) {
            options.raw = RawOptions::parse(note.substr(quote + 1, note.rfind('\'') - quote - 1));
        }
    }
    return loadTensor({saved.paths.at(0)}, options).tensor;
}

bool survives(const Tensor& tensor, const std::filesystem::path& path) {
    const Tensor loaded = reload(saveTensor(tensor, path, {.replaceExisting = true}));
    const TensorDesc& desc = tensor.desc();
    if (path.extension() == ".csv") {
        // Text has no types, no payloads of NaN and no axes of length 1.
        const bool isOnePlane = desc.size.n == 1 && desc.size.c == 1;
        const Tensor rows = isOnePlane ? tensor.withLayout(Layout()) : tensor;
        return testing::Value(loaded.values(),
                              testing::Pointwise(testing::NanSensitiveDoubleEq(), rows.values()));
    }
    return loaded.desc().dtype == desc.dtype && loaded.desc().size == desc.size &&
           std::ranges::equal(loaded.withLayout(desc.layout).bytes(), tensor.bytes());
}

TensorDesc arbitraryDesc(DType type) {
    const auto pick = [](const auto& choices) { return *rc::gen::elementOf(choices); };
    TensorDesc desc{
        type,
        Layout::parse(pick(std::vector<std::string>{"hw", "wh", "hwc", "chw", "nhwc", "nchw", "hwcn"}))};
    desc.size.h = pick(Shape{1, 2, 7, 17, 70});
    desc.size.w = pick(Shape{1, 2, 3, 5, 33});
    desc.size.c = desc.layout.has(Axis::C) ? pick(Shape{1, 2, 3, 4, 5, 12}) : 1;
    desc.size.n = desc.layout.has(Axis::N) ? pick(Shape{1, 1, 3}) : 1;
    return desc;
}

TEST(Export, EveryTypeSurvivesEveryLosslessFormatBitForBit) {
    const ScratchDir scratch;
    std::set<std::string> covered;
    for (const DType type : kAllDTypes) {
        const auto property = [&](std::uint32_t seed) {
            std::mt19937 random(seed);
            const Tensor tensor = randomBits(arbitraryDesc(type), random);
            for (const std::string& extension : losslessExtensions(tensor.desc())) {
                RC_LOG() << tensor.desc().text() << " as " << extension << '\n';
                RC_ASSERT(survives(tensor, scratch / ("tensor." + extension)));
                covered.insert(fmt::format("{} {}", nameOf(type), extension));
            }
        };
        const rc::detail::TestParams parameters{.seed = 20240607U + static_cast<unsigned>(type),
                                                .maxSuccess = 40};
        const rc::detail::TestResult result =
            rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
        std::ostringstream report;
        rc::detail::printResultMessage(result, report);
        EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
    }
    // Six formats hold all eight types; PNG and OpenEXR hold two, and BMP and WebP one.
    EXPECT_EQ(covered.size(), 6 * 8 + 2 + 2 + 1 + 1);
}

TEST(Export, NumPyPillowAndTifffileReadTheSameValues) {
    const ScratchDir scratch;
    for (const DType type : kAllDTypes) {
        for (const Shape& shape : std::vector<Shape>{{1, 7, 5, 1},
                                                     {1, 7, 2, 1},
                                                     {1, 7, 5, 2},
                                                     {1, 70, 45, 3},
                                                     {1, 7, 5, 4},
                                                     {1, 7, 5, 12},
                                                     {3, 7, 5, 3}}) {
            const Tensor tensor = noise(type, "nhwc", shape);
            for (const std::string& extension : losslessExtensions(tensor.desc())) {
                // None of the three reads OpenEXR.
                if (extension != "exr") {
                    saveTensor(tensor, scratch / fmt::format("{}_{}.{}", nameOf(type), fmt::join(shape, "x"),
                                                             extension));
                }
            }
        }
    }
    EXPECT_EQ(QProcess::execute(TL_PYTHON, {TL_READ_BACK_SCRIPT, scratch.path().c_str()}), 0);
}

TEST(Export, LossyFormatsFollowTheQualityAndKeepAlpha) {
    const ScratchDir scratch;
    const Tensor ramp = loadFixture("Öl 画像/ä.PNG").tensor;
    for (const std::string extension : {".jpg", ".webp"}) {
        EXPECT_LE(difference(reload(saveTensor(ramp, scratch / ("ramp" + extension), {.quality = 95})), ramp)
                      .maxAbs,
                  4)
            << extension;
        const auto sizeAt = [&](int quality) {
            const std::filesystem::path path = scratch / (std::to_string(quality) + extension);
            saveTensor(noise(DType::U8, "hwc", {64, 64, 3}), path, {.quality = quality});
            return std::filesystem::file_size(path);
        };
        EXPECT_LT(2 * sizeAt(10), sizeAt(95));
        EXPECT_THAT(refusalOf([&] { sizeAt(101); }), HasSubstr("from 1 to 100"));
    }
    const Tensor translucent = loadFixture("translucent.png").tensor;
    EXPECT_LE(
        difference(reload(saveTensor(translucent, scratch / "alpha.webp", {.quality = 95})), translucent)
            .maxAbs,
        4);
}

Tensor withAlpha(const Tensor& tensor, Alpha alpha) {
    TensorDesc desc = tensor.desc();
    desc.alpha = alpha;
    return tensor.reinterpreted(desc);
}

TEST(Export, TiffAndExrSayWhatTheLastChannelIs) {
    const ScratchDir scratch;
    for (const char* name : {"a.tif", "a.exr"}) {
        for (const std::int64_t channels : {2, 3, 4, 6}) {
            for (const Alpha alpha :
                 {Alpha::Unstated, Alpha::Absent, Alpha::Straight, Alpha::Premultiplied}) {
                const Tensor tensor = withAlpha(noise(DType::F32, "hwc", {5, 7, channels}), alpha);
                SCOPED_TRACE(fmt::format("{}, {} channels, {}", name, channels, nameOf(alpha)));
                const SavedFiles saved = saveTensor(tensor, scratch / name, {.replaceExisting = true});
                const Tensor loaded = reload(saved);
                const Alpha noAlpha = channels == 3 ? Alpha::Unstated : Alpha::Absent;
                EXPECT_EQ(loaded.desc().alpha, tensor.desc().hasAlpha() ? alpha : noAlpha);
                EXPECT_EQ(loaded.values(), tensor.values());
                EXPECT_EQ(saved.notes.size(),
                          alpha == Alpha::Straight && name == std::string("a.exr") ? 1 : 0);
            }
        }
    }
    EXPECT_EQ(loadFixture("rgba.exr").tensor.desc().alpha, Alpha::Premultiplied);
    EXPECT_EQ(loadFixture("depth.exr").tensor.desc().alpha, Alpha::Absent);
}

TEST(Export, PngAndWebpTakeOnlyStraightAlpha) {
    const ScratchDir scratch;
    const Tensor pixels = tensorOf(DType::U8, "hwc", {1, 2, 4}, {51, 10, 1, 51, 0, 0, 0, 0});
    for (const char* name : {"a.png", "a.webp"}) {
        const auto save = [&](Alpha alpha) {
            return saveTensor(withAlpha(pixels, alpha), scratch / name, {.replaceExisting = true});
        };
        const SavedFiles divided = save(Alpha::Premultiplied);
        EXPECT_THAT(reload(divided).values(), ElementsAre(255, 50, 5, 51, 0, 0, 0, 0));
        EXPECT_THAT(linesOf(divided.notes), ElementsAre(HasSubstr("divided by alpha")));
        EXPECT_THAT(linesOf(save(Alpha::Unstated).notes),
                    ElementsAre("the last channel is written as alpha"));
        EXPECT_THAT(save(Alpha::Straight).notes, IsEmpty());
        EXPECT_THAT(refusalOf([&] { save(Alpha::Absent); }),
                    AllOf(HasSubstr("is not alpha"), HasSubstr("channels step"), HasSubstr(".tif")));
    }
}

TEST(Export, OnlyFormatsThatNeedTheLayoutRefuseAnAmbiguousOne) {
    const ScratchDir scratch;
    const Tensor unsettled = loadFixture("unsettled.npy").tensor;
    for (const char* name : {"a.png", "a.tif", "{n}.tif", "a.csv"}) {
        EXPECT_THAT(refusalOf([&] { saveTensor(unsettled, scratch / name); }),
                    AllOf(HasSubstr("hwc"), HasSubstr("chw"), HasSubstr("--layout")))
            << name;
    }
    EXPECT_THAT(namesIn(scratch), IsEmpty());
    EXPECT_THAT(losslessExtensions(unsettled.desc()), ElementsAre("npy", "npz", "safetensors", "raw"));
    for (const std::string& extension : losslessExtensions(unsettled.desc())) {
        const Tensor loaded = reload(saveTensor(unsettled, scratch / ("a." + extension)));
        EXPECT_EQ(loaded.desc(), unsettled.desc());
        EXPECT_EQ(loaded.values(), countTo(24));
    }
}

TEST(Export, RawRowsHaveNoPaddingUnderAnyName) {
    const ScratchDir scratch;
    const Tensor image = loadFixture("Öl 画像/ä.PNG").tensor;
    const SavedFiles saved = saveTensor(image, scratch / "Öl 画像/neu/ä.RAW");
    EXPECT_EQ(std::filesystem::file_size(saved.paths.at(0)), 45);
    EXPECT_THAT(linesOf(saved.notes),
                ElementsAre("read it back with --raw 'dtype=u8 shape=3,5,3' --layout hwc"));
    EXPECT_EQ(reload(saved).values(), countTo(45));
    EXPECT_EQ(reload(saveTensor(image, scratch / "Öl 画像/ä.PNG")).values(), countTo(45));
}

TEST(Export, NotesOnlyALayoutThatWouldBeGuessedWrongly) {
    const ScratchDir scratch;
    const Tensor wide = noise(DType::F32, "hwc", {2, 7, 12});
    EXPECT_THAT(linesOf(saveTensor(wide, scratch / "a.npy").notes),
                ElementsAre("read it back with --layout hwc"));
    EXPECT_THAT(linesOf(saveTensor(wide, scratch / "a.safetensors").notes), IsEmpty());
    EXPECT_EQ(loadTensor({scratch / "a.safetensors"}).tensor.desc(), wide.desc());
    EXPECT_THAT(linesOf(saveTensor(noise(DType::F32, "hwc", {2, 2, 3}), scratch / "b.npy").notes), IsEmpty());
}

TEST(Export, RefusesWhatAFormatCannotHoldAndNamesThoseThatCan) {
    const ScratchDir scratch;
    const auto refusal = [&](DType type, const Shape& shape, const char* name) {
        return refusalOf([&] { saveTensor(noise(type, "nhwc", shape), scratch / name); });
    };
    EXPECT_THAT(refusal(DType::F32, {1, 2, 2, 3}, "a.png"),
                AllOf(HasSubstr("a.png: PNG cannot hold f32"), HasSubstr(".tif"), HasSubstr(".exr"),
                      HasSubstr(".npy"), HasSubstr("--as-shown"), Not(HasSubstr(".jpg"))));
    EXPECT_THAT(refusal(DType::U16, {1, 2, 2, 3}, "a.exr"), HasSubstr("cannot hold u16"));
    EXPECT_THAT(refusal(DType::U16, {1, 2, 2, 3}, "a.jpg"), HasSubstr("cannot hold u16"));
    EXPECT_THAT(refusal(DType::U8, {1, 2, 2, 4}, "a.jpg"), HasSubstr("cannot hold 4 channels"));
    EXPECT_THAT(refusal(DType::U8, {1, 1, 20000, 3}, "a.webp"), HasSubstr("16383 pixels a side"));
    EXPECT_THAT(refusal(DType::U8, {2, 2, 2, 3}, "a.png"),
                AllOf(HasSubstr("a batch of 2"), HasSubstr("{n}")));
    EXPECT_THAT(refusal(DType::U8, {1, 2, 2, 3}, "a.csv"), HasSubstr("more than two axes"));
    EXPECT_THAT(refusal(DType::U16, {1, 2, 2, 3}, "a.ppm"), HasSubstr(".ppm files cannot be written"));
    EXPECT_THAT(refusalOf([] { checkOutputFormat("out"); }), HasSubstr("the extension picks the format"));
    EXPECT_NO_THROW(checkOutputFormat("{name}.TIFF"));
    EXPECT_THAT(namesIn(scratch), IsEmpty());
}

TEST(Export, NumbersTheImagesOfABatchFromZero) {
    const ScratchDir scratch;
    const Tensor batch = tensorOf(DType::U8, "hwcn", {1, 2, 1, 2}, {1, 2, 3, 4});
    writeFile(scratch / "1.png", "old");
    EXPECT_THAT(refusalOf([&] { saveTensor(batch, scratch / "{n}.png"); }),
                HasSubstr("1.png: the file exists; --force"));
    EXPECT_THAT(namesIn(scratch), ElementsAre("1.png"));
    EXPECT_EQ(contentsOf(scratch / "1.png"), "old");

    EXPECT_THAT(saveTensor(batch, scratch / "{n}.png", {.replaceExisting = true}).paths,
                ElementsAre(scratch / "0.png", scratch / "1.png"));
    EXPECT_THAT(loadTensor({scratch / "1.png"}).tensor.values(), ElementsAre(2, 4));
    EXPECT_THAT(outputPaths(batch.desc(), "all.tif"), ElementsAre("all.tif"));
}

/// Makes writes fail as on a full disk.
class FileSizeLimit {
public:
    explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit limit{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    ~FileSizeLimit() {
        setrlimit(RLIMIT_FSIZE, &before_);
        std::signal(SIGXFSZ, handler_);
    }

private:
    void (*handler_)(int);
    rlimit before_{};
};

TEST(Export, AFailedWriteLeavesNoPartialFileAndKeepsTheOldOne) {
    for (const char* extension : kExtensions) {
        // The small one fails only when its buffer is flushed.
        for (const std::int64_t side : {16, 256}) {
            const ScratchDir scratch;
            const std::string name = fmt::format("kept.{}", extension);
            writeFile(scratch / name, "old");
            const std::string refusal = refusalOf([&] {
                const FileSizeLimit limit(100);
                saveTensor(noise(DType::U8, "hwc", {side, side, 3}), scratch / name,
                           {.replaceExisting = true});
            });
            EXPECT_THAT(refusal, HasSubstr(name + ": cannot be written"));
            EXPECT_THAT(namesIn(scratch), ElementsAre(name));
            EXPECT_EQ(contentsOf(scratch / name), "old");
        }
    }
}

TEST(Export, ThreadsAtOnceWriteAndReadTheSameAsOne) {
    const ScratchDir scratch;
    const Tensor image = noise(DType::U8, "hwc", {90, 120, 3});
    const auto exportAll = [&](int thread) {
        std::vector<std::pair<std::string, std::vector<double>>> results;
        for (const char* extension : kExtensions) {
            const SavedFiles saved = saveTensor(image, scratch / fmt::format("new/{}.{}", thread, extension));
            results.emplace_back(contentsOf(saved.paths.at(0)), reload(saved).values());
        }
        return results;
    };
    std::array<std::future<decltype(exportAll(0))>, 6> threads;
    for (int i = 0; i < std::ssize(threads); ++i) {
        threads.at(i) = std::async(std::launch::async, exportAll, i + 1);
    }
    const auto expected = exportAll(0);
    for (auto& thread : threads) {
        EXPECT_TRUE(thread.get() == expected);
    }
}

TEST(ImageModule, WhereItIsAbsentTensorFilesStillWork) {
    if (!std::filesystem::exists(std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../lib")) {
        EXPECT_THAT(refusalToLoad(fixture("sixteen.png")),
                    HasSubstr("sixteen.png: images need the image module"));
        EXPECT_EQ(loadFixture("vector.npy").tensor.values(), countTo(3));
        return;
    }
    // A copy of this program with no module beside it takes the branch above.
    const ScratchDir scratch;
    std::filesystem::create_directory(scratch / "bin");
    std::filesystem::copy_file("/proc/self/exe", scratch / "bin/alone");
    EXPECT_EQ(QProcess::execute((scratch / "bin/alone").c_str(),
                                {"--gtest_filter=ImageModule.*", "--gtest_brief=1"}),
              0);
}

}  // namespace
}  // namespace tl::test
