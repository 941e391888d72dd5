#pragma once

#include <QTest>

#include "tests/support/environment.h"
#include "ui/window/launch.h"
#include "ui/window/main_window.h"

namespace tl::test {

/// Only a hang takes this long; a first run builds kernels.
inline constexpr int kPatienceMs = 120'000;

/// A real window, worked with mouse and key events, and a folder for its files.
/// What it cannot do throws, which fails the test.
class Driver {
public:
    /// An empty chain on `input`, saved as input.safetensors, which keeps its layout.
    explicit Driver(const Tensor& input, const std::string& device = "reference");
    enum class Settings { Fresh, Kept };
    explicit Driver(const LaunchRequest& request, Settings settings = Settings::Fresh);

    ui::MainWindow& window() { return *window_; }
    ui::Document& document() { return window_->document(); }
    ui::Evaluation& side() { return window_->side(); }
    std::filesystem::path file(const std::string& name) const { return folder_ / name; }
    std::filesystem::path save(const Tensor& tensor, const std::string& name) const;

    static void waitUntil(const std::function<bool()>& condition, const char* what);
    /// Waits until the device has nothing left to do.
    void settle();

    /// Waits for a visible widget of that name, or of any name, inside `parent` or the window.
    template <class Widget = QWidget>
    Widget& find(const QString& name = {}, QWidget* parent = nullptr) {
        Widget* found = nullptr;
        waitUntil(
            [&] {
                for (QWidget* widget : (parent ? parent : window_.get())->findChildren<QWidget*>(name)) {
                    found = found == nullptr && widget->isVisible() ? dynamic_cast<Widget*>(widget) : found;
                }
                return found != nullptr;
            },
            qPrintable("a widget named " + name));
        return *found;
    }
    /// The text of a message.
    QString words(const QString& name, QWidget* parent = nullptr);

    void press(const char* keys);
    /// Runs the menu entry whose title starts so.
    void command(const QString& title);
    static void click(QWidget& widget, std::optional<QPoint> at = {});
    static void hover(QWidget& widget, QPoint at);
    static void drag(QWidget& widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
    static void type(QWidget& edit, const QString& text);
    /// Opens a choice list and clicks the item that starts with `title`.
    static void choose(QWidget& list, const QString& title);

    /// Answers the file dialog that is open.
    void pick(const std::filesystem::path& path);
    void open(const std::filesystem::path& path);
    /// Clicks the button of a notice.
    void takeRemedy(const QString& notice);
    void addStep(const QString& search);
    void select(int node);
    /// As `--step` takes it.
    QString stepText(int node);
    /// Types into the selected step's field for a parameter.
    void enter(const QString& key, const QString& text);
    void exportTo(const std::filesystem::path& path);

    /// The middle of an element on the canvas.
    QPoint placeOf(int y, int x);
    /// The inspector's row for a channel, with the cursor on an element: its name, value and bits.
    QStringList probe(int y, int x, int channel = 0);
    QStringList tableRow(const QString& table, const QString& name);

private:
    void start(const LaunchRequest& request, Settings settings);

    ScratchDir folder_;
    std::unique_ptr<ui::MainWindow> window_;
};

/// 5 wide and 3 high, u8 RGB. The value at y, x, c is 75·y + 15·x + 5·c + shift.
Tensor smallPicture(int shift = 0);
QByteArray contentsOf(const std::filesystem::path& path);

/// A square u8 RGB picture of one value.
Tensor flat(std::int64_t side, double value);

/// Makes OpenCL devices faulty while it lives. See tests/faults/faulty_driver.cpp.
struct Fault {
    explicit Fault(const char* how);
    Fault(const Fault&) = delete;
    Fault& operator=(const Fault&) = delete;
    ~Fault();
};

/// While it lives, devices that are opened find no built program and no tuned schedule.
struct EmptyCache {
    EmptyCache();
    EmptyCache(const EmptyCache&) = delete;
    EmptyCache& operator=(const EmptyCache&) = delete;
    ~EmptyCache();

    ScratchDir folder;
    QByteArray usualFolder = qgetenv("XDG_CACHE_HOME");
};

}  // namespace tl::test
