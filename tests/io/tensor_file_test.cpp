#include "core/io/common/file_stamp.h"
#include "core/io/common/stored_array.h"
#include "core/tensor/element.h"
#include "core/tensor/layout_guess.h"
#include "tests/io/support.h"

namespace tl::test {
namespace {

InputOptions raw(std::string_view text) {
    return {.raw = RawOptions::parse(text)};
}

TEST(Npy, LoadsEveryVersionOrderAndRank) {
    const std::vector<double> oneToSix{1, 2, 3, 4, 5, 6};
    expectFixtures({
        {"fortran.npy", "2×3 s16 hw", oneToSix},
        {"fortran4.npy", "2×3×4×5 f32 nchw", countTo(120), "guess"},
        {"version2.npy", "2×3 f16 hw", oneToSix},
        {"version3.npy", "2×3 f16 hw", oneToSix},
        {"scalar.npy", "scalar f32", {2.5}},
        {"vector.npy", "3 u8 w", countTo(3)},
        {"rank5.npy", "2×3×1×2×5 u8 nnchw", countTo(60)},
    });
    EXPECT_EQ(loadFixture("fortran.npy").tensor.at(Dims{.h = 0, .w = 1}), 2);
}

TEST(Npy, LoadsOtherTypesWithANote) {
    expectFixtures({
        {"bool.npy", "1×2 u8 hw", {1, 0}, "bool"},
        {"f64_small.npy", "1×2 f32 hw", {0.1F, 0}, "became 0: 1"},
        {"s64.npy", "1×2 s32 hw", {-2147483648.0, 2147483647}, "s64"},
        {"s64_unsigned.npy", "1×2 u32 hw", {0, 4294967295.0}, "s64"},
    });
}

TEST(Npy, SaysWhyAnArrayCannotBeATensor) {
    EXPECT_THAT(refusalToLoad(fixture("empty.npy")), HasSubstr("empty.npy: the array is empty"));
    EXPECT_THAT(refusalToLoad(fixture("s64_wide.npy")), HasSubstr("does not fit in 32 bits"));
    EXPECT_THAT(refusalToLoad(fixture("object.npy")), HasSubstr("an object array"));
    EXPECT_THAT(refusalToLoad(fixture("structured.npy")), HasSubstr("a structured array"));
    EXPECT_THAT(refusalToLoad(fixture("complex.npy")), HasSubstr("complex numbers"));
    EXPECT_THAT(refusalToLoad(fixture("vector.npy#x")), HasSubstr("leave out #x"));
}

TEST(Npy, ValuesThatWouldOverflowAreRefusedButCanBeCompared) {
    EXPECT_THAT(refusalToLoad(fixture("f64.npy")), HasSubstr("to 1e+300, which does not fit in f32"));
    const StoredForm reals = loadTensor({fixture("f64.npy")}, {}, LoadPurpose::Comparing).storedForm.value();
    EXPECT_EQ(reals.typeName, "f64");
    EXPECT_EQ(loadAs<double>(reals.wideValues->data(), 1), 1e300);
    const StoredForm whole =
        loadTensor({fixture("s64_wide.npy")}, {}, LoadPurpose::Comparing).storedForm.value();
    EXPECT_EQ(loadAs<std::int64_t>(whole.wideValues->data(), 1), std::int64_t{1} << 31);
    EXPECT_EQ(loadFixture("s64.npy").storedForm.value().wideValues, nullptr);
}

TEST(Layouts, AreGuessedOnlyWhereTheShapeSettlesThem) {
    const std::vector<std::pair<Shape, std::string>> guesses{{{5, 7}, "hw"},
                                                             {{480, 640, 3}, "hwc"},
                                                             {{3, 480, 640}, "chw"},
                                                             {{32, 32, 8}, "hwc"},
                                                             {{8, 32, 32}, "chw"},
                                                             {{2, 56, 56, 64}, "nhwc"},
                                                             {{2, 64, 56, 56}, "nchw"},
                                                             {{64, 64, 3, 3}, "none"},
                                                             {{16, 20, 30}, "none"},
                                                             {{3, 5, 3}, "none"},
                                                             {{8, 8, 8}, "none"}};
    for (const auto& [shape, name] : guesses) {
        const std::optional<Layout> guess = guessLayout(shape);
        EXPECT_EQ(guess ? guess->name() : "none", name) << formatShape(shape);
    }
    const LoadedTensor unsettled = loadFixture("unsettled.npy");
    EXPECT_TRUE(unsettled.tensor.desc().isLayoutAmbiguous);
    EXPECT_THAT(linesOf(unsettled.notes), Contains(HasSubstr("hwc or chw")));
}

TEST(Layouts, AreGuessedUnlessChosenOrStored) {
    EXPECT_TRUE(loadFixture("fortran4.npy").layoutIsGuessed);
    EXPECT_FALSE(loadFixture("sixteen.png").layoutIsGuessed);
    const LoadedTensor chosen = loadFixture("fortran4.npy", {.layout = Layout::parse("yxfb")});
    EXPECT_EQ(chosen.tensor.desc().text(), "2×3×4×5 f32 hwcn");
    EXPECT_FALSE(chosen.layoutIsGuessed);
    EXPECT_THAT(refusalToLoad(fixture("fortran4.npy"), {.layout = Layout::parse("chw")}),
                HasSubstr("names 3 axes"));
}

TEST(Archives, GiveEachOfTheirArrays) {
    expectFixtures({
        {"two.npz#first", "2×3 u8 hw", {1, 2, 3, 4, 5, 6}},
        {"two.npz#second", "1×1 f32 hw", {0.5}},
        {"model.safetensors#conv1.weight", "1×4 f32 hw", {1, -0x1.92p2, 0x1.FEp127, 0x1p-133}, "bf16"},
        {"model.safetensors#conv1.bias", "2 f32 w", {0.25, -1}},
    });
    EXPECT_THAT(entriesOf(fixture("two.npz")), ElementsAre("first 2×3 u8", "second 1×1 f64"));
    EXPECT_THAT(entriesOf(fixture("model.safetensors")),
                ElementsAre("conv1.bias 2 f32", "conv1.weight 1×4 bf16", "packed 2 F4"));
    EXPECT_THAT(refusalToLoad(fixture("two.npz")), HasSubstr("first, second"));
    EXPECT_THAT(refusalToLoad(fixture("two.npz#third")), HasSubstr("'third' is not among"));
    EXPECT_THAT(refusalToLoad(fixture("model.safetensors#packed")), HasSubstr("F4 cannot be read"));
}

TEST(Archives, AFlippedBitFailsTheChecksum) {
    const ScratchDir scratch;
    saveTensor(tensorOf(DType::U8, "hw", {1, 4}, {'d', 'a', 't', 'a'}), scratch / "a.npz");
    std::string contents = contentsOf(scratch / "a.npz");
    contents[contents.find("data")] = 'e';
    writeFile(scratch / "a.npz", contents);
    EXPECT_THAT(refusalToLoad(scratch / "a.npz"), HasSubstr("CRC"));
}

TEST(Arrays, KeepTheirStoredShapeAndPrecision) {
    EXPECT_EQ(loadArray({fixture("f64.npy")}), (NumberArray{{1, 2}, {0.1, 1e300}}));
    EXPECT_EQ(loadArray({fixture("model.safetensors"), "conv1.bias"}), (NumberArray{{2}, {0.25, -1}}));
}

TEST(Raw, TakesAnOffsetPaddedRowsAndByteOrder) {
    const ScratchDir scratch;
    const std::filesystem::path path = scratch / "dump.bin";
    writeFile(path, "\1\2\3\4\5\6\7\10");
    const auto valuesOf = [&](const InputOptions& options) {
        return loadTensor({path}, options).tensor.values();
    };
    EXPECT_THAT(valuesOf(raw("dtype=u16 shape=2,2")), ElementsAre(0x201, 0x403, 0x605, 0x807));
    EXPECT_THAT(valuesOf(raw("dtype=u16 shape=2 offset=4 byte_order=big")), ElementsAre(0x506, 0x708));
    EXPECT_THAT(refusalToLoad(path, raw("shape=2,1,3 row_stride=4")), HasSubstr("--layout"));
    EXPECT_THAT(valuesOf({Layout::parse("hwc"), RawOptions::parse("shape=2,1,3 row_stride=4")}),
                ElementsAre(1, 2, 3, 5, 6, 7));
    EXPECT_THAT(valuesOf(raw("shape=2,3 row_stride=5")), ElementsAre(1, 2, 3, 6, 7, 8));
    EXPECT_THAT(valuesOf({Layout::parse("chw"), RawOptions::parse("shape=2,2,1 row_stride=2")}),
                ElementsAre(1, 3, 5, 7));
    EXPECT_THAT(linesOf(loadTensor({path}, raw("shape=2 offset=1")).notes),
                Contains(HasSubstr("last 5 bytes")));

    EXPECT_THAT(refusalToLoad(path), HasSubstr("--raw"));
    EXPECT_THAT(refusalToLoad(path, raw("shape=3,3")), HasSubstr("needs 9 bytes, but the file has 8"));
    EXPECT_THAT(refusalToLoad(path, raw("shape=2,3")), HasSubstr("needs 6 bytes, but the file has 8"));
    EXPECT_THAT(refusalToLoad(path, raw("shape=2,4 row_stride=3")), HasSubstr("a row has 4 bytes"));
    EXPECT_THAT(refusalToLoad(path, raw("shape=8,1 row_stride=9223372036854775807")), HasSubstr("needs"));
}

TEST(Raw, OptionsAreReadAsTheyAreWritten) {
    const std::string text = "dtype=f16 shape=1,3,224,224 offset=16 row_stride=512 byte_order=big";
    EXPECT_EQ(RawOptions::parse(text), (RawOptions{DType::F16, {1, 3, 224, 224}, 16, 512, std::endian::big}));
    EXPECT_EQ(RawOptions::parse(text).text(), text);
    EXPECT_EQ(RawOptions::parse("shape=(480, 640) offset=0x10"),
              RawOptions::parse(" shape=480x640  offset=16"));
    const auto refusal = [](const char* options) { return refusalOf([&] { RawOptions::parse(options); }); };
    EXPECT_THAT(refusal("dtype=u8"), HasSubstr("need a shape"));
    EXPECT_THAT(refusal("shape=2,0"), HasSubstr("not '0'"));
    EXPECT_THAT(refusal("shape=2 stride=4"), HasSubstr("'stride' is not a raw option"));
    EXPECT_THAT(refusal("shape=2 byte_order=middle"), HasSubstr("little or big"));
}

TEST(Raw, SuggestionsFillTheFileLikeliestFirst) {
    EXPECT_EQ(suggestRawOptions(602'112).at(0).text(), "dtype=f32 shape=1,3,224,224");
    EXPECT_EQ(suggestRawOptions(6'220'800).at(0).text(), "dtype=u8 shape=1080,1920,3");
    EXPECT_THAT(suggestRawOptions(45), Contains(RawOptions::parse("shape=3,5,3")));
    EXPECT_THAT(suggestRawOptions(0), IsEmpty());
    for (const std::int64_t size : {1, 45, 7919, 602'112, 1 << 20, 4'816'896, 33'177'600}) {
        const std::vector<RawOptions> suggestions = suggestRawOptions(size);
        EXPECT_THAT(suggestions, testing::SizeIs(AllOf(testing::Ge(1), testing::Le(12))));
        for (const RawOptions& options : suggestions) {
            EXPECT_EQ(checkedByteCount(options.shape, sizeOf(options.dtype)), size) << options.text();
        }
    }
}

TEST(BadFiles, ATruncatedFileOfAnyFormatIsRefused) {
    const ScratchDir scratch;
    for (const auto& whole : std::filesystem::directory_iterator(fixture("whole"))) {
        EXPECT_NO_THROW(loadTensor({whole.path()})) << whole;
        const std::string contents = contentsOf(whole.path());
        const std::filesystem::path path = scratch / whole.path().filename();
        for (const std::size_t percent : {1, 30, 60, 95}) {
            writeFile(path, contents.substr(0, contents.size() * percent / 100));
            EXPECT_THAT(refusalToLoad(path), AllOf(HasSubstr(path.string()), HasSubstr("truncated")))
                << percent;
        }
    }
}

TEST(BadFiles, AMislabelledFileLoadsByItsContents) {
    const ScratchDir scratch;
    const auto refusal = [&](const char* name, const std::string& contents) {
        writeFile(scratch / name, contents);
        return refusalToLoad(scratch / name);
    };
    const std::string png = contentsOf(fixture("sixteen.png"));
    for (const char* name : {"a.jpg", "a.npy", "a.csv", "a.tga", "a.mat"}) {
        writeFile(scratch / name, png);
        const LoadedTensor loaded = loadTensor({scratch / name});
        EXPECT_THAT(loaded.tensor.values(), ElementsAre(0, 255, 256, 32768, 65535));
        EXPECT_THAT(linesOf(loaded.notes), ElementsAre(HasSubstr("but holds PNG data")));
    }
    EXPECT_THAT(refusal("a.png", "<html>Not found</html>"), HasSubstr("a.png: it is named as PNG but"));
    EXPECT_THAT(refusal("a.safetensors", "version 1 of a pointer"), HasSubstr("named as safetensors but"));
    EXPECT_THAT(refusal("a.xyz", "abc"), HasSubstr("a.xyz: its format is unknown"));
    EXPECT_THAT(refusal("a.tif", ""), HasSubstr("a.tif: the file is empty"));
    EXPECT_THAT(refusalToLoad(scratch / "absent.png"), HasSubstr("absent.png: cannot be read"));

    writeFile(scratch / "no_extension", png);
    EXPECT_EQ(loadTensor({scratch / "no_extension"}).tensor.desc().text(), "1×5×1 u16 hwc");
    writeFile(scratch / "header.csv", "P1,P2\n1,2\n");
    EXPECT_EQ(loadArray({scratch / "header.csv"}), (NumberArray{{1, 2}, {1, 2}}));
}

TEST(BadFiles, ADeclaredSizeIsCheckedBeforeAnythingIsAllocated) {
    for (const char* name : {"oversized.npy", "oversized.png", "oversized.pgm", "oversized.tif"}) {
        EXPECT_THAT(refusalToLoad(fixture(name)), AllOf(HasSubstr(name), HasSubstr("the limit is")));
    }
    EXPECT_THAT(refusalToLoad(fixture("hollow.npy")), HasSubstr("declares 1073741824 bytes where 0 remain"));
    EXPECT_THAT(refusalOf([] { readText(fixture("huge.jpg"), 1 << 20); }), HasSubstr("the limit is 1 MiB"));
}

TEST(FileStamps, ChangeWhenAFileIsReplacedByOneOfTheSameSizeAndTime) {
    const ScratchDir scratch;
    const std::filesystem::path path = scratch / "a.csv";
    writeFile(path, "1");
    const std::filesystem::file_time_type written = std::filesystem::last_write_time(path);
    const FileStamp before = FileStamp::of(path);
    EXPECT_TRUE(FileStamp::of(path) == before);
    writeFile(path, "2");
    std::filesystem::last_write_time(path, written);
    EXPECT_FALSE(FileStamp::of(path) == before);
}

TEST(Names, AHashPicksAnEntryUnlessAFileHasThatName) {
    const ScratchDir scratch;
    for (const char* name : {"a.npz", "a.npz#whole", "run#2/b.npz"}) {
        writeFile(scratch / name, "");
    }
    const auto parse = [&](const char* text) { return FileRef::parse(text, scratch.path()); };
    EXPECT_EQ(parse("a.npz#x/y#z"), (FileRef{scratch / "a.npz", "x/y#z"}));
    EXPECT_EQ(parse("a.npz#whole"), FileRef{scratch / "a.npz#whole"});
    EXPECT_EQ(parse("run#2/b.npz#x"), (FileRef{scratch / "run#2/b.npz", "x"}));
    EXPECT_EQ(parse("run#2/absent.npy"), FileRef{scratch / "run#2/absent.npy"});
    EXPECT_EQ(FileRef::parse("absent.npz#x").text(), "absent.npz#x");
    EXPECT_EQ(FileRef::parse("absent.npz#x").entry, "x");
}

TEST(Names, AFolderMeansItsVisibleImagesAndTensorsSortedBytewise) {
    const ScratchDir scratch;
    for (const char* name :
         {"ä.png", "b.npy", "Z.JPG", "a.raw", ".hidden.png", "t.csv", "x.md", "w.pt", "sub.png/c.png"}) {
        writeFile(scratch / name, "");
    }
    EXPECT_THAT(listFolder(scratch.path()),
                ElementsAre(scratch / "Z.JPG", scratch / "a.raw", scratch / "b.npy", scratch / "ä.png"));
    EXPECT_THAT(listPassedOver(scratch.path()),
                ElementsAre(scratch / "t.csv", scratch / "w.pt", scratch / "x.md"));
    EXPECT_THAT(refusalOf([&] { listFolder(scratch / "absent"); }), HasSubstr("absent: cannot be listed"));
    EXPECT_TRUE(isRawFile("dump.BIN"));
    EXPECT_FALSE(isRawFile("dump.npy"));
}

}  // namespace
}  // namespace tl::test
