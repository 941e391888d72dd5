#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QDir>
#include <QMenu>
#include <QProcess>
#include <QSlider>
#include <QTableView>
#include <QUndoStack>

#include "core/pipeline/files/pipeline_file.h"
#include "core/pipeline/step_text.h"
#include "tests/support/tensors.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"
#include "ui/widgets/text.h"

namespace tl::test {
namespace {

QString operationNames(Driver& ui) {
    QStringList names;
    for (const Step& step : ui.document().steps()) {
        names.append(QString::fromStdString(std::string(step.operation().name)));
    }
    return names.join(' ');
}

}  // namespace

void WindowTest::startsOnTheSampleAndGivesWayToAFile() {
    Driver ui(LaunchRequest{});
    QVERIFY(ui.side().device()->isOpenCl());
    QCOMPARE(operationNames(ui), "lut depth_convert normalize space_to_batch conv2d");
    for (int node = 0; node <= 5; ++node) {
        QVERIFY(!ui.side().node(node)->thumbnail.isNull());
    }
    QVERIFY(ui.side().inputHistogram());

    ui.open(ui.save(smallPicture(), "small.safetensors"));
    QCOMPARE(operationNames(ui), "");
    QCOMPARE(ui.probe(0, 1).at(1), "15");
}

void WindowTest::everyExampleRunsOnASample() {
    Driver ui(LaunchRequest{});
    const QList<QMenu*> menus = ui.window().findChildren<QMenu*>();
    const auto examples = std::ranges::find_if(
        menus, [](const QMenu* menu) { return menu->title().remove('&') == "Examples"; });
    QVERIFY(examples != menus.end());
    const QList<QAction*> actions = (*examples)->actions().mid(0, QDir(":/examples").count());
    QVERIFY(!actions.empty());
    for (QAction* example : actions) {
        example->trigger();
        ui.settle();
        QCOMPARE(example->text() + ui.side().obstacleAt(ui.document().lastNode()), example->text());
    }

    while (ui.document().history().canUndo()) {
        ui.document().history().undo();
        ui.settle();
        QCOMPARE(ui.side().obstacleAt(ui.document().lastNode()), "");
    }
    QCOMPARE(ui.document().input().current()->file.path, "@sample");
}

void WindowTest::everyOperationExportsTheBytesOfRun() {
    std::mt19937 random(1);
    Driver ui(randomValues(descOf(DType::U8, "hwc", {24, 32, 3}), random));
    ui.addStep("space_to_batch");
    const auto exportMatchesRun = [&](const QString& name) {
        const std::filesystem::path exported = ui.file(name.toStdString() + ".npy");
        ui.exportTo(exported);
        ui.press("Ctrl+Shift+C");
        const QString command = QApplication::clipboard()->text();
        const QString script =
            QString("PATH='%1':$PATH; ").arg(programPath().parent_path().c_str()) + command;
        std::filesystem::remove(ui.file("input_out.npy"));
        return QProcess::execute("/bin/sh", {"-c", script}) == 0 &&
               contentsOf(exported) == contentsOf(ui.file("input_out.npy"));
    };

    for (const Operation* operation : allOperations()) {
        const QString name = QString::fromStdString(std::string(operation->name));
        ui.addStep(name);
        QCOMPARE(operationNames(ui), "space_to_batch " + name);
        // These cannot run on the reference, have no file yet, or need a mosaic. Each says so.
        const bool refuses =
            name == "custom_kernel" || name == "load" || name == "model" || name == "demosaic";
        ui.press("Esc");
        ui.settle();
        QVERIFY2((ui.side().frame() == nullptr) == refuses, qPrintable(name));
        QVERIFY2(refuses ? !ui.words("error").isEmpty() : exportMatchesRun(name), qPrintable(name));
        ui.press("Ctrl+Z");
        ui.settle();
    }

    ui.press("Ctrl+Z");
    ui.addStep("gamma");
    ui.enter("gamma", "2.2");
    ui.addStep("conv2d");
    Driver::click(ui.find("device"));
    QTest::keyClick(QApplication::activePopupWidget()->focusWidget(), Qt::Key_Home);
    QTest::keyClick(QApplication::activePopupWidget()->focusWidget(), Qt::Key_Return);
    ui.settle();
    QVERIFY(ui.side().device()->isOpenCl());
    QVERIFY(exportMatchesRun("on the device"));
}

void WindowTest::aDragIsOneUndoStep() {
    Driver ui(smallPicture());
    ui.addStep("gamma");
    const QString before = ui.stepText(1);
    auto& slider = ui.find<QSlider>({}, &ui.find("gamma"));
    Driver::drag(slider, {10, slider.height() / 2}, {slider.width() + 20, slider.height() / 2});
    ui.settle();
    QCOMPARE(ui.stepText(1), "lut curve=gamma gamma=5");
    // 255 · (210 / 255)^5 is 96.6.
    QCOMPARE(ui.probe(2, 4).at(1), "97");

    Driver::drag(slider, {slider.width() / 2, slider.height() / 2}, {-20, slider.height() / 2});
    QCOMPARE(ui.stepText(1), "lut curve=gamma gamma=0.2");
    ui.press("Ctrl+Z");
    QCOMPARE(ui.stepText(1), "lut curve=gamma gamma=5");
    ui.press("Ctrl+Z");
    QCOMPARE(ui.stepText(1), before);
    ui.press("Ctrl+Shift+Z");
    QCOMPARE(ui.stepText(1), "lut curve=gamma gamma=5");
}

void WindowTest::curvePointsAreDragged() {
    Driver ui(smallPicture());
    ui.addStep("lut");
    Driver::choose(ui.find("curve"), "Points");
    ui.settle();
    QWidget& curve = ui.find("curve editor");
    Driver::drag(curve, curve.rect().center(), {curve.width() / 2, -10});
    ui.settle();
    QCOMPARE(ui.probe(2, 0).at(1), "255");
    ui.press("Ctrl+Z");
    ui.settle();
    QCOMPARE(ui.stepText(1), "lut curve=points");
    QCOMPARE(ui.probe(2, 0).at(1), "150");
}

void WindowTest::anEditResetsWhatItLeavesUnused() {
    Driver ui(smallPicture());
    ui.addStep("gamma");
    ui.enter("gamma", "2");
    Driver::choose(ui.find("curve"), "Invert");
    QCOMPARE(ui.stepText(1), "lut curve=invert");
    QVERIFY(ui.find("editor").findChild<QWidget*>("gamma")->isHidden());
    ui.press("Ctrl+Z");
    QCOMPARE(ui.stepText(1), "lut curve=gamma gamma=2");
}

void WindowTest::cardsAreMovedDuplicatedAndRemoved() {
    Driver ui(smallPicture());
    ui.addStep("invert");
    ui.addStep("normalize");
    Driver::drag(ui.find("card 2"), {120, 20}, {120, -60});
    ui.settle();
    QCOMPARE(operationNames(ui), "normalize lut");

    Driver::click(ui.find("duplicate"));
    ui.settle();
    QCOMPARE(operationNames(ui), "normalize normalize lut");
    ui.press("Del");
    ui.settle();
    QCOMPARE(operationNames(ui), "normalize lut");

    Driver::click(ui.find("switch", &ui.find("card 1")));
    ui.settle();
    QCOMPARE(ui.probe(0, 1).at(1), "240");
    for (int edit = 0; edit < 4; ++edit) {
        ui.press("Ctrl+Z");
    }
    QCOMPARE(operationNames(ui), "lut normalize");
}

void WindowTest::searchFindsPresetsAndEverydayWords() {
    Driver ui(smallPicture());
    ui.addStep("brightness");
    QVERIFY(ui.stepText(1).contains("curve=brightness_contrast"));
    ui.addStep("imagenet");
    QCOMPARE(ui.document().stepAt(2).matchingPreset()->name, "imagenet");
}

void WindowTest::choicesKeepTheirNamesSpelling() {
    QCOMPARE(ui::choiceTitle("imagenet"), "ImageNet");
    QCOMPARE(ui::choiceTitle("srgb_to_linear"), "sRGB to linear");
    QCOMPARE(ui::choiceTitle("i420_to_rgb"), "I420 to RGB");
    QCOMPARE(ui::choiceTitle("f16"), "f16");
}

void WindowTest::aMatrixTakesASpreadsheetsPaste() {
    Driver ui(smallPicture());
    ui.addStep("filter");
    auto& table = ui.find<QTableView>();
    const QAbstractItemModelTester tester(table.model());
    QApplication::clipboard()->setText("0;0;0,5\r\n");
    Driver::click(table);
    ui.press("Ctrl+V");
    ui.settle();
    QCOMPARE(table.model()->rowCount(), 1);
    // Half of the value to the right.
    QCOMPARE(ui.probe(0, 1).at(1), "15");

    table.setCurrentIndex(table.model()->index(0, 0));
    QTest::keyClick(&table, Qt::Key_1);
    QTest::keyClick(table.focusWidget(), Qt::Key_Return);
    ui.settle();
    QCOMPARE(ui.probe(0, 3).at(1), "60");

    QApplication::clipboard()->setText("1 2\n3\n");
    Driver::click(ui.find("paste"));
    QVERIFY2(ui.words("refusal").contains("line 2"), qPrintable(ui.words("refusal")));
}

void WindowTest::aBadParameterIsNamedAndTheChainKept() {
    Driver ui(smallPicture());
    ui.addStep("gamma");
    const QString before = ui.stepText(1);
    ui.enter("gamma", "-1");
    QVERIFY(ui.words("refusal").contains("gamma", Qt::CaseInsensitive));
    ui.enter("gamma", "<b>two</b>");
    QCOMPARE(ui.words("refusal"), "“<b>two</b>” is not a number.");
    QCOMPARE(ui.stepText(1), before);

    ui.addStep("normalize");
    ui.enter("std", "0");
    QVERIFY(ui.words("error").contains("std", Qt::CaseInsensitive));
    QVERIFY(!ui.side().frame());
    ui.select(1);
    QVERIFY(ui.side().frame());
    QCOMPARE(operationNames(ui), "lut normalize");
}

void WindowTest::numbersAreTheSameInGerman() {
    const auto savedUnder = [](const QLocale& locale, const QString& half) {
        QLocale::setDefault(locale);
        Driver ui(tensorOf(DType::U8, "hw", {1, 1}, {100}));
        ui.addStep("normalize");
        if (ui.find("editor").findChild<QWidget*>("scale")->isHidden()) {
            Driver::click(ui.find("more"));
        }
        ui.enter("scale", half);
        ui.press("Ctrl+S");
        ui.pick(ui.file("chain.json"));
        Driver::waitUntil([&] { return std::filesystem::exists(ui.file("chain.json")); }, "the pipeline");
        return QStringList{ui.probe(0, 0).at(1), contentsOf(ui.file("chain.json"))};
    };
    const QStringList withComma = savedUnder(QLocale(QLocale::German), "0,5");
    const QStringList withPoint = savedUnder(QLocale(QLocale::German), "0.5");
    const QStringList plain = savedUnder(QLocale::c(), "0.5");
    QCOMPARE(plain.front(), "50");
    QCOMPARE(withComma, plain);
    QCOMPARE(withPoint, plain);
}

void NoDriverTest::worksOnTheReferenceAndSaysWhatToInstall() {
    Driver ui(smallPicture(), "");
    QCOMPARE(ui.side().device()->type, DeviceType::Reference);
    QVERIFY(ui.words("warning notice").contains("pocl-opencl-icd"));
    ui.addStep("invert");
    QCOMPARE(ui.probe(1, 1).at(1), "165");
}

}  // namespace tl::test
