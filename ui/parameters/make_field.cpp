#include "ui/parameters/make_field.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QToolButton>

#include "core/base/errors.h"
#include "ui/document/document.h"
#include "ui/parameters/array_field.h"
#include "ui/parameters/number_slider.h"
#include "ui/parameters/source_field.h"
#include "ui/parameters/text_fields.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

using Numbers = std::vector<double>;

QStringList choiceTitles(const Parameter& parameter) {
    QStringList titles;
    for (const std::string_view choice : parameter.choices) {
        titles.append(choiceTitle(choice));
    }
    return titles;
}

/// -1 where the value is not one of the choices.
int choiceIndex(const Parameter& parameter, const FieldState& state) {
    const auto* choice = state.as<std::string>();
    const auto found = choice ? std::ranges::find(parameter.choices, *choice) : parameter.choices.end();
    return found == parameter.choices.end() ? -1 : static_cast<int>(found - parameter.choices.begin());
}

Numbers numbersOf(const FieldState& state) {
    if (const auto* number = state.as<double>()) {
        return {*number};
    }
    const auto* numbers = state.as<Numbers>();
    return numbers ? *numbers : Numbers();
}

class FlagField : public Field {
public:
    explicit FlagField(const Binding& bound) : Field(bound) {
        setLayout(makeRow({box_}));
        box_->setAccessibleName(textOf(parameter().label));
        connect(box_, &QCheckBox::clicked, this, [this](bool isOn) { binding().set(isOn); });
    }
    void present(const FieldState& state) override { box_->setChecked(state.value == Value(true)); }

private:
    QCheckBox* box_ = new QCheckBox;
};

/// A choice with no constant default has one more item, first, for leaving it out.
class ChoiceField : public Field {
public:
    explicit ChoiceField(const Binding& bound) : Field(bound), extraItems_(parameter().fallback ? 0 : 1) {
        setLayout(makeRow({chooser_}));
        chooser_->setAccessibleName(textOf(parameter().label));
        connect(chooser_, &QComboBox::activated, this, [this](int item) {
            binding().set(item < extraItems_
                              ? std::nullopt
                              : std::optional<Value>(std::string(parameter().choices[item - extraItems_])));
        });
    }

    void present(const FieldState& state) override {
        QStringList titles = choiceTitles(parameter());
        const int index = choiceIndex(parameter(), state);
        if (extraItems_ > 0) {
            const bool isKnown = state.isDerived && index >= 0;
            titles.prepend(isKnown ? QString("Automatic (%1)").arg(titles[index]) : QString("Automatic"));
        }
        chooser_->offer(titles, state.isDerived ? 0 : index + extraItems_);
    }

private:
    Chooser* chooser_ = new Chooser;
    int extraItems_;
};

class NumberField : public Field {
public:
    explicit NumberField(const Binding& bound) : Field(bound), slider_(new NumberSlider(bound)) {
        setLayout(makeRow({slider_}));
    }
    void present(const FieldState& state) override {
        const auto* number = state.as<double>();
        slider_->present(number ? std::optional(*number) : std::nullopt, state);
    }

private:
    NumberSlider* slider_;
};

/// A captioned field for each number of a list. Typing into an absent list gives all the same number.
class NumberGrid : public QWidget {
public:
    explicit NumberGrid(Binding binding) : binding_(std::move(binding)), grid_(new QGridLayout(this)) {
        grid_->setContentsMargins({});
        grid_->setSpacing(4);
    }

    void present(const QStringList& captions, int columns, const Numbers& numbers, bool isDerived) {
        if (std::exchange(captions_, captions) != captions) {
            rebuild(columns);
        }
        for (std::size_t i = 0; i < edits_.size(); ++i) {
            const std::optional<double> number =
                i < numbers.size() ? std::optional(numbers[i]) : std::nullopt;
            edits_[i]->setValue(isDerived ? std::nullopt : number);
            edits_[i]->setFallback(isDerived ? number : std::nullopt);
        }
    }

private:
    void rebuild(int columns) {
        for (NumberEdit* edit : std::exchange(edits_, {})) {
            edit->hide();
            edit->deleteLater();
        }
        for (int i = 0; i < captions_.size(); ++i) {
            NumberEdit* edit = edits_.emplace_back(makeNumberEdit(binding_, captions_[i]));
            edit->onCommit = [this, i](std::optional<double> number) { commit(i, number); };
            grid_->addWidget(edit, i / columns, i % columns);
        }
    }

    void commit(int index, std::optional<double> number) {
        if (!number) {
            binding_.set(std::nullopt);
            return;
        }
        Numbers numbers;
        for (const NumberEdit* edit : edits_) {
            numbers.push_back(edit->valueOrFallback().value_or(*number));
        }
        numbers.at(index) = *number;
        binding_.set(numbers);
    }

    Binding binding_;
    QGridLayout* grid_;
    QStringList captions_;
    std::vector<NumberEdit*> edits_;
};

/// A pair, a range or four sides. Choices, where there are any, stand in for the numbers.
class TupleField : public Field {
public:
    TupleField(const Binding& bound, QStringList captions)
        : Field(bound), captions_(std::move(captions)), grid_(new NumberGrid(bound)) {
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins({});
        column->setSpacing(4);
        column->addWidget(chooser_);
        column->addWidget(grid_);
        chooser_->setVisible(!parameter().choices.empty());
        connect(chooser_, &QComboBox::activated, this, [this](int item) {
            if (item < std::ssize(parameter().choices)) {
                binding().set(std::string(parameter().choices[item]));
            } else if (grid_->isHidden()) {
                binding().set(0.0);
            }
        });
    }

    void present(const FieldState& state) override {
        const int index = choiceIndex(parameter(), state);
        chooser_->offer(choiceTitles(parameter()) << "Numbers",
                        index >= 0 ? index : static_cast<int>(parameter().choices.size()));
        grid_->setVisible(index < 0);
        Numbers numbers = numbersOf(state);
        if (numbers.size() == 1) {
            numbers.resize(captions_.size(), numbers.front());
        }
        grid_->present(captions_, 2, numbers, state.isDerived);
    }

private:
    QStringList captions_;
    Chooser* chooser_ = new Chooser;
    NumberGrid* grid_;
};

/// One number for all channels, or one for each; a long list is one line of text.
class PerChannelField : public Field {
public:
    explicit PerChannelField(const Binding& bound)
        : Field(bound),
          single_(new NumberSlider(bound)),
          grid_(new NumberGrid(bound)),
          split_(makeIconButton("channels", "A value for each channel", [this] { toggleSplit(); })) {
        split_->setCheckable(true);
        list_->setToolTip("Numbers separated by spaces");
        setLayout(makeRow({single_, grid_, list_, split_}, 4));
        layout()->setAlignment(split_, Qt::AlignTop);
        connect(list_, &QLineEdit::editingFinished, this, [this] { commitList(); });
    }

    void present(const FieldState& state) override {
        numbers_ = numbersOf(state);
        channels_ = state.input ? state.input->size.c : 1;
        const bool isSplit = numbers_.size() > 1;
        const bool isLong = numbers_.size() > kMostFields;
        single_->setVisible(!isSplit);
        grid_->setVisible(isSplit && !isLong);
        list_->setVisible(isLong);
        split_->setChecked(isSplit);
        split_->setVisible(isSplit || channels_ > 1);
        if (!isSplit) {
            single_->present(numbers_.empty() ? std::nullopt : std::optional(numbers_.front()), state);
        } else if (!isLong) {
            const int count = static_cast<int>(numbers_.size());
            grid_->present(QStringList(count, QString()), count % 3 == 0 ? 3 : 2, numbers_, state.isDerived);
        } else if (!list_->isModified()) {
            QStringList words;
            for (const double number : numbers_) {
                words.append(formatNumber(number, 15));
            }
            list_->setText(words.join(' '));
        }
    }

private:
    static constexpr std::size_t kMostFields = 9;

    void toggleSplit() {
        const double first = numbers_.empty() ? 0 : numbers_.front();
        binding().set(Numbers(numbers_.size() > 1 ? 1 : channels_, first));
    }

    void commitList() {
        if (!list_->isModified()) {
            return;
        }
        list_->setModified(false);
        Numbers numbers;
        for (const QString& word : list_->text().replace(", ", " ").simplified().split(' ')) {
            const std::optional<double> number = parseNumber(word);
            if (!number) {
                binding().report(QString("“%1” is not a number.").arg(word));
                return;
            }
            numbers.push_back(*number);
        }
        binding().set(numbers);
    }

    NumberSlider* single_;
    NumberGrid* grid_;
    QLineEdit* list_ = new QLineEdit;
    QToolButton* split_;
    Numbers numbers_;
    std::int64_t channels_ = 1;
};

}  // namespace

Field* makeField(const Binding& binding) {
    switch (binding.parameter->kind) {
    case ParameterKind::Flag: return new FlagField(binding);
    case ParameterKind::Number: return new NumberField(binding);
    case ParameterKind::Choice: return new ChoiceField(binding);
    case ParameterKind::Pair: return new TupleField(binding, {"y", "x"});
    case ParameterKind::Sides: return new TupleField(binding, {"top", "left", "bottom", "right"});
    case ParameterKind::Range: return new TupleField(binding, {"from", "to"});
    case ParameterKind::PerChannel: return new PerChannelField(binding);
    case ParameterKind::Matrix:
    case ParameterKind::ArrayFile: return new ArrayField(binding);
    case ParameterKind::SourceFile: return new SourceField(binding);
    case ParameterKind::TextFile:
    case ParameterKind::ModelFile: return makePathField(binding);
    case ParameterKind::TensorFile: return makeTensorFileField(binding);
    case ParameterKind::Text: return makeTextField(binding);
    case ParameterKind::Axis: return makeAxisField(binding);
    case ParameterKind::Axes: return makeAxesField(binding);
    case ParameterKind::Lengths: return makeLengthsField(binding);
    case ParameterKind::Formulas:
    case ParameterKind::Folders: return makeItemsField(binding);
    case ParameterKind::Named:
        // A kernel's arguments get a row each, from what the driver says of them.
        return binding.parameter->key == "arguments" ? nullptr : makeItemsField(binding);
    case ParameterKind::Points: break;
    }
    return nullptr;
}

}  // namespace tl::ui
