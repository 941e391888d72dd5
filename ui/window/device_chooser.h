#pragma once

#include "core/devices/device_list.h"
#include "ui/widgets/controls.h"

class QMenu;

namespace tl::ui {

class Evaluation;

/// Chooses side A's device, from the toolbar or from a menu.
class DeviceChooser : public Chooser {
public:
    explicit DeviceChooser(Evaluation& side);

    /// Also puts an entry for each device at the top of `menu`.
    void setDevices(const DeviceList& devices, QMenu& menu);
    const DeviceList& devices() const { return devices_; }
    /// The chosen device as `--device` takes it.
    std::string commandName() const;

protected:
    void changeEvent(QEvent* event) override;

private:
    void refresh();

    Evaluation* side_;
    DeviceList devices_;
    QList<QAction*> entries_;
};

}  // namespace tl::ui
