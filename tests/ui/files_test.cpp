#include "core/io/files.h"

#include <QAbstractButton>
#include <QClipboard>
#include <QComboBox>
#include <QDialog>
#include <QDropEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>

#include "core/io/load.h"
#include "core/pipeline/step_text.h"
#include "tests/support/tensors.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"
#include "ui/widgets/text.h"

namespace tl::test {
namespace {

std::string openName(Driver& ui) {
    return ui.document().input().current()->file.path.filename();
}

/// A safetensors file of u8 arrays: "a" is 1×2 with 1, 2, and "b" is 2×3×2 with 3 to 14.
std::string twoArrays() {
    const std::string header = R"({"a":{"dtype":"U8","shape":[1,2],"data_offsets":[0,2]},)"
                               R"("b":{"dtype":"U8","shape":[2,2,3],"data_offsets":[2,14]}})";
    std::string bytes(8, '\0');
    bytes[0] = static_cast<char>(header.size());
    bytes += header;
    for (char value = 1; value <= 14; ++value) {
        bytes += value;
    }
    return bytes;
}

}  // namespace

void WindowTest::pipelinesAreSavedAndOpened() {
    Driver ui(smallPicture());
    ui.addStep("gamma");
    ui.addStep("imagenet");
    ui.press("C");
    const Pipeline saved = ui.document().pipeline();
    QCOMPARE(saved.view.channels, ChannelMode::Single);
    ui.press("Ctrl+S");
    ui.pick(ui.file("chain"));
    QTRY_VERIFY_WITH_TIMEOUT(std::filesystem::exists(ui.file("chain.json")), kPatienceMs);

    Driver other(smallPicture());
    other.press("Ctrl+Shift+O");
    other.pick(ui.file("chain.json"));
    QTRY_VERIFY_WITH_TIMEOUT(other.document().pipeline() == saved, kPatienceMs);
    other.press("Ctrl+Z");
    QVERIFY(other.document().steps().empty());
}

void WindowTest::aBadFileIsNamedAndTheChainKept() {
    Driver ui(smallPicture());
    ui.addStep("invert");
    writeFile(ui.file("cut <b>&.npy"), contentsOf(ui.file("input.safetensors")).chopped(7).toStdString());
    ui.open(ui.file("cut <b>&.npy"));
    QVERIFY(ui.words("error notice").contains("cut <b>&.npy"));
    QCOMPARE(ui.find<QLabel>("error notice").textFormat(), Qt::PlainText);

    writeFile(ui.file("typo.json"), R"({"version": 1, "steps": [{"op": "normalise"}]})");
    ui.open(ui.file("typo.json"));
    QVERIFY(ui.words("warning notice").contains("normalise"));
    ui.settle();
    QCOMPARE(openName(ui), "input.safetensors");
    QCOMPARE(ui.probe(0, 1).at(1), "240");
}

void WindowTest::anyPathOpensAndExports() {
    Driver ui(smallPicture());
    ui.open(ui.save(smallPicture(1), "Öl 画像/ä.PNG"));
    QVERIFY(ui.window().windowTitle().startsWith("ä.PNG"));
    ui.exportTo(ui.file("Öl 画像/ö.raw"));
    const QByteArray bytes = contentsOf(ui.file("Öl 画像/ö.raw"));
    QVERIFY(std::ranges::equal(std::as_bytes(std::span(bytes)), smallPicture(1).bytes()));
    QCOMPARE(QSettings().value("recent").toStringList().front(), ui::pathText(ui.file("Öl 画像/ä.PNG")));
}

void WindowTest::anExportKeepsAnExistingFile() {
    Driver ui(smallPicture());
    writeFile(ui.file("old.npy"), "precious");
    ui.exportTo(ui.file("old.npy"));
    QVERIFY(
        ui.words("error", &ui.find<QDialog>()).contains("the file exists, and replacing it was not chosen"));
    QCOMPARE(contentsOf(ui.file("old.npy")), "precious");

    // What the file dialog allowed for one name does not hold for the next.
    auto& dialog = ui.find<QDialog>();
    Driver::click(ui.find("browse", &dialog));
    ui.pick(ui.file("old.png"));
    Driver::type(ui.find("path", &dialog), QString::fromStdString(ui.file("old.npy")));
    QTest::keyClick(&ui.find("path", &dialog), Qt::Key_Return);
    QVERIFY(ui.words("error", &dialog).contains("the file exists"));
    QCOMPARE(contentsOf(ui.file("old.npy")), "precious");
}

void WindowTest::changedFilesAreReloaded() {
    Driver ui(smallPicture());
    ui.addStep("filter");
    writeFile(ui.file("kernel.csv"), "1\n");
    Driver::click(ui.find("kernel"), QPoint(20, 10));
    ui.pick(ui.file("kernel.csv"));
    QTRY_COMPARE_WITH_TIMEOUT(ui.probe(0, 1).at(1), "15", kPatienceMs);
    ui.press("Ctrl++");
    ui.settle();
    const Viewport held = ui.side().frame()->view.viewport;

    writeFile(ui.file("kernel.csv"), "2.0\n");
    Driver::waitUntil([&] { return ui.probe(1, 2).at(1) == "210"; }, "the new kernel");

    const std::string next = contentsOf(ui.save(smallPicture(1), "next.safetensors")).toStdString();
    writeFile(ui.file("input.safetensors"), next.substr(0, next.size() - 20));
    QVERIFY(ui.words("error notice").contains("earlier contents"));
    QCOMPARE(ui.probe(1, 2).at(1), "210");
    writeFile(ui.file("input.safetensors"), next);
    Driver::waitUntil([&] { return ui.probe(1, 2).at(1) == "212"; }, "the new input");
    QCOMPARE(ui.side().frame()->view.viewport, held);
}

void WindowTest::foldersAreSteppedThrough() {
    Driver ui(smallPicture());
    ui.addStep("invert");
    ui.save(smallPicture(3), "set/c.safetensors");
    writeFile(ui.file("set/b.npy"), "broken");
    ui.open(ui.save(smallPicture(1), "set/a.safetensors"));
    for (const auto& [keys, red] :
         {std::pair("PgDown", "254"), {"PgDown", "252"}, {"PgDown", "254"}, {"PgUp", "252"}}) {
        ui.press(keys);
        ui.settle();
        QCOMPARE(ui.probe(0, 0).at(1), red);
    }
    QCOMPARE(openName(ui), "c.safetensors");
}

void WindowTest::arraysAndLayoutsAreChosen() {
    Driver ui(smallPicture());
    writeFile(ui.file("two.safetensors"), twoArrays());
    ui.open(ui.file("two.safetensors"));
    QCOMPARE(ui.probe(0, 1).at(1), "2");
    Driver::choose(ui.find("entry"), "b");
    ui.settle();
    QCOMPARE(ui.find<QComboBox>("layout").currentText(), "hwc (guessed)");
    QVERIFY(ui.words("notes").contains("guess"));
    QCOMPARE(ui.probe(0, 1).at(1), "6");

    Driver::choose(ui.find("layout"), "chw");
    ui.settle();
    QCOMPARE(ui.probe(0, 1).at(1), "4");
    ui.press("Ctrl+Z");
    ui.settle();
    QCOMPARE(ui.probe(0, 1).at(1), "6");
}

void WindowTest::rawFilesArePreviewedAndOpened() {
    Driver ui(smallPicture());
    ui.press("Ctrl+O");
    ui.pick(ui.save(smallPicture(2), "dump.raw"));
    QWidget& shape = ui.find("shape");
    QTRY_VERIFY_WITH_TIMEOUT(ui.find<QListWidget>("suggestions").count() > 0, kPatienceMs);
    Driver::type(shape, "9, 9, 3");
    QTRY_VERIFY_WITH_TIMEOUT(ui.words("error").contains("243"), kPatienceMs);
    QVERIFY(!ui.find("open", shape.window()).isEnabled());

    Driver::type(shape, "3 x 5 x 3");
    QTRY_VERIFY_WITH_TIMEOUT(!ui.find<QLabel>("preview").pixmap().isNull(), kPatienceMs);
    Driver::click(ui.find("open", shape.window()));
    Driver::click(ui.find<QAbstractButton>("hwc"));
    ui.settle();
    QCOMPARE(ui.probe(1, 1).at(1), "92");
}

void WindowTest::filesAreDroppedAndPicturesPasted() {
    Driver ui(smallPicture());
    QMimeData files;
    files.setUrls({QUrl::fromLocalFile(ui::pathText(ui.save(smallPicture(4), "dropped.safetensors")))});
    QDragEnterEvent enter({600, 300}, Qt::CopyAction, &files, Qt::LeftButton, {});
    QDropEvent drop({600, 300}, Qt::CopyAction, &files, Qt::LeftButton, {});
    QApplication::sendEvent(&ui.window(), &enter);
    QApplication::sendEvent(&ui.window(), &drop);
    ui.settle();
    QCOMPARE(openName(ui), "dropped.safetensors");

    QApplication::clipboard()->clear();
    ui.press("Ctrl+C");
    QTRY_COMPARE_WITH_TIMEOUT(QApplication::clipboard()->image().size(), QSize(5, 3), kPatienceMs);
    ui.press("Ctrl+V");
    Driver::waitUntil([&] { return openName(ui) == "Pasted 1.png"; }, "the pasted picture");
    ui.settle();
    QCOMPARE(ui.probe(2, 4, 2).at(1), "224");
    ui.press("Ctrl+Alt+C");
    QTRY_VERIFY_WITH_TIMEOUT(QApplication::clipboard()->text().startsWith("4\t19\t34\t49\t64\n79\t"),
                             kPatienceMs);
}

void WindowTest::aBatchListsItsFailures() {
    Driver ui(smallPicture());
    ui.addStep("invert");
    ui.save(smallPicture(9), "other.safetensors");
    writeFile(ui.file("broken.npy"), "broken");
    writeFile(ui.file("a_model.pt"), "weights");
    ui.press("Ctrl+Shift+E");
    auto& dialog = ui.find<QDialog>();
    Driver::choose(ui.find("format", &dialog), "NumPy");
    Driver::click(ui.find("start", &dialog));
    Driver::waitUntil([&] { return ui.words("status", &dialog).startsWith("Finished"); }, "the batch");
    QCOMPARE(ui.words("status", &dialog), "Finished: 2 written, 0 skipped, 1 failed, with 2 notes.");
    QVERIFY(ui.find<QListWidget>("failures").item(0)->text().contains("broken.npy"));
    QVERIFY(ui.find<QListWidget>("passedOver").item(0)->text().contains("a_model.pt"));
    QCOMPARE(loadTensor({ui.file("out/other.npy")}).tensor.at(0), 246);
}

void WindowTest::aBatchListsItsNotes() {
    Driver ui(smallPicture());
    ui.addStep("sharpen");
    ui.save(tensorOf(DType::U8, "hw", {1, 5}, {0, 0, 200, 0, 0}), "spike.npy");
    ui.press("Ctrl+Shift+E");
    auto& dialog = ui.find<QDialog>();
    Driver::click(ui.find("start", &dialog));
    Driver::waitUntil([&] { return ui.words("status", &dialog).startsWith("Finished"); }, "the batch");
    const QList<QListWidgetItem*> notes =
        ui.find<QListWidget>("notes", &dialog).findItems("spike.npy", Qt::MatchStartsWith);
    QCOMPARE(notes.size(), 1);
    QVERIFY2(notes.front()->text().contains("values did not fit in u8"), qPrintable(notes.front()->text()));
}

void WindowTest::aFoldersStatisticsGoIntoANormalize() {
    Driver ui(flat(4, 51));
    ui.save(flat(4, 51), "in/a.png");
    ui.save(flat(4, 153), "in/b.png");
    ui.command("Statistics of a Folder");
    QWidget& dialog = ui.find<QDialog>();
    ui.find<QLineEdit>("from", &dialog).setText(ui.file("in").c_str());
    Driver::click(ui.find("start", &dialog));
    Driver::waitUntil([&] { return ui.words("status", &dialog).startsWith("Finished"); }, "the figures");
    QCOMPARE(ui.tableRow("figures", "G"), QStringList({"102", "51", "51", "153"}));
    Driver::click(ui.find("use", &dialog));
    ui.settle();
    QCOMPARE(ui.stepText(1), "normalize mean=0.4,0.4,0.4 std=0.2,0.2,0.2 to=f32");
}

void WindowTest::theChainIsExportedAndCopiedAsPython() {
    Driver ui(flat(4, 51), "cpu");
    ui.document().replace({.steps = {parseStep("normalize preset=imagenet to=f32")}}, "Add");
    ui.settle();
    ui.command("Copy as Python");
    QVERIFY(QApplication::clipboard()->text().contains(R"(.normalize(preset="imagenet", to="f32"))"));
    for (const auto& [kind, file, words] :
         {std::tuple{"ONNX", "a.onnx", "Step 1 (normalize) may differ"}, {"OpenCL", "program", "make"}}) {
        ui.command(QString("Export the Chain as ") + kind);
        auto& dialog = ui.find<QDialog>();
        ui.find<QLineEdit>("path", &dialog).setText(ui.file(file).c_str());
        Driver::click(ui.find("export", &dialog));
        Driver::waitUntil([&] { return ui.words("status", &dialog).startsWith("Wrote"); }, "the export");
        QVERIFY(ui.words("status", &dialog).contains(words));
        dialog.reject();
        ui.settle();
    }
    QVERIFY(std::filesystem::exists(ui.file("a.onnx")) &&
            std::filesystem::exists(ui.file("program/Makefile")));
}

void WindowTest::aProcessorsConfigOpensAndIsNotSavedOver() {
    Driver ui(smallPicture());
    const char* config = R"({"image_processor_type": "ViTImageProcessor", "size": 8})";
    writeFile(ui.file("preprocessor_config.json"), config);
    ui.open(ui.file("preprocessor_config.json"));
    Driver::waitUntil([&] { return ui.document().descAt(4).has_value(); }, "the steps");
    QCOMPARE(ui.document().descAt(4)->text(), "1×3×8×8 f32 nchw");
    ui.press("Ctrl+S");
    ui.pick(ui.file("chain.json"));
    Driver::waitUntil([&] { return std::filesystem::exists(ui.file("chain.json")); }, "the pipeline");
    QCOMPARE(contentsOf(ui.file("preprocessor_config.json")), config);
}

void WindowTest::anUnsettledLayoutIsAskedFor() {
    Driver ui(smallPicture());
    ui.addStep("gaussian");
    ui.open(
        ui.save(tensorOf(DType::U8, "hwc", {6, 7, 8}, std::vector(std::size_t{6} * 7 * 8, 9.0)), "maps.npy"));
    auto& channelsLast = ui.find<QAbstractButton>("hwc");
    auto& channelsFirst = ui.find<QAbstractButton>("chw");
    QCOMPARE(channelsLast.text(), "hwc\n8 channels of 6×7");
    Driver::waitUntil([&] { return !channelsLast.icon().isNull() && !channelsFirst.icon().isNull(); },
                      "both thumbnails");
    ui.settle();
    QVERIFY(ui.side().obstacleAt(1).contains("choose one on the input's card"));
    Driver::click(channelsLast);
    ui.settle();
    QCOMPARE(ui.document().descAt(1).value().text(), "6×7×8 u8 hwc");
}

void WindowTest::aPaletteImageOffersItsIndices() {
    Driver ui(smallPicture());
    // This Targa file has one pixel, of index 1, and a palette of black and red.
    writeFile(ui.file("labels.tga"),
              std::string_view("\0\1\1\0\0\2\0\30\0\0\0\0\1\0\1\0\10\0\0\0\0\0\0\377\1", 25));
    ui.open(ui.file("labels.tga"));
    ui.settle();
    QCOMPARE(ui.probe(0, 0).at(1), "255");
    Driver::click(ui.find("paletteIndices"), QPoint(8, 8));
    Driver::waitUntil([&] { return ui.document().input().current()->options.paletteIndices; }, "the indices");
    ui.settle();
    QCOMPARE(ui.probe(0, 0).at(1), "1");
}

void WindowTest::webpIsLosslessUntilAQualityIsChosen() {
    std::mt19937 random(1);
    const Tensor noise = randomValues(descOf(DType::U8, "hwc", {6, 7, 3}), random);
    Driver ui(noise);
    ui.press("Ctrl+Shift+E");
    auto& dialog = ui.find<QDialog>();
    const auto exportInto = [&](const std::string& folder) {
        dialog.findChild<QLineEdit*>("to")->setText(ui::pathText(ui.file(folder)));
        Driver::click(ui.find("start", &dialog));
        Driver::waitUntil(
            [&] {
                return std::filesystem::exists(ui.file(folder + "/input.webp")) &&
                       dialog.findChild<QPushButton*>("start")->text() == "Export";
            },
            "the batch");
        return loadTensor({ui.file(folder + "/input.webp")}).tensor.values();
    };
    Driver::choose(ui.find("format", &dialog), "WebP");
    QVERIFY(!dialog.findChild<QWidget*>("quality")->isVisible());
    QVERIFY(exportInto("exact") == noise.values());
    Driver::click(ui.find("lossless", &dialog), QPoint(8, 8));
    QVERIFY(ui.find("quality", &dialog).isEnabled());
    QVERIFY(exportInto("lossy") != noise.values());
}

}  // namespace tl::test
