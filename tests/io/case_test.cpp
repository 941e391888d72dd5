// Files that are listed with what they must load as: those that make_fixtures.py writes, and the reported
// ones.
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <set>

#include "core/io/format_list.h"
#include "core/tensor/cube.h"
#include "tests/io/support.h"

namespace tl::test {
namespace {

QJsonArray casesIn(const std::filesystem::path& folder) {
    return QJsonDocument::fromJson(QByteArray::fromStdString(contentsOf(folder / "expected.json"))).array();
}

FileRef fileOf(const QJsonValue& entry, const std::filesystem::path& folder) {
    return FileRef::parse(entry["file"].toString().toStdString(), folder);
}

void expectToSay(const QJsonValue& entry, const std::string& text) {
    const QJsonArray words = entry["says"].toArray();
    const auto isSaid = [&text](const QJsonValue& word) {
        return QString::fromStdString(text).contains(word.toString(), Qt::CaseInsensitive);
    };
    EXPECT_TRUE(words.isEmpty() || std::ranges::any_of(words, isSaid)) << text;
}

Shape longAxesOf(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

void expectValues(const QJsonValue& entry, const Tensor& loaded, const std::filesystem::path& folder) {
    const Tensor expected = loadTensor({folder / entry["values"].toString().toStdString()}).tensor;
    EXPECT_EQ(nameOf(loaded.desc().dtype), nameOf(expected.desc().dtype));
    ASSERT_EQ(longAxesOf(loaded.desc().shape()), longAxesOf(expected.desc().shape()));
    for (std::int64_t i = 0; i < expected.desc().elementCount(); ++i) {
        ASSERT_THAT(loaded.at(i),
                    testing::NanSensitiveDoubleNear(expected.at(i), entry["tolerance"].toDouble()))
            << "element " << i;
    }
    if (entry["alpha"].isString()) {
        EXPECT_EQ(nameOf(loaded.desc().alpha), entry["alpha"].toString().toStdString());
    }
}

void expectCase(const QJsonValue& entry, const std::filesystem::path& folder) {
    const FileRef file = fileOf(entry, folder);
    SCOPED_TRACE(file.text());
    try {
        const LoadedTensor loaded = loadTensor(file, {.paletteIndices = entry["palette_indices"].toBool()});
        ASSERT_TRUE(entry["expect"] != "refusal") << "it loads";
        if (entry["values"].isString()) {
            expectValues(entry, loaded.tensor, folder);
        }
        if (entry["expect"] != "values_or_refusal") {
            std::string notes;
            for (const std::string& line : linesOf(loaded.notes)) {
                notes += line + '\n';
            }
            expectToSay(entry, notes);
        }
    } catch (const UserError& error) {
        ASSERT_TRUE(entry["expect"] == "refusal") << error.what();
        expectToSay(entry, std::string(error.what()).substr(file.text().size()));
    }
}

TEST(Cases, LoadExactlyOrAreRefusedByName) {
    const QJsonArray cases = casesIn(fixture("cases"));
    ASSERT_FALSE(cases.isEmpty());
    for (const auto& entry : cases) {
        expectCase(entry, fixture("cases"));
    }
}

TEST(Cases, CoverEveryFormatThatLoadsAndTheManualListsIt) {
    std::set<std::string> covered{"raw"};
    for (const auto& entry : casesIn(fixture("cases"))) {
        if (entry.toObject()["expect"] == "values") {
            covered.insert(formatOfFile(fileOf(entry, fixture("cases")).path).name);
        }
    }
    for (const auto& file : std::filesystem::directory_iterator(fixture("whole"))) {
        covered.insert(formatOfFile(file.path()).name);
    }
    const std::string manual = contentsOf(TL_FORMATS_PAGE);
    for (const Format& format : allFormats()) {
        EXPECT_TRUE(format.kind == FormatKind::Refused || covered.contains(format.name)) << format.name;
        for (const std::string& extension : format.extensions) {
            EXPECT_NE(manual.find('`' + extension + '`'), std::string::npos) << extension;
        }
    }
}

TEST(Cases, ThatOtherToolsAreReportedToMisreadHold) {
    const std::filesystem::path folder = dataDir() / "reported";
    if (!std::filesystem::exists(folder)) {
        GTEST_SKIP() << folder << " is absent";
    }
    for (const auto& entry : casesIn(folder)) {
        const FileRef file = fileOf(entry, folder);
        if (file.path.extension() == ".cube") {
            EXPECT_DOUBLE_EQ(Cube::fromArray(loadArray(file)).grid.low[0], -64.0 / 876);
        } else if (file.path.extension() != ".pb") {  // ONNX's tensors are not among the formats.
            expectCase(entry, folder);
        }
    }
}

}  // namespace
}  // namespace tl::test
