#include "ui/widgets/file_drop.h"

#include <QDropEvent>
#include <QMimeData>
#include <QWidget>

#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

class FileDropFilter : public QObject {
public:
    FileDropFilter(QWidget& widget, std::function<bool()> isWanted,
                   std::function<void(const std::filesystem::path&)> onDrop)
        : QObject(&widget), isWanted_(std::move(isWanted)), onDrop_(std::move(onDrop)) {}

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() != QEvent::DragEnter && event->type() != QEvent::DragMove &&
            event->type() != QEvent::Drop) {
            return false;
        }
        auto* drop = static_cast<QDropEvent*>(event);
        const QList<QUrl> urls = drop->mimeData()->urls();
        const QString file = urls.size() == 1 ? urls.front().toLocalFile() : QString();
        if (file.isEmpty() || file.endsWith(".json", Qt::CaseInsensitive) || !isWanted_()) {
            return false;
        }
        // A move would make the source delete the file.
        drop->setDropAction(Qt::CopyAction);
        drop->accept();
        if (event->type() == QEvent::Drop) {
            onDrop_(pathOf(file));
        }
        return true;
    }

private:
    std::function<bool()> isWanted_;
    std::function<void(const std::filesystem::path&)> onDrop_;
};

}  // namespace

void acceptFileDrops(QWidget& widget, const std::function<bool()>& isWanted,
                     const std::function<void(const std::filesystem::path&)>& onDrop) {
    widget.setAcceptDrops(true);
    widget.installEventFilter(new FileDropFilter(widget, isWanted, onDrop));
}

}  // namespace tl::ui
