#include <QPushButton>
#include <QRandomGenerator>
#include <QTableWidget>

#include "core/devices/device_list.h"
#include "core/engine/files/export.h"
#include "core/io/files.h"
#include "core/pipeline/asset_store.h"
#include "tests/support/tensors.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"

namespace tl::test {
namespace {

std::string kernelThatDoes(const std::string& statement) {
    return "__kernel void process(TENSORS) {\n"
           "    const int x = get_global_id(0), y = get_global_id(1);\n"
           "    if (x >= target.size.w || y >= target.size.h) return;\n"
           "    for (int c = 0; c < 3; ++c) " +
           statement + ";\n}\n";
}

int redOnCanvas(Driver& ui) {
    QWidget& canvas = ui.find("canvas");
    return canvas.grab().toImage().pixelColor(canvas.rect().center()).red();
}

void runOn(Driver& ui, const std::string& device) {
    static const DeviceList list = DeviceList::discover();
    ui.press(qPrintable(QString("Alt+%1").arg(&list.choose(device) - list.devices.data() + 1)));
}

Tensor freshResult(Driver& ui) {
    Engine engine(openDevice(DeviceList::discover().choose("reference")));
    AssetStore assets;
    const ui::Document& document = ui.document();
    const Tensor input = loadTensor(document.input().current()->file).tensor;
    return engine.run(input, Chain::prepare(document.pipelineTo(document.selected()), input.desc(), assets))
        .output;
}

}  // namespace

void WindowTest::aKernelRunsAfterConsentAndOnEachSave() {
    Driver ui(flat(64, 100), "cpu");
    const auto saveKernel = [&ui](const std::string& statement) {
        writeFile(ui.file("k.cl"), kernelThatDoes(statement));
    };
    const auto waitForError = [&ui](const char* text) {
        Driver::waitUntil([&] { return ui.side().obstacleAt(1).contains(text); }, text);
    };
    const auto waitForRed = [&ui](int red) {
        Driver::waitUntil([&] { return redOnCanvas(ui) == red; }, "the kernel's picture");
    };
    saveKernel("OUT_AT(0, c, y, x) = 200");
    writeFile(ui.file("p.json"),
              R"({"version": 1, "steps": [{"op": "custom_kernel", "file": "k.cl", "timeout": 2}]})");
    ui.open(ui.file("p.json"));
    QVERIFY(!ui.document().stepAt(1).isEnabled());
    ui.takeRemedy("warning notice");
    ui.select(1);
    waitForRed(200);

    saveKernel("OUT_AT(0, c, y, x) = unknown");
    waitForError("line 4:");
    QVERIFY(ui.words("error", &ui.find("card 1")).contains("unknown"));
    Driver::waitUntil([&ui] { return redOnCanvas(ui) != 200; }, "the stale picture to be dimmed");

    saveKernel("*(volatile __global int*)(size_t)source.origin.n = 1");
    waitForError("crashed");
    saveKernel("for (;;) ++*(volatile __global OUT*)out");
    waitForError("did not end");
    saveKernel("OUT_AT(0, c, y, x) = IN_AT(0, c, y, x) / 2");
    waitForRed(50);
}

void WindowTest::anExplanationIsAppliedWithAClick() {
    Driver ui(tensorOf(DType::U8, "hwc", {1, 2, 3}, {10, 120, 230, 250, 50, 0}));
    ui.press("Ctrl+Alt+O");
    ui.pick(ui.save(tensorOf(DType::U8, "hwc", {1, 2, 3}, {230, 120, 10, 0, 50, 250}), "dump.npy"));
    ui.settle();
    Driver::click(ui.find("why"));
    Driver::click(ui.find("apply"));
    ui.settle();
    QCOMPARE(ui.document().lastNode(), 1);
    QCOMPARE(ui.probe(0, 0).at(1), "230");
    ui.press("Ctrl+Z");
    QCOMPARE(ui.document().lastNode(), 0);
}

void WindowTest::aDevicesFaultShowsOnItsStep() {
    for (const auto& [how, name] : {std::pair{"build demosaic", "CL_BUILD_PROGRAM_FAILURE"},
                                    {"launch demosaic", "CL_OUT_OF_RESOURCES"},
                                    {"allocate", "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
                                    {"lose", "CL_DEVICE_NOT_AVAILABLE"}}) {
        // A cached program would not be built.
        const EmptyCache cache;
        Driver ui(tensorOf(DType::U8, "hw", {8, 8}, std::vector(64, 70.0)), "cpu");
        {
            const Fault fault(how);
            // Every schedule of this operation has the same kernel, so none can stand in.
            ui.addStep("demosaic");
            QVERIFY2(ui.words("error", &ui.find("card 1")).contains(name), how);
            QVERIFY(!ui.side().frame());
        }
        runOn(ui, "reference");
        ui.settle();
        QCOMPARE(ui.probe(0, 0).at(1), "70");
    }
}

void WindowTest::aScheduleThatFailsGivesWayVisibly() {
    const EmptyCache cache;
    Driver ui(flat(8, 70), "cpu");
    const Fault fault("build rearrange_shuffled");
    ui.addStep("space_to_batch");
    QVERIFY(ui.words("warning", &ui.find("card 1")).contains("CL_BUILD_PROGRAM_FAILURE"));
    QCOMPARE(ui.probe(0, 0).at(1), "70");
}

void WindowTest::theTableOfDevicesOpensAPair() {
    Driver ui(flat(8, 70));
    ui.addStep("invert");
    ui.addStep("space_to_batch");
    const EmptyCache cache;
    const Fault fault("spoil rearrange_shuffled");
    ui.press("Ctrl+Shift+D");
    auto& table = ui.find<QTableWidget>("devices");
    QTRY_COMPARE_WITH_TIMEOUT(table.rowCount(), 2, kPatienceMs);
    const DeviceInfo cpu = DeviceList::discover().choose("cpu");
    QVERIFY2(table.item(0, cpu.index)->text().startsWith("identical"),
             qPrintable(table.item(0, cpu.index)->text()));
    QVERIFY2(table.item(1, cpu.index)->text().startsWith("different"),
             qPrintable(table.item(1, cpu.index)->text()));

    Driver::click(*table.viewport(), table.visualItemRect(table.item(0, cpu.index)).center());
    ui.settle();
    QCOMPARE(ui.side().device()->name, cpu.name);
    QCOMPARE(ui.document().selected(), 1);
    ui.find("verdict");
}

void WindowTest::randomEditsEndOnTheRightPicture() {
    const std::array additions{"invert", "gamma", "orient", "channels"};
    const std::array keys{"Ctrl+Z",  "Ctrl+Shift+Z", "Ctrl+D",        "Ctrl+T",
                          "Ctrl+Up", "Ctrl+Down",    "Ctrl+Shift+Up", "Del"};
    QRandomGenerator random(1);
    const auto anyOf = [&random](const auto& list) {
        return list[random.bounded(static_cast<int>(list.size()))];
    };
    Driver ui(smallPicture());
    const std::array files{ui.save(smallPicture(7), "a.safetensors"),
                           ui.save(smallPicture(20), "b.safetensors")};
    for (int round = 0; round < 12; ++round) {
        ui.addStep(anyOf(additions));
        // Nothing waits for the device here, so that changes overtake runs.
        for (int action = 0; action < 10; ++action) {
            const int kind = random.bounded(8);
            if (kind == 0) {
                runOn(ui, anyOf(std::array{"cpu", "reference"}));
            } else if (kind == 1) {
                ui.document().open({{anyOf(files)}});
            } else {
                ui.press(anyOf(keys));
            }
        }
        ui.settle();
        const Tensor expected = freshResult(ui);
        const QImage shown = ui.find("canvas").grab().toImage();
        const std::vector<double> values = expected.values();
        const auto width = static_cast<int>(expected.desc().size.w);
        for (int pixel = 0; pixel < static_cast<int>(values.size()) / 3; ++pixel) {
            // Off the middle, where the value is written.
            const QPoint place = (ui.placeOf(pixel / width, pixel % width) * 3 +
                                  ui.placeOf(pixel / width + 1, pixel % width + 1) * 2) /
                                 5;
            QCOMPARE(shown.pixelColor(place).red(), values[std::size_t{3} * pixel]);
        }
    }
}

}  // namespace tl::test
