#include <QAbstractButton>
#include <QComboBox>
#include <QDropEvent>
#include <QMimeData>
#include <QSlider>
#include <QTest>
#include <numeric>

#include "core/io/load.h"
#include "core/pipeline/wiring.h"
#include "tests/support/tensors.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"
#include "ui/chain/wiring_lines.h"

namespace tl::test {
namespace {

void dropOn(QWidget& widget, const std::filesystem::path& file) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(QString::fromStdString(file.string()))});
    QDragEnterEvent enter({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&widget, &enter);
    QDropEvent drop({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&widget, &drop);
}

QAbstractButton& buttonWithTip(Driver& ui, const QString& start) {
    const QList<QAbstractButton*> buttons = ui.find("editor").findChildren<QAbstractButton*>();
    return **std::ranges::find_if(
        buttons, [&](const QAbstractButton* each) { return each->toolTip().startsWith(start); });
}

std::vector<double> exported(Driver& ui, const std::string& name) {
    ui.settle();
    ui.exportTo(ui.file(name));
    return loadTensor({ui.file(name)}).tensor.values();
}

}  // namespace

void WindowTest::aFlatFieldIsBuiltByDroppingFiles() {
    Driver ui(tensorOf(DType::U16, "hwc", {1, 2, 2}, {10, 20, 30, 50}));
    ui.addStep("formula");
    QVERIFY(ui.find<ui::WiringLines>().lines().empty());
    dropOn(ui.find("input 2"), ui.save(tensorOf(DType::U8, "hw", {1, 2}, {2, 10}), "dark.safetensors"));
    ui.settle();
    const std::filesystem::path flat =
        ui.save(tensorOf(DType::F32, "chw", {2, 1, 2}, {4, 20, 11, 15}), "flat.safetensors");
    dropOn(ui.find("card 2"), flat);
    ui.settle();
    Driver::choose(ui.find("preset"), "Flat");
    QCOMPARE(inputNodesOf(ui.document().steps(), 3), (std::vector{0, 1, 2}));
    QCOMPARE(ui.find<ui::WiringLines>().lines().size(), 3);
    QCOMPARE(exported(ui, "first.npy"), (std::vector<double>{4, 2, 2, 8}));

    // A loaded file is watched like the input.
    std::filesystem::rename(
        ui.save(tensorOf(DType::F32, "chw", {2, 1, 2}, {10, 30, 20, 50}), "new.safetensors"), flat);
    Driver::waitUntil([&] { return ui.document().snapshot()->chain.steps[1].loadedTensor()->at(0) == 10; },
                      "the new flat");
    QCOMPARE(exported(ui, "second.npy"), (std::vector<double>{1, 1, 1, 1}));

    const std::vector<Step> before = ui.document().steps();
    ui.select(2);
    Driver::click(buttonWithTip(ui, "Remove"));
    QCOMPARE(inputNodesOf(ui.document().steps(), 2), (std::vector{0, 1}));
    ui.press("Ctrl+Z");
    QVERIFY(ui.document().steps() == before);
}

void WindowTest::aBranchIsWiredFromTheMenus() {
    Driver ui(tensorOf(DType::U8, "hw", {1, 3}, {10, 200, 30}));
    ui.addStep("median");
    ui.addStep("orient");
    QVERIFY(ui.find("editor").findChild<QWidget*>("input 1") == nullptr);
    Driver::click(buttonWithTip(ui, "Name this step"));
    Driver::choose(ui.find("input 1"), "The input");
    Driver::type(ui.find("name"), "turned");
    ui.addStep("formula");
    Driver::choose(ui.find("input 2"), "1.");
    Driver::type(ui.find("expression text"), "a - b +");
    QTRY_VERIFY_WITH_TIMEOUT(ui.words("error").contains("Column 8"), kPatienceMs);
    Driver::type(ui.find("expression text"), "a - b");
    QCOMPARE(ui.document().stepAt(3).from(), (std::vector<std::string>{"turned", "median"}));
    QCOMPARE(exported(ui, "outer.npy"), (std::vector<double>{0, -20, -20, 190, 170, 170, 20, 0, 0}));
}

void WindowTest::aFaultsRemedyIsOneClick() {
    Driver ui(smallPicture());
    ui.addStep("space_to_depth");
    ui.settle();
    ui.document().setValue(1, ui.document().stepAt(1).operation().parameter("block"), 2.0);
    Driver::click(ui.find("remedy", &ui.find("card 1")));
    ui.settle();
    QCOMPARE(ui.document().descAt(2)->shape(), (Shape{2, 3, 12}));
}

void WindowTest::eachFurtherAxisHasASlider() {
    std::vector<double> values(12);
    std::iota(values.begin(), values.end(), 0);
    Driver ui(tensorOf(DType::U8, "nnhw", {2, 3, 1, 2}, values));
    for (QSlider* slider : ui.window().findChildren<QSlider*>()) {
        if (slider->isVisible() && slider->accessibleName().startsWith("Axis")) {
            QTest::keyClick(slider, Qt::Key_Right);
        }
    }
    QCOMPARE(ui.document().view().batch, BatchMode::Single);
    QCOMPARE(ui.document().view().image, 4);
}

}  // namespace tl::test
