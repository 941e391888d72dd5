#include "ui/window/device_chooser.h"

#include <QActionGroup>
#include <QEvent>
#include <QMenu>

#include "ui/evaluation/evaluation.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

QString describe(const DeviceInfo& device) {
    QStringList lines{textOf(device.name), textOf(device.platform), textOf(device.driver)};
    if (device.isOpenCl()) {
        lines.append(QString("%1, %2, %3")
                         .arg(textOf(nameOf(device.type)), countOf(device.computeUnits, "compute unit"),
                              formatBytes(device.memoryBytes)));
    }
    lines.removeAll(QString());
    return plainTip(lines.join('\n'));
}

}  // namespace

DeviceChooser::DeviceChooser(Evaluation& side) : side_(&side) {
    setObjectName("device");
    setAccessibleName("Device");
    setPlaceholderText("Looking for devices…");
    setFixedWidth(240);
    connect(this, &QComboBox::activated, this,
            [this](int item) { side_->setDevice(devices_.devices.at(item)); });
    connect(&side, &Evaluation::deviceChanged, this, &DeviceChooser::refresh);
}

void DeviceChooser::setDevices(const DeviceList& devices, QMenu& menu) {
    devices_ = devices;
    setPlaceholderText("Choose a device");
    auto* group = new QActionGroup(this);
    for (const DeviceInfo& device : devices.devices) {
        const QString name = textOf(device.name);
        const bool hasTwin = std::ranges::count(devices.devices, device.name, &DeviceInfo::name) > 1;
        const QString title = hasTwin ? QString("%1: ").arg(device.index) + name : name;
        addItem(device.obstacle.empty() ? title : title + " (cannot be used)");
        setItemData(count() - 1, describe(device), Qt::ToolTipRole);

        QAction* entry = entries_.emplace_back(group->addAction(plainMenuText(title)));
        entry->setCheckable(true);
        if (count() <= 9) {
            entry->setShortcut(QString("Alt+%1").arg(count()));
        }
        connect(entry, &QAction::triggered, this, [this, device] { side_->setDevice(device); });
    }
    menu.insertActions(menu.actions().value(0), entries_);
}

std::string DeviceChooser::commandName() const {
    const DeviceInfo& device = side_->device().value();
    const bool isFirstOfType = devices_.choose(nameOf(device.type)).index == device.index;
    return isFirstOfType && device.type != DeviceType::Accelerator ? std::string(nameOf(device.type))
                                                                   : std::to_string(device.index);
}

void DeviceChooser::refresh() {
    for (int item = 0; item < entries_.size(); ++item) {
        const bool isChosen = devices_.devices[item] == side_->device();
        setItemIcon(item, dotIcon(isChosen ? colors().sides.front() : colors().faint));
        if (isChosen) {
            setCurrentIndex(item);
            setToolTip(describe(devices_.devices[item]));
            entries_[item]->setChecked(true);
        }
    }
}

void DeviceChooser::changeEvent(QEvent* event) {
    Chooser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        refresh();
    }
}

}  // namespace tl::ui
