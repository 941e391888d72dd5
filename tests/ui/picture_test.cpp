// Work on the picture itself: handles, the eyedropper, profiles, the pin and the sheet of variations.
#include <QAbstractButton>
#include <QLineEdit>
#include <numeric>

#include "tests/support/tensors.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"

namespace tl::test {
namespace {

/// 16 wide and 12 high, u8 gray. The value at y, x is 16·y + x.
Tensor ramp() {
    std::vector<double> values(192);
    std::iota(values.begin(), values.end(), 0);
    return tensorOf(DType::U8, "hw", {12, 16}, values);
}

/// The outer top left corner of an element.
QPoint cornerOf(Driver& ui, int y, int x) {
    return ui.placeOf(y, x) - (ui.placeOf(1, 1) - ui.placeOf(0, 0)) / 2;
}

std::vector<std::uint32_t> pixelsOnShow(Driver& ui) {
    const QImage picture = ui.find("canvas").grab().toImage();
    return {picture.pixel(ui.placeOf(2, 3) + QPoint(12, 12)),
            picture.pixel(ui.placeOf(6, 4) + QPoint(12, 12))};
}

}  // namespace

void WindowTest::aCropIsMadeFromARegionAndDragged() {
    Driver ui(ramp());
    QWidget& canvas = ui.find("canvas");
    Driver::drag(canvas, ui.placeOf(2, 3), ui.placeOf(7, 10), Qt::ShiftModifier);
    ui.press("Ctrl+Shift+X");
    ui.settle();
    QCOMPARE(ui.stepText(1), "crop size=6,8 at=2,3");

    Driver::click(ui.find("handles"));
    ui.settle();
    Driver::drag(canvas, cornerOf(ui, 2, 3), cornerOf(ui, 4, 1));
    ui.settle();
    QCOMPARE(ui.stepText(1), "crop size=4,10 at=4,1");
    Driver::drag(canvas, ui.placeOf(6, 5), ui.placeOf(7, 7));
    ui.press("Esc");
    ui.settle();
    QCOMPARE(ui.probe(0, 0).at(1), "83");
    ui.press("Ctrl+Z");
    QCOMPARE(ui.stepText(1), "crop size=4,10 at=4,1");
}

void WindowTest::aWarpsCornersAreDragged() {
    Driver ui(ramp());
    ui.addStep("warp");
    Driver::drag(ui.find("canvas"), ui.placeOf(0, 0), ui.placeOf(2, 3));
    ui.press("Esc");
    ui.settle();
    QCOMPARE(ui.probe(0, 0).at(1), "35");
}

void WindowTest::theEyedropperTakesLevelsAndAWhiteBalance() {
    Driver ui(smallPicture());
    ui.addStep("levels");
    Driver::click(ui.find("pick black"));
    ui.settle();
    Driver::click(ui.find("canvas"), ui.placeOf(1, 1));
    QTRY_VERIFY_WITH_TIMEOUT(ui.stepText(1).contains("black=95"), kPatienceMs);

    ui.press("Del");
    ui.addStep("color_adjust");
    Driver::click(ui.find("pick gains"));
    ui.settle();
    Driver::click(ui.find("canvas"), ui.placeOf(1, 2));
    QTRY_VERIFY_WITH_TIMEOUT(ui.stepText(1).contains("gains"), kPatienceMs);
    ui.settle();
    for (const int channel : {0, 1, 2}) {
        QCOMPARE(ui.probe(1, 2, channel).at(1), "110");
    }
}

void WindowTest::aLineHasTheValuesAlongIt() {
    Driver ui(ramp());
    Driver::drag(ui.find("canvas"), ui.placeOf(1, 2), ui.placeOf(4, 5), Qt::ControlModifier);
    ui.settle();
    ui.find("profile");
    QCOMPARE(ui.side().profile()->channels.at(0), (std::vector<double>{18, 35, 52, 69}));
    ui.addStep("invert");
    QCOMPARE(ui.side().profile()->channels.at(0), (std::vector<double>{237, 220, 203, 186}));
}

void WindowTest::aPinnedStepStaysOnShowWhileAnotherIsEdited() {
    Driver ui(flat(8, 51));
    ui.addStep("gamma");
    ui.addStep("invert");
    ui.press("P");
    ui.select(1);
    ui.enter("gamma", "4/2");
    QCOMPARE(ui.probe(0, 0).at(1), "245");
    ui.find("canvas").setFocus();
    ui.press("Shift+P");
    ui.settle();
    QCOMPARE(ui.probe(0, 0).at(1), "10");
}

void WindowTest::exposureChangesOnlyTheDisplay() {
    Driver ui(ramp());
    ui.press("G");
    auto& exposure = ui.find<QLineEdit>("display exposure");
    Driver::type(exposure, "1");
    QTest::keyClick(&exposure, Qt::Key_Return);
    ui.settle();
    QCOMPARE(pixelsOnShow(ui), (std::vector{qRgb(70, 70, 70), qRgb(200, 200, 200)}));
    QCOMPARE(ui.probe(2, 3).at(1), "35");
}

void WindowTest::aLockedRangeOutlastsAnEdit() {
    Driver ui(ramp());
    ui.addStep("normalize");
    const std::vector<Interval> ranges = ui.side().frame()->view.ranges;
    ui.find("canvas").setFocus();
    ui.press("R");
    ui.enter("std", "4");
    QCOMPARE(ui.side().frame()->view.ranges.at(0).high, ranges.at(0).high);
}

void WindowTest::aVariationIsAdoptedWithAClick() {
    Driver ui(ramp());
    ui.addStep("median");
    ui.press("Ctrl+Shift+V");
    QWidget& values = ui.find("values 1");
    Driver::type(values, "3,7,9");
    QTest::keyClick(&values, Qt::Key_Tab);
    QTRY_VERIFY_WITH_TIMEOUT(ui.words("variations status").startsWith("Click"), kPatienceMs);
    auto& middle = ui.find<QAbstractButton>("variation 1");
    QVERIFY2(middle.text().startsWith("size 7\n") && middle.text().endsWith(" ms"),
             qPrintable(middle.text()));
    Driver::click(middle);
    QCOMPARE(ui.stepText(1), "median size=7");
}

void WindowTest::shortcutsWorkFromANumberField() {
    Driver ui(smallPicture());
    ui.addStep("gamma");
    ui.enter("gamma", "1/4");
    QCOMPARE(ui.stepText(1), "lut curve=gamma gamma=0.25");
    QVERIFY(QApplication::focusWidget()->inherits("QLineEdit"));
    ui.press("Ctrl+Z");
    QVERIFY(!ui.stepText(1).contains("0.25"));
    ui.press("Ctrl+D");
    QCOMPARE(ui.document().lastNode(), 2);
}

}  // namespace tl::test
