#include <QDialog>
#include <QLabel>
#include <QPushButton>
#include <QSlider>
#include <numeric>
#include <set>

#include "tests/support/tensors.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"
#include "ui/timings/timing_bars.h"
#include "ui/viewer/input_preview.h"

namespace tl::test {
namespace {

int redInTheMiddleOf(const QImage& image) {
    return image.pixelColor(image.rect().center()).red();
}

}  // namespace

void WindowTest::thePreviewOfAnInputNeedsNoDevice() {
    std::vector<double> ramp(1440);
    std::iota(ramp.begin(), ramp.end(), 0);
    const QImage preview = ui::previewOf(tensorOf(DType::F32, "hw", {1, 1440}, ramp));
    QCOMPARE(preview.size(), QSize(720, 1));
    QCOMPARE(preview.pixelColor(0, 0), QColor(Qt::black));
    QCOMPARE(redInTheMiddleOf(preview), 127);
    QCOMPARE(preview.pixelColor(719, 0), QColor(Qt::white));
    QVERIFY(ui::previewOf(tensorOf(DType::F32, "nhw", {2, 1, 720}, ramp)).isNull());
}

void WindowTest::aSmallPictureIsDrawnWithoutShear() {
    Driver ui(smallPicture(), "");
    const QImage screen = ui.find("canvas").grab().toImage();
    // Between an element's written values and its edge.
    const QPoint aside = (ui.placeOf(1, 1) - ui.placeOf(0, 0)) * 0.4;
    for (int y = 0; y < 3; ++y) {
        for (int x = 0; x < 5; ++x) {
            const int red = 75 * y + 15 * x;
            QCOMPARE(screen.pixelColor(ui.placeOf(y, x) + aside), QColor(red, red + 5, red + 10));
        }
    }
}

void WindowTest::probeAndRegionGiveStoredValues() {
    Driver ui(smallPicture());
    QCOMPARE(ui.probe(2, 3, 1), QStringList({"G", "200", "C8"}));
    QCOMPARE(ui.find<QLabel>("position").text(), "y 2   x 3");
    QCOMPARE(ui.tableRow("statistics", "Mean"), QStringList({"105", "110", "115"}));

    Driver::drag(ui.find("canvas"), ui.placeOf(1, 3), ui.placeOf(1, 1), Qt::ShiftModifier);
    ui.settle();
    QCOMPARE(ui.tableRow("statistics", "Minimum"), QStringList({"90", "95", "100"}));
    QCOMPARE(ui.tableRow("statistics", "Maximum"), QStringList({"120", "125", "130"}));
    QCOMPARE(ui.tableRow("statistics", "Deviation").front(), "12.25");
    ui.press("Esc");
    ui.settle();
    QCOMPARE(ui.tableRow("statistics", "Maximum").front(), "210");
}

void WindowTest::theViewHoldsStill() {
    Driver ui(flat(200, 10));
    QWidget& canvas = ui.find("canvas");
    const QPoint cursor = ui.placeOf(50, 120);
    const double fitted = ui.side().frame()->view.viewport.zoom;
    QWheelEvent wheel(cursor, canvas.mapToGlobal(cursor), {}, {0, 360}, {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(&canvas, &wheel);
    ui.settle();
    QCOMPARE(ui.side().frame()->view.viewport.zoom, 2 * fitted);
    QVERIFY((ui.placeOf(50, 120) - cursor).manhattanLength() <= 2);

    const QPoint before = ui.placeOf(50, 120);
    Driver::drag(canvas, cursor, cursor + QPoint(40, 24));
    ui.settle();
    QVERIFY((ui.placeOf(50, 120) - before - QPoint(40, 24)).manhattanLength() <= 2);

    const Viewport held = ui.side().frame()->view.viewport;
    ui.addStep("invert");
    QCOMPARE(ui.side().frame()->view.viewport, held);
    ui.press("Alt+1");
    ui.settle();
    QVERIFY(ui.side().device()->isOpenCl());
    QCOMPARE(ui.side().frame()->view.viewport, held);
    ui.press("Ctrl+1");
    ui.settle();
    QCOMPARE(ui.side().frame()->view.viewport.zoom, 1);
}

void WindowTest::nonFiniteValuesAreCountedAndReached() {
    using Limits = std::numeric_limits<double>;
    Driver ui(tensorOf(DType::F32, "hw", {2, 2}, {0, 1, Limits::quiet_NaN(), Limits::infinity()}));
    QCOMPARE(ui.side().frame()->view.ranges.front(), Interval(0, 1));
    QCOMPARE(ui.tableRow("statistics", "NaN"), QStringList{"1"});
    QCOMPARE(ui.tableRow("statistics", "Infinite"), QStringList{"1"});
    for (const char* place : {"y 1   x 0", "y 1   x 1", "y 1   x 0"}) {
        ui.press("N");
        QTRY_COMPARE_WITH_TIMEOUT(ui.find<QLabel>("position").text(), place, kPatienceMs);
    }
    QCOMPARE(ui.tableRow("pixel", "c 0"), QStringList({"nan", "7FC00000"}));
}

void WindowTest::thePictureFollowsAMovingSlider() {
    Driver ui(flat(300, 128));
    ui.addStep("gamma");
    ui.addStep("gaussian_blur");
    ui.select(1);
    std::set<int> seen;
    connect(&ui.side(), &ui::Evaluation::frameChanged, &ui.window(),
            [&] { seen.insert(ui.side().frame() ? redInTheMiddleOf(ui.side().frame()->image) : -1); });

    // The slider never rests, so a worker that cancelled every run would show nothing.
    auto& slider = ui.find<QSlider>({}, &ui.find("gamma"));
    QTest::mousePress(&slider, Qt::LeftButton);
    int move = 0;
    Driver::waitUntil(
        [&] {
            QTest::mouseMove(&slider, {++move % slider.width(), slider.height() / 2});
            return seen.size() > 5;
        },
        "pictures during the drag");
    QTest::mouseRelease(&slider, Qt::LeftButton);
    QVERIFY(!seen.contains(-1));
    ui.settle();
    QVERIFY(ui.side().isCurrent(ui.side().frame()->id));
    QVERIFY(ui.side().isCurrent(2));
}

void WindowTest::aSwitchMidRunShowsNothingStale() {
    Driver ui(flat(400, 10));
    ui.addStep("filter");
    const std::filesystem::path next = ui.save(flat(400, 200), "next.npy");
    int pictures = 0;
    int stale = 0;
    connect(&ui.side(), &ui::Evaluation::frameChanged, &ui.window(), [&] {
        if (const auto frame = ui.side().frame()) {
            const int expected = ui.document().input().current()->file.path == next ? 200 : 10;
            const bool isFromOpenCl = ui.side().node(1)->result.schedule != "reference";
            ++pictures;
            stale +=
                redInTheMiddleOf(frame->image) != expected || isFromOpenCl != ui.side().device()->isOpenCl()
                    ? 1
                    : 0;
        }
    });
    for (const char* device : {"Alt+1", "Alt+2", "Alt+1", "Alt+2", "Alt+1"}) {
        ui.press("PgDown");
        Driver::waitUntil([&] { return !ui.document().input().isLoading(); }, "the file");
        QCoreApplication::processEvents();
        ui.press(device);
    }
    ui.settle();
    QCOMPARE(redInTheMiddleOf(ui.side().frame()->image), 200);
    QVERIFY(pictures > 0);
    QCOMPARE(stale, 0);
}

void WindowTest::timesAreShownAndBenchmarked() {
    Driver ui(flat(64, 10));
    ui.addStep("invert");
    ui.addStep("normalize");
    const std::vector<ui::Bar> bars = ui.find<ui::TimingBars>().series().at(0).bars;
    QCOMPARE(bars.size(), 5);
    QCOMPARE(bars[1].note, "cached");
    QCOMPARE(bars[2].note, "");
    QVERIFY(bars[2].rate.contains("of copy"));

    ui.press("Ctrl+B");
    auto& dialog = ui.find<QDialog>();
    Driver::click(ui.find("run", &dialog));
    const auto& measured = ui.find<ui::TimingBars>({}, &dialog);
    Driver::waitUntil([&] { return !measured.series().empty(); }, "the benchmark");
    QCOMPARE(measured.series().front().bars.size(), 6);
    Driver::click(ui.find<QPushButton>("csv", &dialog));
    ui.pick(ui.file("times.csv"));
    QTRY_VERIFY_WITH_TIMEOUT(std::filesystem::exists(ui.file("times.csv")), kPatienceMs);
    QVERIFY(contentsOf(ui.file("times.csv")).contains("normalize"));
}

void WindowTest::aChainIsTuned() {
    const EmptyCache cache;
    Driver ui(smallPicture(), "cpu");
    ui.addStep("orient");
    ui.press("Ctrl+Shift+B");
    Driver::waitUntil([&ui] { return ui.words("tuning").contains(" ms with "); }, "the winner");
    const QString winner = ui.words("tuning").section(" ms with ", 1).section(' ', 0, 0);
    QVERIFY2(contentsOf(cache.folder / "tensorloupe/tuning.json").contains(winner.toUtf8() + ' '),
             qPrintable(winner));
}

}  // namespace tl::test
