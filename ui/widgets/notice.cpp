#include "ui/widgets/notice.h"

#include <QHBoxLayout>
#include <QPushButton>
#include <QToolButton>

namespace tl::ui {

Notice::Notice(const char* name, Tone tone)
    : message_(new Message(tone)), remedyButton_(makeButton({}, [this] {
          const std::function<void()> remedy = remedy_;
          say({});
          remedy();
          onAnswered();
      })) {
    setProperty("role", "notice");
    message_->setObjectName(name);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(12, 6, 6, 6);
    row->addWidget(message_, 1);
    row->addWidget(remedyButton_);
    row->addWidget(makeIconButton("close", "Close this message", [this] {
        say({});
        onAnswered();
    }));
    hide();
}

void Notice::say(const QString& text, const QString& remedyTitle, std::function<void()> remedy) {
    message_->say(text);
    remedy_ = std::move(remedy);
    remedyButton_->setText(remedyTitle);
    remedyButton_->setVisible(!remedyTitle.isEmpty());
    setVisible(!text.isEmpty());
}

}  // namespace tl::ui
