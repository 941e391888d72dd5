#include "ui/files/raw_dialog.h"

#include <QCheckBox>
#include <QFormLayout>
#include <QListWidget>
#include <QPushButton>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/devices/reference/reference_device.h"
#include "core/engine/engine.h"
#include "core/io/load.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/step_text.h"
#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/files/preview.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

constexpr QSize kPreviewSize{380, 330};
constexpr const char* kVideoToRgb = "color conversion=ycbcr_to_rgb range=limited";

struct Preview {
    QImage image;
    QString caption;
};

Preview previewOf(const std::filesystem::path& path, const InputOptions& options, QSize size) {
    const LoadedTensor loaded = loadTensor({path}, options);
    const TensorDesc& desc = loaded.tensor.desc();
    const Statistics all = summarize(loaded.tensor, desc.whole()).total();
    QStringList lines{textOf(desc.text())};
    if (all.count > 0) {
        lines.last() += QString(", from %1 to %2").arg(formatNumber(all.min, 4), formatNumber(all.max, 4));
    }
    if (all.nans + all.infinities > 0) {
        lines.last() += QString(", %1 not finite").arg(formatCount(all.nans + all.infinities));
    }
    lines += linesOf(loaded.notes);
    if (!options.raw->isYCbCr()) {
        return {previewImage(loaded.tensor, all, size), lines.join('\n')};
    }
    // Only in colour does it show whether the two chroma planes are in the right order.
    AssetStore assets;
    Engine engine(std::make_unique<ReferenceDevice>(DeviceInfo()));
    const int step = static_cast<int>(1 + desc.size.w / size.width() / 2);
    const Pipeline pipeline{.steps = {parseStep(fmt::format("slice axis=h step={}", step)),
                                      parseStep(fmt::format("slice axis=w step={}", step)),
                                      parseStep(kVideoToRgb)}};
    const Tensor rgb = engine.run(loaded.tensor, Chain::prepare(pipeline, desc, assets)).output;
    return {previewImage(rgb, summarize(rgb, rgb.desc().whole()).total(), size),
            lines.first() + ", as Y, Cb and Cr"};
}

int itemOf(const RawOptions& raw) {
    return raw.format == PixelFormat::Plain
               ? static_cast<int>(raw.dtype)
               : static_cast<int>(kAllDTypes.size()) - 1 + static_cast<int>(raw.format);
}

QString shapeText(const Shape& shape) {
    return textOf(formatShape(shape)).replace("×", ", ");
}

}  // namespace

RawDialog::RawDialog(Document& document, std::filesystem::path path, QWidget* parent)
    : QDialog(parent),
      document_(&document),
      path_(std::move(path)),
      heading_(new Message(Tone::Heading)),
      suggestionList_(new QListWidget),
      type_(new Chooser),
      shape_(new QLineEdit),
      layout_(new QLineEdit),
      offset_(new QLineEdit),
      rowStride_(new QLineEdit),
      byteOrder_(new Chooser),
      frame_(new QLineEdit),
      convert_(new QCheckBox("Add a step that makes RGB")),
      picture_(makeLabel()),
      caption_(new Message(Tone::Muted)),
      error_(new Message(Tone::Error)),
      open_(new QPushButton("Open")) {
    setWindowTitle("Open a Raw File");
    setAttribute(Qt::WA_DeleteOnClose);
    heading_->say(pathText(path_.filename()));
    picture_->setObjectName("preview");
    picture_->setProperty("role", "well");
    picture_->setFixedSize(kPreviewSize);
    picture_->setAlignment(Qt::AlignCenter);
    error_->setObjectName("error");
    open_->setObjectName("open");
    open_->setDefault(true);
    open_->setEnabled(false);
    connect(open_, &QPushButton::clicked, this, &RawDialog::accept);

    auto* right = new QVBoxLayout;
    for (QWidget* part : std::initializer_list<QWidget*>{picture_, caption_, error_}) {
        part->setMaximumWidth(kPreviewSize.width());
        right->addWidget(part);
    }
    right->addStretch(1);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(16, 16, 16, 16);
    grid->setHorizontalSpacing(16);
    grid->setVerticalSpacing(10);
    grid->addWidget(heading_, 0, 0, 1, 2);
    grid->addLayout(makeFields(), 1, 0);
    grid->addLayout(right, 1, 1);
    grid->addLayout(makeRow({nullptr, makeButton("Cancel", [this] { reject(); }), open_}), 2, 0, 1, 2);
    resize(800, 560);

    if (const Input* input = document.input().current().get();
        input != nullptr && input->file.path == path_ && input->options.raw) {
        layout_->setText(input->options.layout ? textOf(input->options.layout->name()) : QString());
        fill(*input->options.raw);
    }
    suggest();
}

QLayout* RawDialog::makeFields() {
    suggestionList_->setObjectName("suggestions");
    suggestionList_->setToolTip("Types and shapes that fill the file exactly");
    connect(suggestionList_, &QListWidget::currentRowChanged, this, [this](int row) {
        layout_->clear();
        fill(suggestions_.at(row));
    });
    for (const DType type : kAllDTypes) {
        type_->addItem(textOf(nameOf(type)));
    }
    for (const std::string_view format : std::span(kPixelFormatNames).subspan(1)) {
        type_->addItem(textOf(format));
    }
    type_->setObjectName("type");
    frame_->setObjectName("frame");
    frame_->setPlaceholderText("from 0, if it holds several");
    convert_->setChecked(true);
    convert_->hide();
    byteOrder_->addItems({"Little-endian", "Big-endian"});
    shape_->setObjectName("shape");
    shape_->setPlaceholderText("such as 1, 3, 224, 224");
    layout_->setPlaceholderText("guessed, or such as nchw");
    offset_->setPlaceholderText("bytes to skip");
    rowStride_->setPlaceholderText("bytes, if rows are padded");

    auto* form = new QFormLayout;
    form->setVerticalSpacing(6);
    const std::initializer_list<std::pair<const char*, QWidget*>> rows{{"Fits its size", suggestionList_},
                                                                       {"Format", type_},
                                                                       {"Shape", shape_},
                                                                       {"Layout", layout_},
                                                                       {"Offset", offset_},
                                                                       {"Row stride", rowStride_},
                                                                       {"Frame", frame_},
                                                                       {"Byte order", byteOrder_},
                                                                       {"", convert_}};
    for (const auto& [label, field] : rows) {
        form->addRow(makeLabel(label, Tone::Muted), field);
    }
    for (QLineEdit* edit : {shape_, layout_, offset_, rowStride_, frame_}) {
        connect(edit, &QLineEdit::textEdited, this, &RawDialog::preview);
    }
    for (Chooser* chooser : {type_, byteOrder_}) {
        connect(chooser, &QComboBox::activated, this, &RawDialog::preview);
    }
    return form;
}

void RawDialog::suggest() {
    inBackground(
        Mailbox(this),
        [path = path_] {
            const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(path));
            return std::pair(bytes, suggestRawOptions(bytes));
        },
        [this](const std::pair<std::int64_t, std::vector<RawOptions>>& found) {
            heading_->say(heading_->words() + ", " + countOf(found.first, "byte"));
            suggestions_ = found.second;
            for (const RawOptions& raw : suggestions_) {
                suggestionList_->addItem(textOf(formatShape(raw.shape)) + "  " +
                                         type_->itemText(itemOf(raw)));
            }
            if (shape_->text().isEmpty() && !suggestions_.empty()) {
                suggestionList_->setCurrentRow(0);
            }
        },
        [this](const QString& message) { showRefusal(message); });
}

void RawDialog::fill(const RawOptions& raw) {
    type_->setCurrentIndex(itemOf(raw));
    frame_->setText(raw.frame ? QString::number(*raw.frame) : QString());
    shape_->setText(shapeText(raw.shape));
    offset_->setText(raw.offset > 0 ? QString::number(raw.offset) : QString());
    rowStride_->setText(raw.rowStride ? QString::number(*raw.rowStride) : QString());
    byteOrder_->setCurrentIndex(raw.byteOrder == std::endian::big ? 1 : 0);
    preview();
}

InputOptions RawDialog::options() const {
    QString shape = shape_->text();
    for (const char* separator : {",", "x", "×"}) {
        shape.replace(separator, " ");
    }
    QString text = (isPlain() ? "dtype=" : "format=") + type_->currentText();
    for (const auto& [key, value] :
         {std::pair("shape", shape), std::pair("offset", offset_->text()),
          std::pair("row_stride", rowStride_->text()), std::pair("frame", frame_->text())}) {
        if (!value.trimmed().isEmpty()) {
            text += QString(" %1=%2").arg(key, value.simplified().replace(' ', ','));
        }
    }
    InputOptions chosen{.raw = RawOptions::parse(text.toStdString() +
                                                 (byteOrder_->currentIndex() == 1 ? " byte_order=big" : ""))};
    if (const QString layout = layout_->text().trimmed(); !layout.isEmpty()) {
        chosen.layout = Layout::parse(layout.toLower().toStdString());
    }
    return chosen;
}

bool RawDialog::isPlain() const {
    return type_->currentIndex() < std::ssize(kAllDTypes);
}

void RawDialog::preview() {
    convert_->setVisible(type_->currentIndex() >= itemOf({.format = PixelFormat::Nv12}));
    shape_->setPlaceholderText(isPlain() ? "such as 1, 3, 224, 224" : "height, width");
    isOutdated_ = isPreviewing_;
    if (isPreviewing_) {
        return;
    }
    try {
        inBackground(
            Mailbox(this),
            [path = path_, chosen = options(), size = kPreviewSize * devicePixelRatio()] {
                return previewOf(path, chosen, size);
            },
            [this](const Preview& made) { showPreview(made.image, made.caption); },
            [this](const QString& message) { showRefusal(message); });
        isPreviewing_ = true;
    } catch (const UserError& error) {
        showRefusal(error.what());
    }
}

void RawDialog::showRefusal(const QString& message) {
    showPreview({}, capitalized(QString(message).remove(pathText(path_) + ": ")));
}

void RawDialog::showPreview(const QImage& image, const QString& caption) {
    isPreviewing_ = false;
    if (isOutdated_) {
        preview();
        return;
    }
    QPixmap pixmap = QPixmap::fromImage(image);
    pixmap.setDevicePixelRatio(devicePixelRatio());
    picture_->setPixmap(pixmap);
    caption_->say(image.isNull() ? QString() : caption);
    error_->say(image.isNull() ? caption : QString());
    open_->setEnabled(!image.isNull());
}

void RawDialog::accept() {
    try {
        const std::vector<Step>& steps = document_->steps();
        document_->input().open({path_}, options());
        if (options().raw->isYCbCr() && convert_->isChecked() &&
            (steps.empty() || steps.front().operation().name != "color")) {
            document_->prependStep(parseStep(kVideoToRgb));
        }
        QDialog::accept();
    } catch (const UserError& error) {
        error_->say(capitalized(error.what()));
    }
}

}  // namespace tl::ui
