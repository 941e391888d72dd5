#pragma once

#include <QDialog>
#include <stop_token>

#include "core/compare/device_table.h"

class QPushButton;
class QTableWidget;

namespace tl::ui {

class ComparisonTarget;
class Document;
class Evaluation;
class Message;

/// The chain on every device: a row for each step and a column for each device. A click on a cell shows that
/// step, with its device as A and the reference as B. An edit empties the table, which would be out of date.
class DevicesDialog : public QDialog {
public:
    DevicesDialog(Document& document, Evaluation& side, ComparisonTarget& comparisonTarget,
                  std::vector<DeviceInfo> devices, QWidget* parent);
    ~DevicesDialog() override;

private:
    void start();
    void clear();
    void present(const std::vector<DeviceColumn>& columns);
    void openPair(int row, int column);
    void saveReport();

    Document* document_;
    Evaluation* side_;
    ComparisonTarget* target_;
    std::vector<DeviceInfo> devices_;
    std::vector<DeviceColumn> columns_;
    std::stop_source stop_;
    QTableWidget* table_;
    Message* status_;
    Message* errors_;
    QPushButton* report_;
};

}  // namespace tl::ui
