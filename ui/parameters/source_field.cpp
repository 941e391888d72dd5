#include "ui/parameters/source_field.h"

#include <QBoxLayout>
#include <QDesktopServices>
#include <QPushButton>
#include <QUrl>

#include "core/io/files.h"
#include "kernels/kernel_files.h"
#include "ui/document/background.h"
#include "ui/files/file_dialogs.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {

SourceField::SourceField(const Binding& bound)
    : Field(bound),
      file_(makeButton({},
                       [this] {
                           askForFile(
                               this, "Kernel", "OpenCL C (*.cl)",
                               [this](const std::filesystem::path& path) { binding().set(Asset{path}); });
                       })),
      edit_(makeButton({}, [this] {
          if (path_.isEmpty()) {
              askForNewFile(this, "New Kernel", "kernel.cl",
                            [this](const std::filesystem::path& path) { startFrom(path); });
          } else {
              QDesktopServices::openUrl(QUrl::fromLocalFile(path_));
          }
      })) {
    file_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    edit_->setObjectName("edit");
    auto* row = static_cast<QBoxLayout*>(makeRow({file_, edit_}, 4));
    row->setStretch(0, 1);
    setLayout(row);
}

void SourceField::present(const FieldState& state) {
    const auto* file = state.as<Asset>();
    path_ = file ? textOf(file->path) : QString();
    file_->setText(path_.isEmpty() ? "Choose…"
                                   : plainMenuText(fontMetrics().elidedText(path_.section('/', -1),
                                                                            Qt::ElideMiddle, 100)));
    file_->setToolTip(plainTip(path_.isEmpty() ? "Choose a .cl file" : path_));
    edit_->setText(path_.isEmpty() ? "New…" : "Edit");
    edit_->setToolTip(path_.isEmpty() ? "Save the template as a file of your own"
                                      : "Open it in your editor; each save runs it again");
}

void SourceField::startFrom(const std::filesystem::path& path) {
    inBackground(
        Mailbox(this),
        [path, promise = promiseToSave()] {
            writeFile(path, kernelFile("user/user_template.cl"));
            return Asset{path};
        },
        [this](const Asset& file) { binding().set(file); }, binding().report);
}

}  // namespace tl::ui
