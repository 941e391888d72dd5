#include "tests/ui/driver.h"

#include <QAbstractItemView>
#include <QAction>
#include <QFileDialog>
#include <QPushButton>
#include <QSettings>

#include "core/io/save.h"
#include "core/pipeline/step_text.h"
#include "tests/support/tensors.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/text.h"

namespace tl::test {
namespace {

QWindow* windowOf(QWidget& widget) {
    return widget.window()->windowHandle();
}

QPoint inWindow(QWidget& widget, QPoint at) {
    return widget.mapTo(widget.window(), at);
}

}  // namespace

Driver::Driver(const Tensor& input, const std::string& device) {
    start({.files = {{save(input, "input.safetensors")}}, .device = device}, Settings::Fresh);
}

Driver::Driver(const LaunchRequest& request, Settings settings) {
    start(request, settings);
}

void Driver::start(const LaunchRequest& request, Settings settings) {
    if (settings == Settings::Fresh) {
        QSettings().clear();
    }
    window_ = std::make_unique<ui::MainWindow>(request);
    window_->resize(1400, 1200);
    window_->show();
    settle();
}

std::filesystem::path Driver::save(const Tensor& tensor, const std::string& name) const {
    saveTensor(tensor, file(name), {.replaceExisting = true});
    return file(name);
}

void Driver::waitUntil(const std::function<bool()>& condition, const char* what) {
    if (!QTest::qWaitFor(condition, kPatienceMs)) {
        throw std::runtime_error(std::string("gave up waiting for ") + what);
    }
}

void Driver::settle() {
    waitUntil([this] { return window_->isSettled(); }, "the device");
    // Layouts follow their widgets by an event or two.
    for (int round = 0; round < 4; ++round) {
        QCoreApplication::processEvents();
    }
    waitUntil([this] { return window_->isSettled(); }, "the device");
}

QString Driver::words(const QString& name, QWidget* parent) {
    return find<ui::Message>(name, parent).words();
}

void Driver::command(const QString& title) {
    for (QAction* action : window_->findChildren<QAction*>()) {
        if (action->text().remove('&').startsWith(title)) {
            action->trigger();
            return;
        }
    }
    throw std::runtime_error("no command " + title.toStdString());
}

void Driver::press(const char* keys) {
    window_->activateWindow();
    waitUntil([this] { return QApplication::activeWindow() == window_.get(); }, "the focus");
    QTest::keySequence(window_->windowHandle(), QKeySequence(keys));
}

void Driver::click(QWidget& widget, std::optional<QPoint> at) {
    QTest::mouseClick(windowOf(widget), Qt::LeftButton, {},
                      inWindow(widget, at.value_or(widget.rect().center())));
}

void Driver::hover(QWidget& widget, QPoint at) {
    QTest::mouseMove(windowOf(widget), inWindow(widget, at));
}

void Driver::drag(QWidget& widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) {
    constexpr int kMoves = 8;
    QWindow* window = windowOf(widget);
    from = inWindow(widget, from);
    to = inWindow(widget, to);
    QTest::mousePress(window, Qt::LeftButton, modifiers, from);
    for (int move = 1; move <= kMoves; ++move) {
        QTest::mouseMove(window, from + (to - from) * move / kMoves);
    }
    QTest::mouseRelease(window, Qt::LeftButton, modifiers, to);
}

void Driver::type(QWidget& edit, const QString& text) {
    edit.setFocus();
    QTest::keyClick(&edit, Qt::Key_A, Qt::ControlModifier);
    for (const QChar character : text) {
        QTest::sendKeyEvent(QTest::Click, &edit, Qt::Key_unknown, QString(character), {});
    }
}

void Driver::choose(QWidget& list, const QString& title) {
    auto* box = list.inherits("QComboBox") ? static_cast<QComboBox*>(&list) : list.findChild<QComboBox*>();
    const int item = box->findText(title, Qt::MatchStartsWith);
    if (item < 0) {
        throw std::runtime_error("no choice starts with " + title.toStdString());
    }
    box->showPopup();
    QTest::keyClick(box->view(), Qt::Key_Home);
    for (int row = 0; row < item && box->view()->currentIndex().row() != item; ++row) {
        QTest::keyClick(box->view(), Qt::Key_Down);
    }
    QTest::keyClick(box->view(), Qt::Key_Return);
}

void Driver::pick(const std::filesystem::path& path) {
    QWidget& name = find("fileNameEdit", &find<QFileDialog>());
    static_cast<QLineEdit&>(name).setText(ui::pathText(path));
    QTest::keyClick(&name, Qt::Key_Return);
}

void Driver::open(const std::filesystem::path& path) {
    press("Ctrl+O");
    pick(path);
    settle();
}

void Driver::takeRemedy(const QString& notice) {
    click(find<QPushButton>({}, find(notice).parentWidget()));
}

void Driver::addStep(const QString& search) {
    click(find("add step"));
    auto& query = find<QLineEdit>({}, &find("step picker"));
    type(query, search);
    QTest::keyClick(&query, Qt::Key_Return);
    settle();
}

void Driver::select(int node) {
    click(find(QString("card %1").arg(node)), QPoint(120, 20));
    settle();
}

QString Driver::stepText(int node) {
    return QString::fromStdString(formatStep(document().stepAt(node)));
}

void Driver::enter(const QString& key, const QString& text) {
    auto& edit = find<QLineEdit>({}, &find(key, &find("editor")));
    type(edit, text);
    QTest::keyClick(&edit, Qt::Key_Return);
    settle();
}

void Driver::exportTo(const std::filesystem::path& path) {
    press("Ctrl+E");
    const QPointer<QDialog> dialog = &find<QDialog>();
    type(find("path", dialog), ui::pathText(path));
    QTest::keyClick(&find("path", dialog), Qt::Key_Return);
    waitUntil(
        [&] {
            return dialog.isNull() || !dialog->isVisible() ||
                   dialog->findChild<QWidget*>("error")->isVisible();
        },
        "the export");
}

QPoint Driver::placeOf(int y, int x) {
    const Viewport& viewport = side().frame()->view.viewport;
    return (QPointF(x + 0.5 - viewport.left, y + 0.5 - viewport.top) * viewport.zoom).toPoint();
}

QStringList Driver::probe(int y, int x, int channel) {
    hover(find("canvas"), placeOf(y, x));
    settle();
    return find<ui::FigureTable>("pixel").rows().at(channel + 1);
}

QStringList Driver::tableRow(const QString& table, const QString& name) {
    for (const QStringList& row : find<ui::FigureTable>(table).rows()) {
        if (row.front() == name) {
            return row.mid(1);
        }
    }
    return {};
}

Tensor smallPicture(int shift) {
    std::vector<double> values(45);
    std::ranges::generate(values, [next = shift]() mutable { return std::exchange(next, next + 5); });
    return tensorOf(DType::U8, "hwc", {3, 5, 3}, values);
}

QByteArray contentsOf(const std::filesystem::path& path) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly)) {
        throw std::runtime_error("cannot read " + path.string());
    }
    return file.readAll();
}

Tensor flat(std::int64_t side, double value) {
    return tensorOf(DType::U8, "hwc", {side, side, 3}, std::vector(side * side * 3, value));
}

Fault::Fault(const char* how) {
    qputenv("TL_FAULT", how);
}

Fault::~Fault() {
    qunsetenv("TL_FAULT");
}

EmptyCache::EmptyCache() {
    qputenv("XDG_CACHE_HOME", folder.path().c_str());
}

EmptyCache::~EmptyCache() {
    qputenv("XDG_CACHE_HOME", usualFolder);
}

}  // namespace tl::test
