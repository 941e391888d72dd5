#include "ui/chain/source_editor.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QPushButton>
#include <QToolButton>

#include "ui/document/document.h"
#include "ui/files/raw_dialog.h"
#include "ui/parameters/array_field.h"
#include "ui/parameters/form.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

/// Every layout of a rank, the usual ones first.
QStringList layoutsOfRank(std::size_t rank) {
    QStringList names = usualLayouts(rank);
    for (QString letters : QStringList(names)) {
        std::ranges::sort(letters);
        do {
            names.append(letters);
        } while (std::ranges::next_permutation(letters).found);
    }
    names.removeDuplicates();
    names.removeIf([](const QString& name) { return !Layout::isValid(name.toStdString()); });
    return names;
}

}  // namespace

void SourceEditor::Row::setVisible(bool isVisible) const {
    label->setVisible(isVisible);
    field->setVisible(isVisible);
}

SourceEditor::SourceEditor(Document& document)
    : document_(&document),
      form_(makeForm()),
      place_(makeLabel()),
      entries_(new Chooser),
      layouts_(new Chooser),
      upright_(new QCheckBox("As stored")),
      indices_(new QCheckBox("Indices")),
      notes_(new Message(Tone::Muted)) {
    setLayout(form_);
    folderRow_ = addRow("File", makeStepper());

    entries_->setObjectName("entry");
    entries_->setToolTip("The arrays or pages in this file");
    connect(entries_, &QComboBox::activated, this, &SourceEditor::chooseEntry);
    entryRow_ = addRow("Array", entries_);

    layouts_->setObjectName("layout");
    layouts_->setToolTip("What each axis is, slowest first: n image, c channel, h row, w column");
    connect(layouts_, &QComboBox::activated, this, &SourceEditor::chooseLayout);
    addRow("Layout", layouts_);

    auto* raw = new QPushButton("Type and shape…");
    raw->setToolTip("Change how this headerless file is read");
    connect(raw, &QPushButton::clicked, this, [this] {
        (new RawDialog(*document_, document_->input().current()->file.path, window()))->open();
    });
    rawRow_ = addRow("Raw", raw);

    upright_->setToolTip("Ignore the EXIF orientation, as many loaders do");
    connect(upright_, &QCheckBox::clicked, this, [this](bool isOn) {
        InputOptions options = document_->input().current()->options;
        options.storedOrientation = isOn;
        document_->setInputOptions(options);
    });
    uprightRow_ = addRow("Orientation", upright_);

    indices_->setObjectName("paletteIndices");
    indices_->setToolTip("Load the palette's indices, such as class labels, in place of their colours");
    connect(indices_, &QCheckBox::clicked, this, [this](bool isOn) {
        InputOptions options = document_->input().current()->options;
        options.paletteIndices = isOn;
        document_->setInputOptions(options);
    });
    indicesRow_ = addRow("Palette", indices_);

    notes_->setObjectName("notes");
    notes_->setFont(smallFont());
    form_->addWidget(notes_, form_->rowCount(), 0, 1, 2);

    connect(&document.input(), &InputFile::loadingChanged, this, &SourceEditor::refresh);
    refresh();
}

SourceEditor::Row SourceEditor::addRow(const QString& label, QWidget* field) {
    const Row row{makeFormLabel(label), field};
    const int index = form_->rowCount();
    form_->addWidget(row.label, index, 0);
    form_->addWidget(field, index, 1);
    return row;
}

QWidget* SourceEditor::makeStepper() {
    auto* stepper = new QWidget;
    InputFile& input = document_->input();
    stepper->setLayout(makeRow(
        {place_, nullptr, makeIconButton("left", "Previous file (Page Up)", [&input] { input.step(-1); }),
         makeIconButton("right", "Next file (Page Down)", [&input] { input.step(1); })},
        2));
    return stepper;
}

void SourceEditor::chooseEntry(int item) {
    const Input& input = *document_->input().current();
    const int index = item - (entries_->count() - static_cast<int>(input.entries.size()));
    InputOptions options = input.options;
    // A layout that was chosen for one array says nothing about the next.
    options.layout.reset();
    document_->input().open({input.file.path, index < 0 ? std::string() : input.entries[index].name}, options,
                            input.neighbours);
}

void SourceEditor::chooseLayout(int item) {
    InputOptions options = document_->input().current()->options;
    options.layout =
        item == 0 ? std::nullopt : std::optional(Layout::parse(layouts_->itemText(item).toStdString()));
    document_->setInputOptions(options);
}

void SourceEditor::refresh() {
    const Input* input = document_->input().current().get();
    setEnabled(input != nullptr);
    folderRow_.setVisible(input != nullptr && input->neighbours.size() > 1 &&
                          document_->input().place() >= 0);
    entryRow_.setVisible(input != nullptr && !input->entries.empty());
    rawRow_.setVisible(input != nullptr && input->options.raw);
    uprightRow_.setVisible(false);
    indicesRow_.setVisible(false);
    if (input == nullptr) {
        return;
    }
    place_->setText(QString("%1 of %2").arg(document_->input().place() + 1).arg(input->neighbours.size()));
    refreshEntries(*input);
    refreshLayouts(*input);

    notes_->say(linesOf(input->loaded.notes).join('\n'));
    uprightRow_.setVisible(input->options.storedOrientation || notes_->words().contains("EXIF"));
    upright_->setChecked(input->options.storedOrientation);
    indicesRow_.setVisible(input->options.paletteIndices || notes_->words().contains("palette"));
    indices_->setChecked(input->options.paletteIndices);
}

void SourceEditor::refreshEntries(const Input& input) {
    QStringList titles = entryTitles(input.entries);
    const auto found = std::ranges::find(input.entries, input.file.entry, &FileEntry::name);
    int current = found == input.entries.end() ? -1 : static_cast<int>(found - input.entries.begin());
    if (input.loadsWhole && input.entries.size() > 1) {
        titles.prepend(input.isRecord ? QString("The record's input")
                                      : QString("All %1, as a batch").arg(input.entries.size()));
        ++current;
    }
    entries_->offer(titles, std::max(current, 0));
}

void SourceEditor::refreshLayouts(const Input& input) {
    const Layout& layout = input.source.tensor.desc().layout;
    QStringList titles = layoutsOfRank(layout.rank());
    const QString name = textOf(layout.name());
    if (input.options.layout) {
        titles.prepend("Automatic");
    } else if (input.source.tensor.desc().isLayoutAmbiguous) {
        titles.prepend("Not known");
    } else {
        titles.prepend(name + (input.loaded.layoutIsGuessed ? " (guessed)" : " (as stored)"));
    }
    layouts_->offer(titles, input.options.layout ? static_cast<int>(titles.indexOf(name)) : 0);
}

}  // namespace tl::ui
