#include "ui/files/layout_dialog.h"

#include <QFormLayout>
#include <QPushButton>
#include <QToolButton>

#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/files/preview.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

constexpr QSize kThumbnailSize{260, 200};

QString captionOf(const TensorDesc& reading) {
    const QString images = reading.layout.has(Axis::N) ? countOf(reading.size.n, "image") + ", " : QString();
    return QString("%1\n%2%3 of %4×%5")
        .arg(textOf(reading.layout.name()), images, countOf(reading.size.c, "channel"))
        .arg(reading.size.h)
        .arg(reading.size.w);
}

QToolButton* makeChoice(const Tensor& reading) {
    auto* button = new QToolButton;
    button->setObjectName(textOf(reading.desc().layout.name()));
    button->setProperty("role", "picture");
    button->setText(captionOf(reading.desc()));
    button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
    button->setIconSize(kThumbnailSize);
    button->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    inBackground(
        Mailbox(button),
        [reading, size = kThumbnailSize * button->devicePixelRatio()] {
            return previewImage(reading, summarize(reading, reading.desc().whole()).total(), size);
        },
        [button](const QImage& image) { button->setIcon(QPixmap::fromImage(image)); },
        [button](const QString& message) { button->setToolTip(plainTip(message)); });
    return button;
}

}  // namespace

LayoutDialog::LayoutDialog(Document& document, QWidget* parent) : QDialog(parent) {
    const Input& input = *document.input().current();
    const Tensor& tensor = input.source.tensor;
    QFormLayout* form = makeDialogForm(*this, "Which Layout?");
    auto* question = new Message(Tone::Plain);
    question->say(QString("%1 has the shape %2, which can be read in two ways. Which is meant?")
                      .arg(pathText(input.file.path.filename()), textOf(formatShape(tensor.desc().shape()))));
    form->addRow(question);

    QLayout* choices = makeRow({}, 12);
    for (const TensorDesc& reading : tensor.desc().readings()) {
        QToolButton* button = makeChoice(tensor.reinterpreted(reading));
        connect(button, &QToolButton::clicked, this,
                [this, &document, options = input.options, reading]() mutable {
                    options.layout = reading.layout;
                    document.setInputOptions(options);
                    accept();
                });
        choices->addWidget(button);
    }
    form->addRow(choices);
    form->addRow(makeRow({makeLabel("The input's card has every other layout.", Tone::Muted), nullptr,
                          makeButton("Decide Later", [this] { reject(); })}));
    connect(&document.input(), &InputFile::changed, this, &QDialog::reject);
}

}  // namespace tl::ui
