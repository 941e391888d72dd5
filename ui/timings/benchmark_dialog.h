#pragma once

#include <QDialog>
#include <stop_token>

#include "core/measure/benchmark.h"

class QListWidget;
class QSpinBox;

namespace tl::ui {

class Message;
class TimingBars;
struct Snapshot;

/// Times one snapshot on the chosen devices, one after another, and exports the figures.
class BenchmarkDialog : public QDialog {
public:
    /// It deletes itself when it closes, and stops the run.
    BenchmarkDialog(std::shared_ptr<const Snapshot> snapshot, std::vector<DeviceInfo> devices,
                    const DeviceInfo& chosen, QWidget* parent);
    ~BenchmarkDialog() override;

private:
    void start();
    void runNext();
    void showResults();
    void save(const QString& suffix, const std::string& contents);

    std::shared_ptr<const Snapshot> snapshot_;
    std::vector<DeviceInfo> devices_;
    std::vector<int> waiting_;
    bool isRunning_ = false;
    std::stop_source stop_;
    std::vector<Benchmark> results_;
    /// The row of the device list that each result belongs to.
    std::vector<int> measured_;

    QListWidget* list_;
    QSpinBox* repeats_;
    QPushButton* run_;
    QWidget* exports_;
    TimingBars* bars_;
    Message* status_;
    Message* error_;
};

}  // namespace tl::ui
