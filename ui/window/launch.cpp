#include "ui/window/launch.h"

#include <QApplication>
#include <clocale>
#include <cstdlib>

#include "ui/evaluation/ahead_builder.h"
#include "ui/window/main_window.h"

namespace tl {

// NOLINTNEXTLINE(readability-non-const-parameter): Qt takes the arguments as writable.
int launchWindow(const LaunchRequest& request, char* programName) {
    int count = 1;
    std::array<char*, 2> arguments{programName, nullptr};
    const QApplication application(count, arguments.data());
    // Qt has just adopted the user's locale, under which drivers and codecs would write decimal commas.
    std::setlocale(LC_NUMERIC, "C");
    QApplication::setOrganizationName("tensorloupe");
    QApplication::setApplicationName("tensorloupe");
    QApplication::setDesktopFileName("tensorloupe");

    auto window = std::make_unique<ui::MainWindow>(request);
    window->show();
    const std::stop_callback onStop(request.stop,
                                    [mailbox = ui::Mailbox(window.get()), shown = window.get()] {
                                        mailbox.post([shown] {
                                            constexpr int kInterrupted = 130;
                                            shown->keepUnsavedChain();
                                            std::_Exit(kInterrupted);
                                        });
                                    });
    auto ahead = std::make_unique<ui::AheadBuilder>(window->document(), window->side(),
                                                    QApplication::applicationFilePath());
    const int exitCode = QApplication::exec();
    ahead.reset();
    window.reset();
    if (!ui::finishBackgroundWork()) {
        // What still runs is a kernel, a build or a load, which cannot be cancelled and which nobody wants.
        std::_Exit(exitCode);
    }
    return exitCode;
}

}  // namespace tl
