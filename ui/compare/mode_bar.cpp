#include "ui/compare/mode_bar.h"

#include <QActionGroup>
#include <QLayout>
#include <QMenu>
#include <QSlider>
#include <QToolButton>
#include <cmath>

#include "ui/compare/against_dialog.h"
#include "ui/evaluation/comparison_target.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

constexpr std::array<std::array<const char*, 2>, 6> kModes{
    {{"A", "Show A alone"},
     {"B", "Show B alone"},
     {"Side by side", "Show both, with one zoom"},
     {"Wipe", "Drag a line between A and B"},
     {"Flicker", "Show A and B in turn"},
     {"Difference", "Show A − B, with the worst value in each pixel"}}};

}  // namespace

ModeBar::ModeBar(ComparisonTarget& comparisonTarget)
    : target_(&comparisonTarget),
      gain_(new QSlider(Qt::Horizontal)),
      gainGroup_(new QWidget),
      layout_(new Chooser) {
    auto* row = static_cast<QBoxLayout*>(makeRow({}, 4));
    setLayout(row);
    auto* group = new QActionGroup(this);
    for (const auto& [title, help] : kModes) {
        const auto mode = static_cast<CompareMode>(modes_.size());
        QAction* action = modes_.emplace_back(group->addAction(title));
        action->setCheckable(true);
        action->setChecked(mode == mode_);
        action->setShortcut(QString::number(modes_.size()));
        action->setToolTip(QString("%1 (%2)").arg(help).arg(modes_.size()));
        connect(action, &QAction::triggered, this, [this, mode] {
            mode_ = mode;
            refresh();
        });
        auto* button = new QToolButton;
        button->setObjectName(title);
        button->setDefaultAction(action);
        button->setFocusPolicy(Qt::TabFocus);
        button->setMinimumWidth(34);
        row->addWidget(button);
    }

    gain_->setObjectName("gain");
    gain_->setAccessibleName("Gain");
    gain_->setToolTip("Brightens small differences: each notch halves the map's full scale");
    gain_->setRange(0, 24);
    gain_->setPageStep(2);
    gain_->setMaximumWidth(140);
    gainGroup_->setLayout(makeRow({nullptr, makeLabel("Gain", Tone::Muted), gain_}));
    connect(gain_, &QSlider::valueChanged, this, &ModeBar::changed);

    layout_->setObjectName("layout of B");
    layout_->setToolTip("The order of the axes in B's file");
    layout_->setFixedWidth(116);
    connect(layout_, &QComboBox::textActivated, this, [this](const QString& text) {
        if (text.startsWith("B as ")) {
            target_->setLayout(Layout::parse(text.section(' ', -1).toStdString()));
        }
    });

    row->addStretch(1);
    row->addWidget(gainGroup_, 4);
    row->addWidget(layout_);
    auto* options = new QToolButton;
    options->setObjectName("options of B");
    options->setText("Options…");
    options->setToolTip("B's array, layout and raw description, and the tolerance");
    connect(options, &QToolButton::clicked, this,
            [this] { (new AgainstDialog(*target_, window()))->open(); });
    row->addWidget(options);
    connect(&comparisonTarget, &ComparisonTarget::changed, this, &ModeBar::refresh);
    refresh();
}

CompareMode ModeBar::mode() const {
    return target_->isChosen() ? mode_ : CompareMode::A;
}

double ModeBar::gain() const {
    return std::exp2(gain_->value());
}

void ModeBar::fillMenu(QMenu& menu) const {
    menu.addActions(modes_);
}

void ModeBar::offerLayouts() {
    const LoadedTensor& file = *target_->values();
    const Layout& layout = file.tensor.desc().layout;
    // A guess gives way to A's layout where the shapes are equal.
    QStringList titles{file.layoutIsGuessed ? "B guessed" : "B as " + textOf(layout.name())};
    for (const QString& name : usualLayouts(layout.rank())) {
        titles.append("B as " + name);
    }
    titles.removeDuplicates();
    layout_->offer(titles, 0);
}

void ModeBar::refresh() {
    setVisible(target_->isChosen());
    for (QAction* action : modes_) {
        action->setEnabled(target_->isChosen());
    }
    gainGroup_->setVisible(mode() == CompareMode::Difference);
    layout_->setVisible(target_->kind() == TargetKind::File);
    if (target_->kind() == TargetKind::File) {
        offerLayouts();
    }
    emit changed();
}

}  // namespace tl::ui
