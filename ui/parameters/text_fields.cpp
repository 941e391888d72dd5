#include "ui/parameters/text_fields.h"

#include <QFontDatabase>
#include <QLayout>
#include <QMenu>
#include <QRegularExpression>
#include <QToolButton>

#include "core/io/input/input.h"
#include "core/io/onnx/sample_model.h"
#include "core/pipeline/step_text.h"
#include "ui/document/background.h"
#include "ui/files/file_dialogs.h"
#include "ui/parameters/array_field.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

/// One line that is committed by Enter or by leaving it. Empty text means the default.
class TextField : public Field {
public:
    explicit TextField(const Binding& bound) : Field(bound) {
        edit_->setObjectName(textOf(parameter().key) + " text");
        edit_->setAccessibleName(textOf(parameter().label));
        // The card, not the line, takes a dropped file.
        edit_->setAcceptDrops(false);
        if (parameter().isLong) {
            edit_->setParent(this);
            edit_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
        } else {
            setLayout(makeRow({edit_}, 2));
        }
        connect(edit_, &QLineEdit::editingFinished, this, [this] {
            if (edit_->isModified()) {
                edit_->setModified(false);
                edit_->text().trimmed().isEmpty() ? binding().set(std::nullopt) : commit(edit_->text());
            }
        });
    }

    QWidget* annex() const override { return parameter().isLong ? edit_ : nullptr; }

    void present(const FieldState& state) override {
        const QString text = state.value ? textFor(*state.value) : QString();
        edit_->setPlaceholderText(
            state.isDerived && state.value ? text : capitalized(textOf(parameter().whenAbsent)));
        if (const QString shown = state.isDerived ? QString() : text;
            !edit_->isModified() && edit_->text() != shown) {
            edit_->setText(shown);
        }
        edit_->show();
    }

protected:
    virtual QString textFor(const Value& value) const {
        const auto* text = std::get_if<std::string>(&value);
        return textOf(text != nullptr ? *text : formatValue(value));
    }
    virtual void commit(const QString& text) { binding().set(text.toStdString()); }
    QLineEdit& edit() const { return *edit_; }

private:
    QLineEdit* edit_ = new QLineEdit;
};

/// How a parameter names each of a tensor's axes, and how a menu does.
struct AxisChoice {
    QString word;
    QString title;
};

std::vector<AxisChoice> axisChoicesOf(const std::optional<TensorDesc>& tensor) {
    std::vector<AxisChoice> choices;
    const std::string letters = tensor ? tensor->layout.name() : "";
    for (std::size_t i = 0; i < letters.size(); ++i) {
        constexpr std::array kNames{"images", "channels", "rows", "columns"};
        const bool needsNumber = tensor->isLayoutAmbiguous || std::ranges::count(letters, letters[i]) > 1;
        const QString word = needsNumber ? QString::number(i) : QString(letters[i]);
        const QString what = needsNumber ? "long" : kNames.at(static_cast<std::size_t>(axisOf(letters[i])));
        choices.push_back({word, QString("%1: %2 %3").arg(word).arg(tensor->shape()[i]).arg(what)});
    }
    return choices;
}

class AxisField : public Field {
public:
    explicit AxisField(const Binding& bound) : Field(bound) {
        setLayout(makeRow({chooser_}));
        chooser_->setAccessibleName(textOf(parameter().label));
        connect(chooser_, &QComboBox::activated, this,
                [this](int item) { binding().set(choices_[item].word.toStdString()); });
    }

    void present(const FieldState& state) override {
        choices_ = axisChoicesOf(state.input);
        const QString chosen = textOf(*state.as<std::string>());
        bool isNumber = false;
        int current = chosen.toInt(&isNumber);
        current += current < 0 ? static_cast<int>(choices_.size()) : 0;
        const bool isKnown = isNumber && current >= 0 && current < std::ssize(choices_);
        // A step may add an axis that its input lacks.
        for (const QString& word : {QString("n"), QString("c"), isKnown ? QString("c") : chosen}) {
            if (std::ranges::count(choices_, word, &AxisChoice::word) == 0) {
                choices_.push_back({word, word});
            }
        }
        QStringList titles;
        std::ranges::transform(choices_, std::back_inserter(titles), &AxisChoice::title);
        const auto found = std::ranges::find(choices_, chosen, &AxisChoice::word);
        chooser_->offer(titles, isKnown ? current : static_cast<int>(found - choices_.begin()));
    }

private:
    Chooser* chooser_ = new Chooser;
    std::vector<AxisChoice> choices_;
};

/// A list that can be typed, with a menu that adds an axis at its end or takes it out.
class AxesField : public TextField {
public:
    explicit AxesField(const Binding& bound) : TextField(bound) {
        QToolButton* button = makeIconButton("down", "Add an axis, or take it out", [] {});
        button->setObjectName("axes menu");
        connect(button, &QToolButton::clicked, this,
                [this, button] { offerAxes(button->mapToGlobal(button->rect().bottomLeft())); });
        layout()->addWidget(button);
    }

    void present(const FieldState& state) override {
        TextField::present(state);
        choices_ = axisChoicesOf(state.input);
    }

private:
    void offerAxes(const QPoint& place) {
        auto* menu = new QMenu(this);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        const QStringList chosen = edit().text().split(',', Qt::SkipEmptyParts);
        for (const auto& [word, title] : choices_) {
            QStringList toggled = chosen;
            if (toggled.removeAll(word) == 0) {
                toggled.append(word);
            }
            QAction* action = menu->addAction(title, this, [this, toggled] {
                toggled.isEmpty() ? binding().set(std::nullopt) : commit(toggled.join(','));
            });
            action->setCheckable(true);
            action->setChecked(chosen.contains(word));
        }
        menu->popup(place);
    }

    std::vector<AxisChoice> choices_;
};

class LengthsField : public TextField {
public:
    using TextField::TextField;

protected:
    QString textFor(const Value& value) const override {
        QStringList words;
        for (const double length : std::get<std::vector<double>>(value)) {
            words.append(QString::number(length, 'f', 0));
        }
        return words.isEmpty() ? QString("()") : words.join(", ");
    }

    void commit(const QString& text) override {
        std::vector<double> lengths;
        for (const QString& word : text.split(QRegularExpression(R"([\s,x×()\[\]]+)"), Qt::SkipEmptyParts)) {
            const std::optional<double> length = parseNumber(word);
            if (!length) {
                binding().report(QString("“%1” is not a number.").arg(word));
                return;
            }
            lengths.push_back(*length);
        }
        binding().set(lengths);
    }
};

/// Formulas go between commas, and folders between semicolons. So do names with values, as in "SIZE=8;
/// local=8,8". Where each value is itself a list, bars part them.
class ItemsField : public TextField {
public:
    using TextField::TextField;

protected:
    QString textFor(const Value& value) const override {
        QStringList parts;
        if (const auto* folders = std::get_if<Folders>(&value)) {
            std::ranges::transform(folders->paths, std::back_inserter(parts), pathText);
        } else if (const auto* items = std::get_if<NamedItems>(&value)) {
            for (const auto& [name, item] : *items) {
                parts.append(textOf(name) + "=" + textOfLists(item));
            }
        } else {
            return std::holds_alternative<Item>(value) ? textOf(std::get<Item>(value).typed())
                                                       : TextField::textFor(value);
        }
        return parts.join("; ");
    }

    void commit(const QString& text) override {
        Folders folders;
        NamedItems items;
        for (const QString& part : text.split(';', Qt::SkipEmptyParts)) {
            folders.paths.push_back(std::filesystem::current_path() / typedPath(part.trimmed()));
            items[part.section('=', 0, 0).trimmed().toStdString()] =
                listsIn(part.contains('=') ? part.section('=', 1) : "1");
        }
        switch (parameter().kind) {
        case ParameterKind::Folders: binding().set(folders); break;
        case ParameterKind::Named: binding().set(items); break;
        default: TextField::commit(text);
        }
    }

private:
    static QString textOfLists(const Item& item) {
        QStringList parts;
        std::ranges::transform(item.list, std::back_inserter(parts),
                               [](const Item& each) { return textOf(each.typed()); });
        return std::ranges::all_of(item.list, [](const Item& each) { return each.list.empty(); })
                   ? textOf(item.typed())
                   : parts.join(" | ");
    }

    Item listsIn(const QString& text) const {
        if (!text.contains('|') || parameter().key != "search") {
            return Item::parse(text.toStdString());
        }
        Item lists;
        for (const QString& part : text.split('|')) {
            lists.list.push_back(Item::parse(part.toStdString()));
        }
        return lists;
    }
};

/// The path can be typed too, for "{name}" and for "#array".
class TensorFileField : public TextField {
public:
    explicit TensorFileField(const Binding& bound) : TextField(bound) {
        QToolButton* button = makeIconButton("open", "Choose a file", [this] {
            askForTensorFile(this, [this](const std::filesystem::path& path) { binding().set(Asset{path}); });
        });
        layout()->addWidget(button);
        arrays_->setObjectName("arrays");
        arrays_->setPlaceholderText("Choose an array");
        arrays_->hide();
        connect(arrays_, &QComboBox::activated, this,
                [this](int item) { binding().set(Asset{listed_, entries_[item].name}); });
    }

    QWidget* annex() const override { return arrays_; }

    void present(const FieldState& state) override {
        TextField::present(state);
        const Asset file = state.as<Asset>() ? *state.as<Asset>() : Asset();
        entry_ = file.entry;
        if (std::exchange(listed_, file.path) != file.path) {
            entries_.clear();
            inBackground(
                Mailbox(this), [path = file.path] { return listEntries(path); },
                [this, path = file.path](const std::vector<FileEntry>& entries) {
                    entries_ = path == listed_ ? entries : entries_;
                    presentEntries();
                },
                // The card already says why the file cannot be read.
                [](const QString& /*message*/) {});
        }
        presentEntries();
    }

protected:
    QString textFor(const Value& value) const override {
        const auto& file = std::get<Asset>(value);
        return pathText(FileRef{file.path, file.entry}.text());
    }

    void commit(const QString& text) override {
        const FileRef file = FileRef::parse(pathOf(text.trimmed()).string());
        binding().set(
            Asset{isSample(file.path) ? file.path : std::filesystem::absolute(file.path), file.entry});
    }

private:
    void presentEntries() {
        const auto found = std::ranges::find(entries_, entry_, &FileEntry::name);
        arrays_->offer(entryTitles(entries_),
                       found == entries_.end() ? -1 : static_cast<int>(found - entries_.begin()));
        arrays_->setVisible(entries_.size() > 1);
    }

    Chooser* arrays_ = new Chooser;
    std::string listed_;
    std::string entry_;
    std::vector<FileEntry> entries_;
};

/// A model's file, or a text file.
class PathField : public TextField {
public:
    explicit PathField(const Binding& bound) : TextField(bound) {
        layout()->addWidget(makeIconButton("open", "Choose a file", [this] {
            askForFile(this, "Choose a File",
                       parameter().kind == ParameterKind::ModelFile ? "ONNX models (*.onnx)" : QString(),
                       [this](const std::filesystem::path& path) { binding().set(Asset{path}); });
        }));
    }

protected:
    QString textFor(const Value& value) const override { return pathText(std::get<Asset>(value).path); }

    void commit(const QString& text) override {
        const std::filesystem::path path = typedPath(text.trimmed());
        binding().set(Asset{path == kSampleModelName ? path : std::filesystem::absolute(path)});
    }
};

}  // namespace

Field* makeItemsField(const Binding& binding) {
    return new ItemsField(binding);
}

Field* makePathField(const Binding& binding) {
    return new PathField(binding);
}

Field* makeTextField(const Binding& binding) {
    return new TextField(binding);
}

Field* makeAxisField(const Binding& binding) {
    return new AxisField(binding);
}

Field* makeAxesField(const Binding& binding) {
    return new AxesField(binding);
}

Field* makeLengthsField(const Binding& binding) {
    return new LengthsField(binding);
}

Field* makeTensorFileField(const Binding& binding) {
    return new TensorFileField(binding);
}

void askForTensorFile(QWidget* parent, const std::function<void(const std::filesystem::path&)>& onChosen) {
    askForFile(parent, "Load a File", "Images and tensors (" + tensorFilePatterns().trimmed() + ")",
               onChosen);
}

}  // namespace tl::ui
