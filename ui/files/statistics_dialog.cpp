#include "ui/files/statistics_dialog.h"

#include <QPushButton>

#include "core/devices/device_list.h"
#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

bool hasNormalizeSelected(const Document& document) {
    const int node = document.selected();
    return node > 0 && document.stepAt(node).operation().name == "normalize" &&
           document.stepAt(node).from().empty();
}

}  // namespace

StatisticsDialog::StatisticsDialog(Document& document, DeviceInfo device, QWidget* parent)
    : FolderJobDialog(document, "Statistics of a Folder", "Measure", parent),
      document_(&document),
      device_(std::move(device)),
      replacesValues_(hasNormalizeSelected(document)),
      node_(document.selected() - (replacesValues_ ? 1 : 0)),
      table_(new FigureTable),
      use_(makeButton(replacesValues_ ? "Put into the Normalize" : "Add a Normalize",
                      [this] { useInNormalize(); })) {
    say(node_ == 0 ? "Measures the files as they are."
                   : QString("Measures each file's result of step %1.").arg(node_));
    table_->setObjectName("figures");
    use_->setObjectName("use");
    use_->setEnabled(false);
    finishForm({table_}, use_);
}

void StatisticsDialog::start(const std::stop_token& stop) {
    use_->setEnabled(false);
    table_->setRows({});
    const Mailbox mailbox(this);
    inBackground(
        mailbox,
        [this, mailbox, stop, device = device_, pipeline = document_->pipelineTo(node_),
         input = FileRef{folder()}] {
            const std::vector<FileRef> files = filesOf({input});
            mailbox.post([this, total = files.size()] { setTotal(total); });
            Engine engine(openDevice(device));
            return measureDataSet(engine, pipeline, files, stop, [&](const FileProgress& progress) {
                mailbox.post([this, name = pathText(progress.file.path.filename())] { advance(name); });
            });
        },
        [this](const DataSetStatistics& all) { present(all); },
        [this](const QString& message) { finish({}, capitalized(message)); });
}

void StatisticsDialog::present(const DataSetStatistics& all) {
    constexpr std::int64_t kMostChannels = 16;
    constexpr std::int64_t kMostFailures = 3;
    FigureTable::Rows rows{{"", "Mean", "Std", "Min", "Max"}};
    for (std::int64_t c = 0; c < std::min(kMostChannels, std::ssize(all.summary.channels)); ++c) {
        const Statistics& channel = all.summary.channels[c];
        rows.append({channelName(*all.desc, c), formatNumber(channel.mean), formatNumber(channel.deviation()),
                     formatNumber(channel.min), formatNumber(channel.max)});
    }
    table_->setRows(rows);
    normalization_ = all.desc ? std::optional(all.normalization()) : std::nullopt;
    use_->setEnabled(normalization_.has_value());

    QStringList errors;
    for (const FileFailure& failure :
         std::span(all.failures).first(std::min(kMostFailures, std::ssize(all.failures)))) {
        errors.append(textOf(failure.message));
    }
    if (!errors.isEmpty()) {
        errors.prepend("The figures leave out " + countOf(std::ssize(all.failures), "file") + ":");
    }
    finish(countOf(all.pixels, "pixel") + " in " + countOf(all.files, "file"), errors.join('\n'));
}

void StatisticsDialog::useInNormalize() {
    if (replacesValues_) {
        const Values& found = normalization_->values();
        Values values{{"mean", 0.0}, {"std", 1.0}};
        for (auto& [key, value] : values) {
            value = found.contains(key) ? found.at(key) : value;
        }
        document_->setValues(node_ + 1, "Use the folder's statistics", values, {"scale", "bias"});
    } else {
        document_->select(node_);
        document_->addStep(normalization_->operation(), normalization_->values());
    }
    accept();
}

}  // namespace tl::ui
