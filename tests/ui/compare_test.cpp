#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTableView>
#include <QTest>

#include "core/compare/record_file.h"
#include "core/devices/device_list.h"
#include "core/io/save.h"
#include "core/pipeline/step_text.h"
#include "tests/support/tensors.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"
#include "ui/timings/timing_bars.h"
#include "ui/widgets/verdict_key.h"

namespace tl::test {
namespace {

void compareWith(Driver& ui, const QString& choice) {
    Driver::choose(ui.find("counterpart"), choice);
    ui.settle();
}

void compareWithFile(Driver& ui, const std::filesystem::path& path) {
    ui.press("Ctrl+Alt+O");
    ui.pick(path);
    ui.settle();
}

void showMode(Driver& ui, const QString& mode) {
    Driver::click(ui.find(mode));
    ui.settle();
}

QColor colorAt(QWidget& canvas, double share) {
    return canvas.grab().toImage().pixelColor(static_cast<int>(share * canvas.width()),
                                              canvas.height() / 2 + 40);
}

QString figure(Driver& ui, const QString& name) {
    return ui.tableRow("difference", name).front();
}

Pipeline fiveSteps() {
    Pipeline pipeline;
    for (const char* step :
         {"lut curve=invert", "depth_convert to=u16", "space_to_batch", "normalize", "conv2d"}) {
        pipeline.steps.push_back(parseStep(step));
    }
    return pipeline;
}

}  // namespace

void WindowTest::everyModeShowsItsSides() {
    Driver ui(flat(400, 10));
    compareWithFile(ui, ui.save(flat(400, 200), "b.npy"));
    QWidget& canvas = ui.find("canvas");
    QCOMPARE(colorAt(canvas, 0.5).red(), 10);
    QCOMPARE(colorAt(ui.find("second canvas"), 0.5).red(), 200);

    showMode(ui, "B");
    QCOMPARE(colorAt(canvas, 0.5).red(), 200);
    ui.press("1");
    QCOMPARE(colorAt(canvas, 0.5).red(), 10);

    showMode(ui, "Wipe");
    QCOMPARE(colorAt(canvas, 0.4).red(), 10);
    QCOMPARE(colorAt(canvas, 0.6).red(), 200);
    Driver::drag(canvas, canvas.rect().center(), {canvas.width() * 7 / 10, 100});
    QCOMPARE(colorAt(canvas, 0.6).red(), 10);

    showMode(ui, "Flicker");
    for (const int red : {200, 10}) {
        Driver::waitUntil([&] { return colorAt(canvas, 0.5).red() == red; }, "the other side");
    }

    showMode(ui, "Difference");
    QCOMPARE(colorAt(canvas, 0.5), QColor(255, 165, 60));
    QTest::keyClick(&ui.find("gain"), Qt::Key_Right);
    ui.settle();
    QCOMPARE(ui.window().comparisons().map()->view.ranges.front().high, 95);

    ui.press("0");
    ui.settle();
    QCOMPARE(colorAt(canvas, 0.5).red(), 10);
}

void WindowTest::oneChangedElementIsCountedSeenAndReached() {
    std::mt19937 random(1);
    const Tensor a = randomBits(descOf(DType::U8, "hwc", {2160, 3840, 3}), random);
    Bytes changed = Bytes::copyOf(a.bytes());
    changed.data()[Dims{0, 2, 1234, 2345}.dot(a.desc().strides())] ^= std::byte{1};
    Driver ui(a, "");
    compareWithFile(ui, ui.save({a.desc(), std::move(changed)}, "b.npy"));
    showMode(ui, "Difference");
    QCOMPARE(figure(ui, "Mismatches"), "1 of 24,883,200");

    const QImage screen = ui.find("canvas").grab().toImage();
    int bright = 0;
    for (int i = 0; i < 25; ++i) {
        bright +=
            screen.pixelColor(ui.placeOf(1234, 2345) + QPoint(i % 5 - 2, i / 5 - 2)).value() == 255 ? 1 : 0;
    }
    QCOMPARE(bright, 1);

    ui.press("W");
    ui.settle();
    QCOMPARE(ui.find<QLabel>("position").text(), "y 1234   x 2345");
    QVERIFY(ui.tableRow("pixel", "B").back().endsWith('1'));
}

void WindowTest::probeAndRegionCoverBothSides() {
    Driver ui(smallPicture());
    std::vector<double> values = smallPicture().values();
    values[3 * (5 + 2) + 1] += 0.5;
    compareWithFile(ui,
                    ui.save(tensorOf(DType::F32, "hwc", {3, 5, 3}, values).withLayout(Layout::parse("nchw")),
                            "b.safetensors"));
    const QStringList green = ui.probe(1, 2, 1);
    QCOMPARE(green.first(3), QStringList({"G", "110", "110.5"}));
    QVERIFY(green.back().endsWith("0.5"));
    QCOMPARE(ui.tableRow("pixel", "G bits").first(2), QStringList({"6E", "42DD0000"}));
    QCOMPARE(figure(ui, "Mismatches"), "1 of 45");

    Driver::drag(ui.find("canvas"), ui.placeOf(0, 0), ui.placeOf(2, 1), Qt::ShiftModifier);
    ui.settle();
    QCOMPARE(figure(ui, "Mismatches"), "0 of 18");
    Driver::drag(ui.find("second canvas"), ui.placeOf(1, 2), ui.placeOf(1, 3), Qt::ShiftModifier);
    ui.settle();
    QCOMPARE(figure(ui, "Mismatches"), "1 of 6");
}

void WindowTest::theFirstDivergingStepIsNamed() {
    const Fault fault("spoil rearrange_shuffled");
    const ScratchDir folder;
    saveTensor(smallPicture(), folder / "in.safetensors");
    Driver ui({.files = {{folder / "in.safetensors"}},
               .pipeline = fiveSteps(),
               .device = "reference",
               .against = "cpu"});
    const ui::ComparisonRunner& comparisons = ui.window().comparisons();
    QCOMPARE(comparisons.firstDivergentNode(), 3);
    QVERIFY(ui.words("divergence", &ui.find("card 3")).startsWith("The first step that diverges"));
    QCOMPARE(comparisons.judgement(2)->chained.verdict(), Verdict::Identical);
    QCOMPARE(comparisons.judgement(4)->chained.verdict(), Verdict::Different);
    QCOMPARE(comparisons.judgement(4)->own.verdict(), Verdict::Identical);
    QVERIFY(comparisons.judgement(5)->own.verdict() != Verdict::Different);
    QCOMPARE(ui.find<ui::TimingBars>().series().size(), 2);

    ui.select(4);
    QVERIFY(ui.words("explanation").contains("inherited"));
    Driver::click(ui.find("go to first"));
    ui.settle();
    QCOMPARE(ui.document().selected(), 3);
    QCOMPARE(ui.find<ui::VerdictKey>("verdict").verdicts(), std::vector{Verdict::Different});
}

void WindowTest::theInputAndAPinnedResultFollowEditsAndUndo() {
    Driver ui(flat(16, 100));
    ui.addStep("invert");
    compareWith(ui, "The Step's Input");
    QCOMPARE(figure(ui, "Largest"), "55");

    ui.addStep("gamma");
    ui.enter("gamma", "1");
    QCOMPARE(figure(ui, "Largest"), "0");
    ui.press("Ctrl+P");
    ui.settle();
    ui.enter("gamma", "2");
    QCOMPARE(figure(ui, "Largest"), "61");
    ui.find("canvas").setFocus();
    ui.press("Ctrl+Z");
    ui.settle();
    QCOMPARE(figure(ui, "Largest"), "0");
}

void WindowTest::differentShapesGetAMessage() {
    Driver ui(smallPicture());
    compareWithFile(ui, ui.save(flat(4, 1), "<b>.npy"));
    QVERIFY(ui.words("explanation").startsWith("The shapes differ: 3×5×3"));
    QCOMPARE(figure(ui, "Largest"), "–");
    QCOMPARE(ui.find<QComboBox>("counterpart").currentText(), "<b>.npy");
}

void WindowTest::aDumpInAnotherLayoutDiffersUntilItIsDescribed() {
    const Tensor picture = flat(8, 7);
    Driver ui(picture);
    ui.press("Ctrl+Alt+O");
    ui.pick(ui.save(picture.withLayout(Layout::parse("chw")), "planar.npy"));
    ui.settle();
    QVERIFY(ui.words("explanation").startsWith("Same values, other layout."));
    Driver::choose(ui.find("layout of B"), "B as chw");
    ui.settle();
    QCOMPARE(ui.words("explanation"), "Tolerance: exact.");
}

void WindowTest::theArrayOfBAndTheToleranceAreChosen() {
    Driver ui(smallPicture());
    saveTensors({{"far", smallPicture(9)}, {"near", smallPicture(2)}}, ui.file("dumps.npz"));
    compareWithFile(ui, ui.file("dumps.npz"));
    QCOMPARE(figure(ui, "Largest"), "9");
    const auto apply = [&](const QString& field, const QString& text) {
        Driver::type(ui.find(field), text);
        Driver::click(ui.find("apply"));
        ui.settle();
    };
    Driver::click(ui.find("options of B"));
    auto& arrays = ui.find<QComboBox>("array", &ui.find<QDialog>());
    Driver::waitUntil([&] { return arrays.count() == 2; }, "the arrays");
    Driver::choose(arrays, "near");
    apply("absolute tolerance", "2");
    QCOMPARE(figure(ui, "Largest"), "2");
    QCOMPARE(ui.words("explanation"), "Tolerance: 2.");

    // A raw file is first taken for the result's like, and then as it is described.
    compareWithFile(ui, ui.save(smallPicture(1).withLayout(Layout::parse("chw")), "planar.raw"));
    Driver::click(ui.find("options of B"));
    ui.find<QLineEdit>("layout", &ui.find<QDialog>()).setText("chw");
    apply("raw", "dtype=u8 shape=3,3,5");
    QCOMPARE(figure(ui, "Largest"), "1");
}

void WindowTest::aFolderIsComparedAndAClickOpensAPair() {
    Driver ui(smallPicture());
    for (const auto& [name, shift] : {std::pair("a", 0), {"b", 10}, {"c", 2}}) {
        ui.save(smallPicture(), std::string("in/") + name + ".png");
        ui.save(smallPicture(shift), std::string("dumps/") + name + ".npy");
    }
    ui.save(smallPicture(), "in/d.png");
    ui.command("A Folder with Its Dumps");
    QWidget& dialog = ui.find<QDialog>();
    ui.find<QLineEdit>("from", &dialog).setText(ui.file("in").c_str());
    ui.find<QLineEdit>("dumps", &dialog).setText(ui.file("dumps").c_str());
    ui.find<QLineEdit>("layout", &dialog).setText("hwc");
    Driver::click(ui.find("start", &dialog));
    Driver::waitUntil([&] { return ui.words("status", &dialog).startsWith("Finished"); }, "the table");
    auto& table = ui.find<QTableView>("files", &dialog);
    const auto names = [&] {
        QString all;
        for (int row = 0; row < table.model()->rowCount(); ++row) {
            all += table.model()->index(row, 0).data().toString().front();
        }
        return all;
    };
    QCOMPARE(names(), "bcda");
    table.sortByColumn(2, Qt::AscendingOrder);
    QCOMPARE(names(), "dacb");
    Driver::click(*table.viewport(), table.visualRect(table.model()->index(2, 0)).center());
    ui.settle();
    QCOMPARE(ui.document().input().current()->file.path, ui.file("in/c.png"));
    QCOMPARE(figure(ui, "Largest"), "2");
}

void WindowTest::aRecordBringsItsInputAndChain() {
    Driver ui(flat(4, 1));
    Engine engine(openDevice(*ui.side().device()));
    Record record = recordRun(engine, KeyedTensor(smallPicture()), fiveSteps());
    record.device.name = "Far away";
    record.steps[0].ms = 12.5;
    saveRecord(record, ui.file("record.npz"));

    compareWithFile(ui, ui.file("record.npz"));
    QVERIFY(ui.words("explanation").contains("another input"));
    ui.takeRemedy("warning notice");
    ui.settle();
    QCOMPARE(ui.document().steps(), fiveSteps().steps);
    QCOMPARE(ui.window().comparisons().judgement(5)->chained.verdict(), Verdict::Identical);
    QVERIFY(ui.find<QComboBox>("counterpart").currentText().startsWith("Far away"));
    QCOMPARE(ui.find<ui::TimingBars>().series().at(1).bars.at(1).ms, 12.5);
}

void WindowTest::aSwitchOfBMidRunShowsNothingStale() {
    Driver ui(flat(600, 10));
    ui.addStep("filter");
    ui::ComparisonTarget& b = ui.window().comparisonTarget();
    const std::filesystem::path file = ui.save(flat(600, 13), "b.npy");
    int figures = 0;
    int stale = 0;
    connect(&ui.window().comparisons(), &ui::ComparisonRunner::changed, &ui.window(), [&] {
        if (const ui::StepDifference* stepDifference = ui.window().comparisons().stepDifference()) {
            ++figures;
            stale += stepDifference->measures.difference.maxAbs != (b.kind() == ui::TargetKind::File ? 3 : 0)
                         ? 1
                         : 0;
        }
    });
    for (int wait = 0; wait < 200; wait += 20) {
        b.open({file});
        QTest::qWait(wait);
        Driver::choose(ui.find("counterpart"), "opencv");
        QTest::qWait(wait);
    }
    ui.settle();
    QVERIFY(figures > 0);
    QCOMPARE(stale, 0);
}

void WindowTest::modelsPassTheModelTester() {
    Driver ui(smallPicture());
    ui.addStep("filter");
    QAbstractItemModel* matrix = ui.find<QTableView>().model();
    const QAbstractItemModelTester matrixTester(matrix);
    const QAbstractItemModelTester choiceTester(ui.find<QComboBox>("counterpart").model());
    QVERIFY(matrix->setData(matrix->index(1, 1), "7"));
    ui.document().applyPreset(1, ui.document().stepAt(1).operation().preset("motion"));
    compareWith(ui, "opencv");
    QCOMPARE(matrix->columnCount(), 9);
}

void WindowTest::theChooserAndTheInspectorFollowB() {
    Driver ui(smallPicture());
    const QComboBox& choices = ui.find<QComboBox>("counterpart");
    QVERIFY(choices.itemText(choices.count() - 1) != choices.itemText(0));
    compareWith(ui, "opencv");
    QCOMPARE(ui.find<QLabel>("scope").text(), "A, whole tensor");
    compareWith(ui, "Nothing");
    QCOMPARE(ui.find<QLabel>("scope").text(), "whole tensor");
}

}  // namespace tl::test
