#include "ui/timings/self_test_dialog.h"

#include <QApplication>
#include <QClipboard>
#include <QFontDatabase>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QVBoxLayout>

#include "core/devices/device_list.h"
#include "core/measure/self_test.h"
#include "ui/evaluation/evaluation.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {

SelfTestDialog::SelfTestDialog(Evaluation& side, QWidget* parent) : QDialog(parent) {
    setWindowTitle("Test This Device");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(680, 520);
    auto* progress = new QProgressBar;
    progress->setTextVisible(false);
    auto* status = new Message(Tone::Plain);
    status->setObjectName("testing");
    auto* report = new QPlainTextEdit;
    report->setObjectName("report");
    report->setReadOnly(true);
    report->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    QPushButton* copy = makeButton("Copy the Report",
                                   [report] { QApplication::clipboard()->setText(report->toPlainText()); });
    copy->setEnabled(false);

    auto* column = new QVBoxLayout(this);
    column->addWidget(status);
    column->addWidget(progress);
    column->addWidget(report, 1);
    column->addLayout(makeRow({copy, nullptr, makeButton("Close", [this] { close(); })}));

    const Mailbox mailbox(this);
    const DeviceInfo device = side.device().value();
    const SelfTestProgress tell = [=](int done, int total, std::string_view operation) {
        mailbox.post([=, name = textOf(operation)] {
            progress->setRange(0, total);
            progress->setValue(done);
            status->say(QString("Testing %1 on %2…").arg(name, textOf(device.name)));
        });
    };
    inBackground(
        mailbox, [=, stop = stop_.get_token()] { return selfTest(*openDevice(device), tell, stop); },
        [=](const std::vector<OperationTest>& results) {
            progress->hide();
            status->say(std::ranges::all_of(results, &OperationTest::passed)
                            ? "Every operation passed."
                            : "Some operations failed. Please put this report into a bug report.");
            report->setPlainText("Tensorloupe " TL_VERSION "\n" + textOf(selfTestReport(device, results)));
            copy->setEnabled(true);
        },
        [=](const QString& message) {
            progress->hide();
            status->say(capitalized(message));
        });
    // Cached results may have come from a schedule that has now failed.
    connect(this, &QDialog::finished, &side, [&side] { side.assign(side.device(), chainResults()); });
}

}  // namespace tl::ui
