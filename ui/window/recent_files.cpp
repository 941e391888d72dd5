#include "ui/window/recent_files.h"

#include <QMenu>
#include <QSettings>

#include "ui/widgets/text.h"

namespace tl::ui {

void addToRecent(const std::filesystem::path& path) {
    constexpr int kMostFiles = 12;
    QSettings settings;
    QStringList recent = settings.value("recent").toStringList();
    recent.prepend(pathText(std::filesystem::absolute(path).lexically_normal()));
    recent.removeDuplicates();
    settings.setValue("recent", recent.mid(0, kMostFiles));
}

void fillRecentMenu(QMenu& menu, const OnPath& onChosen) {
    menu.clear();
    const QStringList recent = QSettings().value("recent").toStringList();
    for (const QString& path : recent) {
        menu.addAction(plainMenuText(menu.fontMetrics().elidedText(path, Qt::ElideMiddle, 520)), &menu,
                       [onChosen, path] { onChosen(pathOf(path)); });
    }
    menu.addSeparator();
    menu.addAction("Clear This List", &menu, [] { QSettings().remove("recent"); })
        ->setEnabled(!recent.isEmpty());
}

}  // namespace tl::ui
