#include <QCryptographicHash>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <cmath>

#include <fmt/core.h>

#include "tests/io/support.h"

namespace tl::test {
namespace {

QString sha256Of(const Tensor& tensor) {
    return QCryptographicHash::hash(QByteArrayView(tensor.bytes()), QCryptographicHash::Sha256).toHex();
}

double meanDistance(const Tensor& a, const Tensor& b) {
    double sum = 0;
    for (std::int64_t i = 0; i < a.desc().elementCount(); ++i) {
        sum += std::abs(a.at(i) - b.at(i));
    }
    return sum / static_cast<double>(a.desc().elementCount());
}

class PublicImages : public testing::Test {
protected:
    void SetUp() override {
        if (!std::filesystem::exists(folder())) {
            GTEST_SKIP() << folder() << " is absent";
        }
    }

    static std::filesystem::path folder() { return dataDir() / "files"; }
};

TEST_F(PublicImages, LoadWithTheirListedShapeTypeAndChecksum) {
    const QJsonObject listing =
        QJsonDocument::fromJson(QByteArray::fromStdString(contentsOf(folder() / "expected.json"))).object();
    ASSERT_FALSE(listing.isEmpty());
    for (const QString& name : listing.keys()) {
        SCOPED_TRACE(name.toStdString());
        const QJsonValue expected = listing[name];
        Shape shape;
        for (const auto& length : expected["shape"].toArray()) {
            shape.push_back(length.toInteger());
        }
        const Tensor tensor = loadTensor({folder() / name.toStdString()}).tensor;
        EXPECT_EQ(tensor.desc().shape(), shape);
        // The listing gives u8 for its palette TIFFs, as decoders that drop the low bytes do. Their colours
        // have 16 bits.
        const bool hasDeepPalette = name.startsWith("tiff/") && name.contains("palette");
        EXPECT_EQ(nameOf(tensor.desc().dtype),
                  hasDeepPalette ? "u16" : expected["dtype"].toString().toStdString());
        if (expected["sha256"].isString()) {
            EXPECT_EQ(sha256Of(tensor).toStdString(), expected["sha256"].toString().toStdString());
        }
    }
}

TEST_F(PublicImages, PhotographsComeOutUprightInAllEightOrientations) {
    const auto photograph = [](int orientation, const InputOptions& options) {
        return loadTensor({folder() / fmt::format("exif/Landscape_{}.jpg", orientation)}, options).tensor;
    };
    // Each is encoded on its own and shows its own digit, so they are only close to each other.
    constexpr double kClose = 15;
    const Tensor upright = photograph(1, {});
    for (int orientation = 1; orientation <= 8; ++orientation) {
        const Tensor turned = photograph(orientation, {});
        ASSERT_EQ(turned.desc().text(), "450×600×3 u8 hwc");
        EXPECT_LT(meanDistance(turned, upright), kClose) << orientation;
        if (orientation > 1) {
            EXPECT_GT(meanDistance(photograph(orientation, {.storedOrientation = true}), upright),
                      2 * kClose);
        }
    }
}

TEST(Images, KeepTheirStoredValues) {
    expectFixtures({
        {"sixteen.png", "1×5×1 u16 hwc", {0, 255, 256, 32768, 65535}},
        {"planar.tif", "1×2×3 u16 hwc", {1, 3, 5, 2, 4, 6}},
        {"tiled.tif", "17×17×1 f32 hwc", countTo(289)},
        {"planar_tiles.tif", "17×33×3 s32 hwc", countTo(1683)},
        {"twelve.tif", "1×4×1 u16 hwc", {0, 1, 2048, 4095}},
        {"double.tif", "1×2×1 f32 hwc", {0.1F, -2.5}, "f64"},
        {"up_to_1000.pgm", "1×1001×1 u16 hwc", countTo(1001)},
        {"up_to_1023.pgm", "1×1024×1 u16 hwc", countTo(1024)},
        {"up_to_65535.pgm", "1×65536×1 u16 hwc", countTo(65536)},
        {"text.ppm", "1×1×3 u16 hwc", {0, 256, 4095}, "white as 4095"},
        {"shallow.pgm", "1×3×1 u8 hwc", {0, 1, 3}, "white as 3"},
        {"float.pfm", "2×3×1 f32 hwc", {1, 2, 3, 4, 5, 6}},
        {"float.hdr", "1×1×3 f32 hwc", {4, 2, 1}},
        {"mixed.exr", "1×2×2 f32 hwc", {0.5, 7, 2, 70000}, "Y, id"},
        {"Öl 画像/ä.PNG", "3×5×3 u8 hwc", countTo(45)},
    });
}

TEST(Images, KeepTheColourUnderAlpha) {
    const std::vector<double> translucent{200, 100, 50, 0, 200, 100, 50, 128};
    const std::vector<Expected> cases{
        {"gray_alpha.png", "1×2×2 u8 hwc", {100, 0, 200, 255}},
        {"translucent.png", "1×2×4 u8 hwc", translucent},
        {"translucent.tif", "1×2×4 u8 hwc", translucent},
        {"translucent.tga", "1×2×4 u8 hwc", translucent},
        {"translucent.webp", "1×1×4 u8 hwc", {200, 100, 50, 3}},
        {"premultiplied.tif", "1×1×4 u8 hwc", {100, 50, 25, 128}, "premultiplied"},
    };
    expectFixtures(cases);
    const ScratchDir scratch;
    for (const Expected& expected : cases) {
        for (const char* extension : {".png", ".tif", ".safetensors"}) {
            if (expected.file == "premultiplied.tif" && extension == std::string(".png")) {
                continue;
            }
            const std::filesystem::path path = scratch / (expected.file + extension);
            saveTensor(loadFixture(expected.file).tensor, path);
            const Tensor exported = loadTensor({path}).tensor;
            EXPECT_TRUE(exported.desc().hasAlpha()) << path;
            EXPECT_EQ(exported.values(), expected.values) << path;
        }
    }
}

TEST(Images, AFourthBandIsNotAlpha) {
    expectFixtures({{"bands.tif", "1×2×4 u16 hwc", countTo(8)}});
    EXPECT_FALSE(loadFixture("bands.tif").tensor.desc().hasAlpha());
}

TEST(Images, BecomeThePictureTheyStandFor) {
    expectFixtures({
        {"palette.png", "1×2×4 u8 hwc", {255, 0, 0, 0, 0, 255, 0, 128}},
        {"palette.gif", "1×2×4 u8 hwc", {255, 0, 0, 255, 0, 255, 0, 255}},
        {"palette.bmp", "1×2×3 u8 hwc", {255, 0, 0, 0, 255, 0}},
        {"palette.tif", "1×2×3 u8 hwc", {255, 0, 0, 0, 255, 0}},
        {"bilevel.png", "1×3×1 u8 hwc", {255, 0, 255}},
        {"bilevel.tif", "1×3×1 u8 hwc", {255, 0, 255}, "1-bit"},
        {"bilevel.pbm", "1×3×1 u8 hwc", {255, 0, 255}},
        {"bilevel.bmp", "1×3×3 u8 hwc", {255, 255, 255, 0, 0, 0, 255, 255, 255}},
        {"white8.tif", "1×2×1 u8 hwc", {255, 200}, "inverted"},
        {"white16.tif", "1×2×1 u16 hwc", {65535, 65000}, "inverted"},
        {"ycbcr.tif", "1×2×3 u8 hwc", {200, 200, 200, 10, 10, 10}, "orientation 2"},
        {"cmyk.tif", "1×1×3 u16 hwc", {65535, 0, 0}, "CMYK"},
    });
    const LoadedTensor red = loadFixture("cmyk.jpg");
    ASSERT_EQ(red.tensor.desc().text(), "8×8×3 u8 hwc");
    EXPECT_LE(
        meanDistance(red.tensor.cropped({{}, {1, 3, 1, 1}}), tensorOf(DType::U8, "hw", {1, 3}, {255, 0, 0})),
        1);
    EXPECT_THAT(linesOf(red.notes), Contains(HasSubstr("CMYK")));
}

TEST(Images, AreTurnedAsPillowTurnsThem) {
    for (int orientation = 1; orientation <= 8; ++orientation) {
        const Tensor upright =
            loadFixture(fmt::format("turned{}.npy", orientation), {.layout = Layout::parse("hwc")}).tensor;
        for (const char* extension : {"png", "tif", "webp"}) {
            const std::string name = fmt::format("turned{}.{}", orientation, extension);
            expectFixtures({{name, upright.desc().text(), upright.values()}});
            EXPECT_EQ(loadFixture(name, {.storedOrientation = true}).tensor.values(), countTo(18)) << name;
        }
    }
}

TEST(Images, EveryPageIsReachable) {
    expectFixtures({
        {"pages.tif", "3×1×2×1 u8 nhwc", countTo(6)},
        {"pages.tif#0", "1×2×1 u8 hwc", {0, 1}},
        {"pages.tif#1", "1×2×1 u8 hwc", {2, 3}},
        {"pages.tif#2", "1×2×1 u8 hwc", {4, 5}},
        {"unlike.tif#1", "2×2×1 u16 hwc", countTo(4)},
        {"frames.webp", "3×1×1×3 u8 nhwc", {10, 0, 0, 20, 0, 0, 30, 0, 0}},
        {"frames.webp#2", "1×1×3 u8 hwc", {30, 0, 0}},
    });
    EXPECT_THAT(entriesOf(fixture("unlike.tif")), ElementsAre("0 1×2×1 u8", "1 2×2×1 u16"));
    EXPECT_THAT(entriesOf(fixture("sixteen.png")), IsEmpty());
    EXPECT_THAT(refusalToLoad(fixture("unlike.tif")), HasSubstr("adding #0"));
    EXPECT_THAT(refusalToLoad(fixture("pages.tif#3")), HasSubstr("0, 1, 2"));
    EXPECT_THAT(refusalToLoad(fixture("volume.tif")), HasSubstr("it is a volume"));
}

TEST(Images, PaddingBetweenJpegSegmentsChangesNothing) {
    EXPECT_EQ(loadFixture("padded.jpg").tensor.values(), loadFixture("cmyk.jpg").tensor.values());
}

TEST(Images, AHundredMegapixelsOpen) {
    const Tensor huge = loadFixture("huge.jpg").tensor;
    ASSERT_EQ(huge.desc().text(), "10000×10000×3 u8 hwc");
    EXPECT_NEAR(huge.at(Dims{.c = 1, .h = 9999, .w = 9999}), 200, 2);
}

TEST(Images, CarryTheirProfile) {
    const std::string text = contentsOf(fixture("profile.icc"));
    const auto bytes = std::as_bytes(std::span(text));
    const ColorProfile profile(bytes);
    const ScratchDir scratch;
    for (const char* name : {"profile.png", "profile.jpg", "profile.tif", "profile.webp"}) {
        const LoadedTensor loaded = loadFixture(name);
        EXPECT_TRUE(loaded.tensor.desc().profile == profile) << name;
        saveTensor(loaded.tensor, scratch / name);
        EXPECT_TRUE(loadTensor({scratch / name}).tensor.desc().profile == profile) << name;
    }
    const Tensor gray = loadFixture("sixteen.png").tensor;
    TensorDesc mislabelled = gray.desc();
    mislabelled.profile = profile;
    saveTensor(gray.reinterpreted(mislabelled), scratch / "gray.png");
    EXPECT_TRUE(loadTensor({scratch / "gray.png"}).tensor.desc().profile.isEmpty());
}

}  // namespace
}  // namespace tl::test
