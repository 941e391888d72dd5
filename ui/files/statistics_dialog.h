#pragma once

#include "core/measure/data_set_statistics.h"
#include "ui/files/folder_job_dialog.h"

namespace tl::ui {

class FigureTable;

/// Measures a folder's channels at the selected step, and puts the figures into a `normalize`. Where the
/// selected step is one, its input is measured, and it gets the figures.
class StatisticsDialog : public FolderJobDialog {
public:
    StatisticsDialog(Document& document, DeviceInfo device, QWidget* parent);

private:
    void start(const std::stop_token& stop) override;
    void present(const DataSetStatistics& all);
    void useInNormalize();

    Document* document_;
    DeviceInfo device_;
    bool replacesValues_;
    /// The node that is measured.
    int node_;
    std::optional<Step> normalization_;
    FigureTable* table_;
    QPushButton* use_;
};

}  // namespace tl::ui
