#pragma once

#include <QObject>
#include <filesystem>

#include "core/devices/device_list.h"
#include "ui/window/workspace.h"

class QAction;
class QMenu;

namespace tl::ui {

class Chooser;
class ComparisonTarget;

/// Chooses B, from the toolbar or the menu, and saves records and reports.
class CompareCommands : public QObject {
public:
    CompareCommands(const Workspace& workspace, ComparisonTarget& comparisonTarget);

    Chooser* chooser() const { return chooser_; }
    void fillMenu(QMenu& menu);
    void fillSavingMenu(QMenu& menu);
    void setDevices(const DeviceList& devices);

private:
    void askForComparisonTarget();
    void showOptions();
    void refresh();
    void offerRecordsChain();
    void writeRecord(const std::filesystem::path& path);
    void writeReport(const std::filesystem::path& path);

    Workspace at_;
    ComparisonTarget* target_;
    Chooser* chooser_;
    QMenu* menu_ = nullptr;
    /// What the chooser and the menu offer.
    QList<QAction*> choices_;
    QAction* report_ = nullptr;
};

}  // namespace tl::ui
