#include "ui/parameters/argument_rows.h"

#include <QGridLayout>
#include <QPushButton>
#include <QSlider>
#include <cmath>

#include "core/ops/user/kernel_binding.h"
#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/parameters/form.h"
#include "ui/parameters/number_slider.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

constexpr int kSliderSteps = 200;

bool takesWholeNumbers(const KernelParameter& parameter) {
    return parameter.form.kind != KernelParameter::Kind::ByValue ||
           parameter.form.type.kind != NumberType::Kind::Float;
}

}  // namespace

ArgumentRows::ArgumentRows(Document& document, const Evaluation& side, int node)
    : document_(&document), side_(&side), node_(node), guess_(makeButton("Guess the Bindings", [this] {
          if (const std::shared_ptr<const UsersKernel> own = kernel()) {
              document_->setValues(node_, "Guess the bindings", own->guess(signature_));
          }
      })) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(guess_);
    hide();
    guess_->setObjectName("guess");
    guess_->setToolTip(
        "Bind the other arguments by their names and types, and drop the bindings of those that are gone");
    connect(&document, &Document::snapshotChanged, this, &ArgumentRows::askForSignature);
    connect(&document, &Document::stepsChanged, this, &ArgumentRows::refresh);
    connect(&side, &Evaluation::deviceChanged, this, [this] {
        asked_.reset();
        askForSignature();
    });
    askForSignature();
}

std::shared_ptr<const UsersKernel> ArgumentRows::kernel() const {
    const ChainStep* prepared = node_ <= document_->lastNode() ? document_->preparedStep(node_) : nullptr;
    return prepared != nullptr ? std::dynamic_pointer_cast<const UsersKernel>(prepared->computation)
                               : nullptr;
}

NamedItems ArgumentRows::bindings() const {
    const Values values = node_ <= document_->lastNode() ? document_->stepAt(node_).values() : Values();
    const auto* items =
        values.contains("arguments") ? std::get_if<NamedItems>(&values.at("arguments")) : nullptr;
    return items != nullptr ? *items : NamedItems();
}

void ArgumentRows::askForSignature() {
    const std::shared_ptr<const UsersKernel> own = kernel();
    if (!own || !side_->device() || asked_ == own->program()) {
        return;
    }
    asked_ = own->program();
    side_->ask(
        this,
        [own](Engine& engine, Inspector& /*inspector*/) {
            return engine.device().describe(own->program(), {});
        },
        [this, own](const KernelSignature& signature) {
            const auto isSame = [](const KernelParameter& parameter, const Row& row) {
                return parameter.name == row.parameter.name && parameter.typeName == row.parameter.typeName;
            };
            signature_ = signature;
            const std::span shown =
                std::span(signature.parameters)
                    .subspan(std::min(signature.parameters.size(), own->parametersBoundByFile()));
            if (!std::ranges::equal(shown, rows_, isSame)) {
                rows_.clear();
                std::ranges::transform(shown, std::back_inserter(rows_),
                                       [](const KernelParameter& each) { return Row{each}; });
                makeRows();
            }
            refresh();
        },
        // The card says why it does not build, and the last rows stay meanwhile.
        [](const QString& /*message*/) {});
}

void ArgumentRows::makeRows() {
    delete form_;
    form_ = new QWidget;
    QGridLayout* form = makeForm();
    form_->setLayout(form);
    static_cast<QBoxLayout*>(layout())->insertWidget(0, form_);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
        Row& row = rows_[i];
        const QString name = textOf(row.parameter.name);
        if (row.parameter.takesTensor()) {
            row.tensor = new Chooser;
            row.tensor->setPlaceholderText("Not bound");
            std::ranges::for_each(kKernelInputs,
                                  [&](std::string_view input) { row.tensor->addItem(textOf(input)); });
            row.tensor->addItems({textOf(kKernelOutput), textOf(kKernelInPlace)});
            connect(row.tensor, &QComboBox::textActivated, this, [this, name](const QString& text) {
                bind(name.toStdString(), Item::of(text.toStdString()));
            });
        }
        QWidget* field = row.tensor != nullptr ? row.tensor : makeValueField(i);
        QLabel* label = makeFormLabel(fontMetrics().elidedText(name, Qt::ElideMiddle, kFormLabelWidth));
        field->setObjectName("argument " + name);
        field->setAccessibleName(name);
        label->setToolTip(plainTip(textOf(row.parameter.typeName) + " " + name));
        form->addWidget(label, static_cast<int>(i), 0, Qt::AlignTop);
        form->addWidget(field, static_cast<int>(i), 1);
    }
}

QWidget* ArgumentRows::makeValueField(std::size_t index) {
    Row& row = rows_[index];
    row.line = new QLineEdit;
    row.line->setPlaceholderText("Not bound");
    row.line->setToolTip(
        "A number, a list, or a formula over width, height, channels, images and the defines");
    row.slider = makeDragSlider(*document_);
    row.slider->setRange(0, kSliderSteps);
    connect(row.line, &QLineEdit::editingFinished, this, [this, line = row.line, name = row.parameter.name] {
        if (line->isModified()) {
            line->setModified(false);
            bind(name, line->text().trimmed().isEmpty()
                           ? std::nullopt
                           : std::optional(Item::parse(line->text().toStdString())));
        }
    });
    connect(row.slider, &QSlider::valueChanged, this, [this, index](int position) {
        const Row& own = rows_[index];
        const double value = own.span.low + own.span.width() * position / own.slider->maximum();
        bind(own.parameter.name, Item::of(takesWholeNumbers(own.parameter)
                                              ? std::round(value)
                                              : parseNumber(formatNumber(value, 4)).value_or(value)));
    });
    auto* field = new QWidget;
    field->setLayout(makeRow({row.slider, row.line}, 10));
    return field;
}

void ArgumentRows::presentNumber(Row& row, double value) {
    if (row.slider->isSliderDown()) {
        return;
    }
    const bool isWhole = takesWholeNumbers(row.parameter);
    if (row.span.width() == 0 || value < row.span.low || value > row.span.high) {
        const double reach = std::max(isWhole ? 16.0 : 1.0, 2 * std::abs(value));
        row.span = {value < 0 ? -reach : 0, reach};
    }
    const QSignalBlocker quiet(row.slider);
    row.slider->setMaximum(isWhole && row.span.width() < kSliderSteps ? static_cast<int>(row.span.width())
                                                                      : kSliderSteps);
    row.slider->setValue(
        static_cast<int>(std::lround((value - row.span.low) / row.span.width() * row.slider->maximum())));
}

void ArgumentRows::refresh() {
    NamedItems items = bindings();
    bool lacksAny = false;
    for (Row& row : rows_) {
        const auto bound = items.extract(row.parameter.name);
        const Item item = bound ? bound.mapped() : Item();
        lacksAny = lacksAny || !bound;
        if (row.tensor != nullptr) {
            row.tensor->setCurrentIndex(row.tensor->findText(textOf(item.text)));
            continue;
        }
        if (!row.line->isModified()) {
            row.line->setText(textOf(item.typed()));
            row.line->setCursorPosition(0);
        }
        row.slider->setVisible(item.number.has_value());
        row.line->setMaximumWidth(item.number ? 64 : QWIDGETSIZE_MAX);
        if (item.number) {
            presentNumber(row, *item.number);
        }
    }
    guess_->setVisible(lacksAny || (!rows_.empty() && !items.empty()));
    setVisible(!rows_.empty());
}

void ArgumentRows::bind(const std::string& name, const std::optional<Item>& item) {
    NamedItems items = bindings();
    item ? void(items[name] = *item) : void(items.erase(name));
    document_->setValues(node_, "Change " + textOf(name), {{"arguments", items}});
}

}  // namespace tl::ui
