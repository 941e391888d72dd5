// Times what a user waits for in the window, and follows its memory through many edits.
#include <QApplication>
#include <QElapsedTimer>
#include <QSettings>
#include <QTableView>
#include <QTimer>
#include <algorithm>
#include <fstream>

#include <fmt/core.h>
#include <unistd.h>

#include "core/devices/device_list.h"
#include "core/engine/interactive/build_ahead.h"
#include "core/engine/interactive/inspector.h"
#include "core/io/files.h"
#include "core/io/input/sample.h"
#include "core/pipeline/step_text.h"
#include "tests/bench/file_runs.h"
#include "tests/bench/timing.h"
#include "tests/support/tensors.h"
#include "tests/ui/driver.h"
#include "ui/evaluation/ahead_builder.h"
#include "ui/viewer/picture.h"

namespace tl::test {
namespace {

/// Unlike Qt Test's waits, this does not sleep between events.
void runEventsUntil(const std::function<bool()>& condition) {
    while (!condition()) {
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
}

/// The longest that a timer due every millisecond had to wait.
class StallMeter {
public:
    StallMeter() {
        timer_.setTimerType(Qt::PreciseTimer);
        timer_.callOnTimeout([this] { longestMs_ = std::max(longestMs_, sinceTick_.restart()); });
        timer_.start(1);
        sinceTick_.start();
    }
    qint64 takeLongestMs() { return std::exchange(longestMs_, 0); }

private:
    QTimer timer_;
    QElapsedTimer sinceTick_;
    qint64 longestMs_ = 0;
};

/// Notes when the canvas paints a picture of the parameters as they are now.
class PaintWatch : public QObject {
public:
    explicit PaintWatch(Driver& ui) : side_(&ui.side()) { ui.find("canvas").installEventFilter(this); }
    void waitForCurrentPicture() {
        isPainted_ = false;
        runEventsUntil([this] { return isPainted_; });
    }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        const auto frame = side_->frame();
        isPainted_ = isPainted_ || (event->type() == QEvent::Paint && frame && side_->isCurrent(frame->id));
        return false;
    }

private:
    const ui::Evaluation* side_;
    bool isPainted_ = false;
};

/// The device's part in showing the last result: its display range, and the picture.
void timeView(const ui::Evaluation& side) {
    const auto frame = side.frame();
    const ui::Snapshot& snapshot = *frame->id.snapshot;
    Engine engine(openDevice(*side.device()));
    const Result result = engine.evaluate(snapshot.input->source, snapshot.chain).back();
    std::vector<double> ranges;
    std::vector<double> pictures;
    for (int turn = 0; turn < 11; ++turn) {
        ranges.push_back(millisecondsOf(
            [&] { Inspector(engine.device()).view(result, frame->settings, frame->view.viewport); }));
        pictures.push_back(millisecondsOf([&] { engine.device().render(*result.tensor, frame->view); }));
    }
    fmt::print("The display range: {:.2f} ms; rendering: {:.2f} ms\n", median(ranges), median(pictures));
}

void timeInteraction(const std::string& device) {
    constexpr int kMoves = 41;
    Driver ui(smallPicture(), device);
    ui.window().resize(1920, 1080);
    std::mt19937 random(std::random_device{}());
    const auto large = ui.save(randomValues(descOf(DType::U8, "hwc", {4320, 7680, 3}), random), "large.npy");
    ui.settle();
    ui::Document& document = ui.document();
    const auto settle = [&ui] { runEventsUntil([&ui] { return ui.window().isSettled(); }); };

    StallMeter stalls;
    document.open({{large}});
    runEventsUntil([&] { return document.input().current()->file.path == large; });
    settle();
    fmt::print("{}\nLongest stall while loading: {} ms\n", ui.side().device()->name, stalls.takeLongestMs());

    document.replace({.steps = {parseStep("lut curve=gamma"), parseStep("normalize")}}, "Add");
    document.select(2);
    settle();
    fmt::print("Longest stall while adding steps and building: {} ms\n", stalls.takeLongestMs());

    const auto& parameters = document.stepAt(1).operation().parameters;
    const Parameter& gamma = **std::ranges::find(parameters, "gamma", &Parameter::key);
    PaintWatch watch(ui);
    std::vector<double> waits;
    std::vector<double> kernels;
    document.beginDrag();
    for (int move = 0; move < kMoves; ++move) {
        waits.push_back(millisecondsOf([&] {
            document.setValue(1, gamma, 0.5 + 0.011 * move);
            watch.waitForCurrentPicture();
        }));
        runEventsUntil([&ui] { return ui.side().isCurrent(2); });
        kernels.push_back(ui.side().node(1)->result.ms + ui.side().node(2)->result.ms);
    }
    document.endDrag();
    settle();
    fmt::print("Slider to picture: {:.1f} ms, of which the steps' kernels {:.2f} ms\n", median(waits),
               median(kernels));
    fmt::print("Longest stall while dragging: {} ms\n", stalls.takeLongestMs());

    timeView(ui.side());
}

/// With no program built, and then with those that were built ahead.
void timeStarting(const std::string& device) {
    const ScratchDir caches;
    qputenv("XDG_CACHE_HOME", caches.path().c_str());
    QElapsedTimer clock;
    clock.start();
    ui::MainWindow window({.device = device});
    window.show();
    const ui::AheadBuilder ahead(window.document(), window.side(),
                                 QApplication::applicationDirPath() + "/tensorloupe");
    const auto* picture = window.findChild<ui::Picture*>();
    runEventsUntil([&] { return picture->hasPreview() || picture->shown(); });
    fmt::print("The input on show: {} ms\n", clock.elapsed());
    const auto hasRun = [&] {
        const auto frame = window.side().frame();
        return frame && window.side().isCurrent(frame->id) &&
               window.side().isCurrent(window.document().lastNode());
    };
    runEventsUntil(hasRun);
    fmt::print("The whole chain: {} ms\n", clock.elapsed());

    window.document().replace({}, "Remove");
    const auto rest = [&] { runEventsUntil([&] { return window.isSettled() && !ahead.isBuilding(); }); };
    fmt::print("Building ahead: {:.0f} ms\n", millisecondsOf(rest));
    for (const std::string_view name : commonOperations()) {
        const Step step = Step::suiting(findOperation(name), window.document().descAt(0));
        const double ms = millisecondsOf([&] {
            window.document().replace({.steps = {step}}, "Add");
            runEventsUntil(hasRun);
        });
        fmt::print("Adding {}: {:.0f} ms\n", name, ms);
        runEventsUntil([&] { return window.isSettled(); });
    }
}

/// Opens the model that the command line names, on a picture of 224×224.
void timeModel(const std::string& device) {
    Driver ui(smallPicture(), device);
    std::mt19937 random(std::random_device{}());
    ui.open(ui.save(randomValues(descOf(DType::F32, "nchw", {1, 3, 224, 224}), random), "picture.npy"));
    ui.settle();
    const QAbstractItemModel& layers = *ui.window().findChild<QTableView*>("layers")->model();

    StallMeter stalls;
    QElapsedTimer clock;
    clock.start();
    ui.document().addModel(QApplication::arguments().at(3).toStdString());
    runEventsUntil([&] { return layers.rowCount() > 0 || ui.window().isSettled(); });
    if (const QString obstacle = ui.side().obstacleAt(1); !obstacle.isEmpty()) {
        fmt::print(stderr, "The model does not run: {}\n", obstacle.toStdString());
        return;
    }
    fmt::print("The table of {} layers: {} ms\n", layers.rowCount(), clock.elapsed());
    runEventsUntil([&] { return ui.side().isCurrent(1); });
    fmt::print("The first result: {} ms\n", clock.elapsed());
    runEventsUntil([&] { return ui.window().isSettled(); });
    fmt::print("Every layer's figures: {} ms\nLongest stall: {} ms\n", clock.elapsed(),
               stalls.takeLongestMs());
}

/// From another program's save of a small kernel to its picture.
void timeSaving(const std::string& device) {
    Driver ui(flat(1000, 100), device);
    const auto save = [&, first = std::random_device()() % 1000000](int turn) {
        // The driver has never seen this text.
        writeFile(ui.file("k.cl"),
                  fmt::format("__kernel void k(__global const uchar* src, __global uchar* dst) {{"
                              "dst[get_global_id(0)] = src[get_global_id(0)] * {} / 7; }}",
                              first + turn));
    };
    save(0);
    ui.open(ui.file("k.cl"));
    runEventsUntil([&] { return ui.document().lastNode() == 1 && ui.window().isSettled(); });
    PaintWatch watch(ui);
    std::vector<double> builds;
    std::vector<double> rests;
    for (int turn = 1; turn <= 11; ++turn) {
        const Digest before = ui.side().node(1)->result.key;
        const double wait = millisecondsOf([&] {
            save(turn);
            runEventsUntil([&] { return ui.side().isCurrent(1) && ui.side().node(1)->result.key != before; });
            watch.waitForCurrentPicture();
        });
        builds.push_back(ui.side().node(1)->result.compileMs);
        rests.push_back(wait - builds.back());
        ui.settle();
    }
    fmt::print("Save to picture: {:.0f} ms of building, and {:.0f} ms more\n", median(builds), median(rests));
}

/// The chains that ask most of the window's own thread, and how soon a step that would take minutes is gone.
void timeExtremes(const std::string& device) {
    Driver ui(flat(3000, 100), device);
    ui::Document& document = ui.document();
    StallMeter stalls;
    const auto report = [&](const char* action, const std::function<void()>& act) {
        stalls.takeLongestMs();
        const double ms = millisecondsOf([&] {
            act();
            runEventsUntil([&] { return ui.window().isSettled(); });
        });
        // The cards of a long chain follow its results.
        QTest::qWait(1000);
        fmt::print("{}: settled after {:.0f} ms, with a longest stall of {} ms\n", action, ms,
                   stalls.takeLongestMs());
    };
    std::vector steps(Pipeline::kMaxSteps, parseStep("lut curve=invert"));
    steps.front() = parseStep("crop size=64");
    report("256 steps", [&] { document.replace({.steps = steps}, "Add"); });
    report("Editing the first", [&] { document.setValue(1, steps[0].operation().parameter("size"), 65.0); });
    report("Removing the second", [&] { document.removeStep(2); });
    report("Removing them all", [&] { document.replace({}, "Remove"); });
    report("space_to_batch block=8192",
           [&] { document.replace({.steps = {parseStep("space_to_batch block=8192")}}, "Add"); });
    for (const char* step :
         {"pool window=65536 strides=1 pads=same_upper", "gaussian_blur sigma=600 to=f32"}) {
        document.replace({.steps = {parseStep(step)}}, "Add");
        QTest::qWait(3000);
        report(ui.window().isSettled() ? "Removing a step that has ended" : "Removing a step that is running",
               [&] { document.removeStep(1); });
    }
}

double residentMib() {
    std::int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return static_cast<double>(pages * getpagesize()) / (1 << 20);
}

void followMemory(const std::string& device) {
    constexpr int kEdits = 5000;
    std::mt19937 random(1);
    Driver ui(randomValues(descOf(DType::U8, "hwc", {600, 800, 3}), random), device);
    ui::Document& document = ui.document();
    document.replace(
        {.steps = {parseStep("lut curve=gamma"), parseStep("crop size=300,300"), parseStep("normalize")}},
        "Add");
    const auto set = [&document](int node, std::string_view key, const Value& value) {
        document.setValue(
            node, **std::ranges::find(document.stepAt(node).operation().parameters, key, &Parameter::key),
            value);
    };
    for (int edit = 1; edit <= kEdits; ++edit) {
        const int node = 1 + edit % 2;
        document.select(node);
        node == 1 ? set(1, "gamma", 0.5 + 1e-4 * edit)
                  : set(2, "size", std::vector<double>{300.0 + static_cast<double>(random() % 300), 700});
        runEventsUntil([&ui] { return ui.window().isSettled(); });
        // An application's event loop does this by itself.
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        if (edit % 1000 == 0) {
            fmt::print("After {} edits: {:.0f} MiB\n", edit, residentMib());
        }
    }
}

}  // namespace
}  // namespace tl::test

int main(int argc, char** argv) {
    const tl::test::ScratchDir settings;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path().c_str());
    qputenv("QT_QPA_PLATFORM", qEnvironmentVariable("QT_QPA_PLATFORM", "offscreen").toUtf8());
    const QApplication application(argc, argv);
    const QStringList words = QApplication::arguments();
    const std::map<QString, void (*)(const std::string&)> benchmarks{
        {"interaction", tl::test::timeInteraction}, {"extremes", tl::test::timeExtremes},
        {"saving", tl::test::timeSaving},           {"batch", tl::test::timeBatch},
        {"counting", tl::test::timeCounting},       {"edits", tl::test::followMemory},
        {"starting", tl::test::timeStarting},       {"model", tl::test::timeModel}};
    if (words.size() != (words.value(1) == "model" ? 4 : 3) || !benchmarks.contains(words[1])) {
        fmt::print(stderr,
                   "usage: bench_workflow starting|interaction|extremes|saving|batch|counting|edits DEVICE\n"
                   "       bench_workflow model DEVICE FILE.onnx\n");
        return 2;
    }
    benchmarks.at(words[1])(words[2].toStdString());
    tl::ui::finishBackgroundWork();
}
