#include <QAction>
#include <QDir>
#include <QMessageBox>
#include <QPushButton>
#include <QSettings>

#include "core/io/files.h"
#include "core/pipeline/files/pipeline_file.h"
#include "core/pipeline/step_text.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"

namespace tl::test {
namespace {

void closeAndAnswer(Driver& ui, QMessageBox::StandardButton answer) {
    ui.press("Ctrl+Q");
    Driver::click(*ui.find<QMessageBox>().button(answer));
}

bool isShowing(Driver& ui, const QString& notice) {
    return ui.window().findChild<QWidget*>(notice)->isVisible();
}

QFileInfoList keptChains() {
    return QDir(QFileInfo(QSettings().fileName()).dir().filePath("unsaved")).entryInfoList({"*.ini"});
}

/// What a kill leaves: the file, with no living owner.
void leaveAsAKillWould() {
    Driver::waitUntil([] { return keptChains().size() == 1; }, "the chain to be kept");
    const QFileInfo kept = keptChains().front();
    QVERIFY(QFile::copy(kept.filePath(), kept.dir().filePath("killed.ini")));
}

}  // namespace

void WindowTest::closingAsksAboutUnsavedChanges() {
    Driver ui(smallPicture());
    ui.addStep("invert");
    QVERIFY(ui.window().isWindowModified());
    closeAndAnswer(ui, QMessageBox::Cancel);
    ui.settle();
    QVERIFY(ui.window().isVisible());

    // A save that fails leaves the window open.
    closeAndAnswer(ui, QMessageBox::Save);
    ui.pick(ui.file("input.safetensors") / "under a file.json");
    QVERIFY(ui.words("error notice").contains("under a file.json"));
    QVERIFY(ui.window().isVisible());

    closeAndAnswer(ui, QMessageBox::Save);
    ui.pick(ui.file("kept.json"));
    Driver::waitUntil([&ui] { return !ui.window().isVisible(); }, "the window to close");
    QVERIFY(loadPipeline(ui.file("kept.json")).pipeline.steps == ui.document().steps());

    Driver other(smallPicture());
    other.addStep("invert");
    other.press("Ctrl+Z");
    QVERIFY(!other.window().isWindowModified());
    other.press("Ctrl+Shift+Z");
    closeAndAnswer(other, QMessageBox::Discard);
    Driver::waitUntil([&other] { return !other.window().isVisible(); }, "the window to close");
}

void WindowTest::anotherChainReplacesNoWorkAndNoFile() {
    Driver ui(smallPicture());
    const char* other = R"({"version": 1, "steps": [{"op": "median"}, {"op": "edges"}]})";
    writeFile(ui.file("other.json"), other);
    ui.addStep("invert");
    for (const auto answer : {QMessageBox::Cancel, QMessageBox::Discard}) {
        QCOMPARE(ui.document().lastNode(), 1);
        ui.open(ui.file("other.json"));
        Driver::click(*ui.find<QMessageBox>().button(answer));
        ui.settle();
    }
    QCOMPARE(ui.document().lastNode(), 2);

    ui.press("Ctrl+Z");
    ui.press("Ctrl+S");
    ui.pick(ui.file("mine.json"));
    Driver::waitUntil([&ui] { return !ui.window().isWindowModified(); }, "the chain to be saved");
    QVERIFY(loadPipeline(ui.file("mine.json")).pipeline.steps == ui.document().steps());
    QCOMPARE(contentsOf(ui.file("other.json")), other);
}

void WindowTest::aRawFilesOptionsAreRestoredForItAlone() {
    const ScratchDir folder;
    writeFile(folder / "dump.raw", "abcdef");
    Driver living({.files = {{folder / "dump.raw"}},
                   .input = {.raw = RawOptions::parse("shape=2,3")},
                   .device = "reference"});
    living.addStep("invert");
    leaveAsAKillWould();

    Driver next({.device = "reference"});
    next.takeRemedy("recovery notice");
    next.settle();
    QCOMPARE(next.probe(0, 0).at(1), QString::number(255 - 'a'));
    next.open(next.save(smallPicture(9), "next.safetensors"));
    QCOMPARE(next.probe(0, 0).at(1), "246");
}

void WindowTest::aKilledWindowsChainIsOffered() {
    const LaunchRequest plain{.device = "reference"};
    Driver living(smallPicture(9));
    living.addStep("invert");
    Driver::waitUntil([] { return keptChains().size() == 1; }, "the chain to be kept");
    {
        Driver beside(plain);
        QVERIFY(!isShowing(beside, "recovery notice"));
    }
    leaveAsAKillWould();
    {
        Driver ignoring(plain);
        QVERIFY(ignoring.words("recovery notice").contains("input.safetensors"));
    }
    {
        Driver next(plain);
        next.takeRemedy("recovery notice");
        next.settle();
        QVERIFY(next.document().steps() == living.document().steps());
        QCOMPARE(next.probe(0, 0).at(1), "246");
        QVERIFY(next.window().isWindowModified());
    }
    Driver last(plain);
    QVERIFY(!isShowing(last, "recovery notice"));
    living.press("Ctrl+Z");
    Driver::waitUntil([] { return keptChains().isEmpty(); }, "the kept chain to go");
}

void WindowTest::movedFilesAreRelinked() {
    Driver ui(flat(4, 10));
    writeFile(ui.file("p.json"), R"({"version": 1, "steps": [{"op": "filter", "kernel": "old/two.csv"},
                                     {"op": "filter", "kernel": "old/more/three.csv"}]})");
    writeFile(ui.file("new/two.csv"), "2");
    writeFile(ui.file("new/more/three.csv"), "3");
    ui.open(ui.file("p.json"));
    QCOMPARE(ui.document().lastNode(), 2);
    QVERIFY(ui.words("relink notice").contains("old/two.csv"));
    ui.takeRemedy("relink notice");
    ui.pick(ui.file("new/two.csv"));
    ui.settle();
    QCOMPARE(ui.probe(1, 1).at(1), "60");
    QVERIFY(!isShowing(ui, "relink notice"));
    ui.press("Ctrl+Z");
    QVERIFY(ui.words("relink notice").contains("1 other file"));
}

void WindowTest::theSettingsOfVersion1AreKept() {
    // That window had the light theme, no timings, and a blur and a half turn.
    QSettings().sync();
    writeFile(QSettings().fileName().toStdString(), contentsOf(storedFile("settings_v1.conf")).toStdString());
    QSettings().sync();
    Driver ui({.device = "reference"}, Driver::Settings::Kept);
    const auto action = [&](const QString& text) {
        const QList<QAction*> all = ui.window().findChildren<QAction*>();
        return *std::ranges::find(all, text, &QAction::text);
    };
    QVERIFY(action("&Light Theme")->isChecked());
    QVERIFY(ui.window().findChild<QWidget*>("Timings")->isHidden());
    action("Restore the Last &Chain")->trigger();
    const std::vector stored{parseStep("gaussian_blur sigma=3"), parseStep("orient rotate=180")};
    QTRY_VERIFY_WITH_TIMEOUT(ui.document().steps() == stored, kPatienceMs);
}

void WindowTest::damagedSettingsAreRebuilt() {
    const QString path = QSettings().fileName();
    QSettings().sync();
    writeFile(path.toStdString(),
              "[General]\ngeometry=@ByteArray(\\x1\\xd9)\narrangement=7\n\xff\xfe[[\n=\x01");
    Driver ui({.device = "reference"}, Driver::Settings::Kept);
    QVERIFY(ui.side().frame());
    QVERIFY(ui.window().close());
    QSettings().sync();
    // A copy is read from the disk, not from Qt's memory.
    QVERIFY(QFile::copy(path, QString::fromStdString(ui.file("copy.ini"))));
    const QSettings stored(QString::fromStdString(ui.file("copy.ini")), QSettings::IniFormat);
    QCOMPARE(stored.value("arrangement").toByteArray(), ui.window().saveState());
    QCOMPARE(stored.status(), QSettings::NoError);
}

}  // namespace tl::test
