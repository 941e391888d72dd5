#include <QPlainTextEdit>
#include <QSlider>
#include <QTest>

#include "core/io/files.h"
#include "core/pipeline/step_text.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"
#include "ui/kernels/code_editor.h"
#include "ui/timings/timing_bars.h"

namespace tl::test {
namespace {

constexpr const char* kGainKernel = R"(#include "gain.h"
__kernel void add(__global const uchar* src, int src_step, __global uchar* dst, int rows, int cols, int more) {
    const int x = get_global_id(0), y = get_global_id(1);
    for (int c = 0; c < 3 && x < cols && y < rows; ++c) {
        dst[y * src_step + 3 * x + c] = src[y * src_step + 3 * x + c] + more * GAIN;
    }
    if (x + y == 0) printf("%d columns\n", cols);
}
)";

void openGainKernel(Driver& ui) {
    writeFile(ui.file("k.cl"), kGainKernel);
    writeFile(ui.file("gain.h"), "#define GAIN 2\n");
    ui.open(ui.file("k.cl"));
    Driver::waitUntil([&] { return ui.document().lastNode() == 1; }, "the step");
    ui.settle();
}

}  // namespace

void WindowTest::anOpenedKernelIsBoundEditedAndChecked() {
    Driver ui(flat(8, 100), "cpu");
    openGainKernel(ui);
    const auto waitForValue = [&](const char* value) {
        Driver::waitUntil([&] { return ui.window().isSettled() && ui.probe(7, 7).at(1) == value; }, value);
    };
    auto& output = ui.find<QPlainTextEdit>("kernel output");
    waitForValue("102");
    QCOMPARE(output.toPlainText(), "8 columns\n");
    QVERIFY(ui.words("finding", &ui.find("card 1")).contains("work-groups of up to"));
    QTest::keyClick(&ui.find<QSlider>({}, &ui.find("argument more")), Qt::Key_Right);
    waitForValue("104");
    writeFile(ui.file("gain.h"), "#define GAIN 10\n");
    waitForValue("120");

    auto& editor = ui.find<ui::CodeEditor>("code");
    const auto replaceAndSave = [&](const char* old, const char* text) {
        editor.moveCursor(QTextCursor::Start);
        QVERIFY(editor.find(old));
        editor.insertPlainText(text);
        QTest::keyClick(&editor, Qt::Key_S, Qt::ControlModifier);
    };
    replaceAndSave("more * GAIN", "most");
    Driver::waitUntil([&] { return editor.faults().value(5).contains("most"); }, "the error at its line");
    replaceAndSave("c] + most", "c + 1] + 7");
    Driver::waitUntil([&] { return editor.faults().isEmpty(); }, "the error to go");
    waitForValue("107");
    Driver::click(ui.find("check"));
    Driver::waitUntil([&] { return editor.faults().value(5).contains("out-of-bounds read"); },
                      "Oclgrind's finding");
    QVERIFY(output.toPlainText().startsWith("k.cl:5: "));
}

void WindowTest::aKernelsSearchIsTunedIntoItsStep() {
    Driver ui(flat(8, 100), "cpu");
    openGainKernel(ui);
    Driver::click(ui.find("more"));
    Driver::type(ui.find("search text"), "local=4, 2 | 8, 9999");
    QTest::keyClick(&ui.find("search text"), Qt::Key_Return);
    ui.settle();
    ui.press("Ctrl+Shift+B");
    QCOMPARE(ui.find<ui::TimingBars>("search").series().front().bars.size(), 2);
    QVERIFY(ui.words("tuning").contains("Rejected local=8×9999"));
    QVERIFY(ui.stepText(1).contains(" local=4,2 "));
}

void WindowTest::aBuiltInStepShowsItsKernel() {
    Driver ui(flat(8, 100), "cpu");
    ui.document().replace({.steps = {parseStep("median")}}, "Add");
    ui.select(1);
    ui.command("Show Kernel");
    auto& editor = ui.find<QPlainTextEdit>("code");
    Driver::waitUntil([&] { return editor.toPlainText().contains("Launch 1"); }, "the kernel");
    for (const char* part : {"global ", "#define STORED uchar", "__kernel"}) {
        QVERIFY2(editor.toPlainText().contains(part), part);
    }
    QVERIFY(editor.isReadOnly());
}

}  // namespace tl::test
