#include "ui/viewer/view_bar.h"

#include <QActionGroup>
#include <QMenu>
#include <QSlider>
#include <QToolButton>
#include <QVBoxLayout>

#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

QStringList colormapTitles() {
    QStringList titles;
    for (const std::string_view name : colormapNames()) {
        titles.append(choiceTitle(name));
    }
    return titles;
}

int wrapped(std::int64_t index, std::int64_t count) {
    return static_cast<int>((index % count + count) % count);
}

}  // namespace

template <class Enum>
ViewBar::Setting ViewBar::makeSetting(const QString& name, const char* icon, const QString& tip,
                                      Enum ViewSettings::* member, const QStringList& titles) {
    const Setting setting{name, icon, {}, new QMenu(name, this), new QToolButton};
    auto* group = new QActionGroup(setting.menu);
    for (int i = 0; i < titles.size(); ++i) {
        QAction* action = setting.menu->addAction(titles[i], this, [this, member, i] {
            change([&](ViewSettings& view) { view.*member = static_cast<Enum>(i); });
        });
        action->setCheckable(true);
        group->addAction(action);
    }
    setting.button->setObjectName(icon);
    setting.button->setMenu(setting.menu);
    setting.button->setPopupMode(QToolButton::InstantPopup);
    setting.button->setProperty("role", "menu");
    setting.button->setIcon(iconNamed(icon));
    setting.button->setToolTip(tip);
    setting.button->setFocusPolicy(Qt::TabFocus);
    return setting;
}

ViewBar::ViewBar(Document& document, const Evaluation& side, QWidget* zoomControls)
    : document_(&document),
      side_(&side),
      zoomControls_(zoomControls),
      channels_(makeSetting("Channels", "channels", "Channels as colour, one at a time, or as a grid",
                            &ViewSettings::channels, {"Automatic", "Colour", "One at a time", "Grid"})),
      batch_(makeSetting("Batch", "batch", "The images of a batch as a grid, or one at a time",
                         &ViewSettings::batch, {"Grid", "One at a time"})),
      range_(makeSetting("Range", "range",
                         "The values shown as black and as white; this changes only the display",
                         &ViewSettings::range,
                         {"Default: the type's for u8, else the values'", "Type: its limits, or 0 to 1",
                          "Values: smallest to largest", "Per channel", "Percentile: 1% to 99%", "Manual"})),
      map_(makeSetting("Map", "colormap", "The colour map for single channels; this changes only the display",
                       &ViewSettings::colormap, colormapTitles())),
      channel_(makeIndex("Channel", [](ViewSettings& view, int channel) { view.channel = channel; })),
      low_(new NumberEdit("black")),
      high_(new NumberEdit("white")),
      rangeFields_(makeRangeFields()),
      exposure_(new NumberEdit("exposure")),
      gamma_(new NumberEdit("gamma")),
      toneFields_(makeToneFields()),
      secondRow_(new QWidget) {
    addRangeActions();
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setMinimumWidth(560);
    auto* indices =
        static_cast<QBoxLayout*>(makeRow({channel_.group, rangeFields_, toneFields_, nullptr}, 18));
    for (int axis = 0; std::cmp_less(axis, kMaxRank); ++axis) {
        images_.push_back(makeIndex("Image", [this](ViewSettings& view, int /*index*/) {
            view.batch = BatchMode::Single;
            view.image = chosenImage();
        }));
        indices->insertWidget(1 + axis, images_.back().group);
    }
    secondRow_->setLayout(indices);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(
        makeRow({channels_.button, batch_.button, range_.button, map_.button, nullptr, zoomControls}));
    column->addWidget(secondRow_);
    connect(&document, &Document::viewChanged, this, &ViewBar::refresh);
    connect(&document, &Document::selectionChanged, this, &ViewBar::refresh);
    connect(&document, &Document::snapshotChanged, this, &ViewBar::refresh);
    refresh();
}

ViewBar::Index ViewBar::makeIndex(const QString& name, const std::function<void(ViewSettings&, int)>& set) {
    const Index index{new QWidget, makeLabel(name, Tone::Muted), new QSlider(Qt::Horizontal), makeLabel()};
    index.slider->setAccessibleName(name);
    index.slider->setMinimumWidth(50);
    index.slider->setPageStep(1);
    index.group->setLayout(makeRow({index.name, index.slider, index.text}, 8));
    index.group->setMaximumWidth(280);
    connect(index.slider, &QSlider::valueChanged, this,
            [this, set](int value) { change([&](ViewSettings& view) { set(view, value); }); });
    return index;
}

int ViewBar::chosenImage() const {
    const Shape lengths = batchShape();
    std::int64_t image = 0;
    for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
        image = image * lengths[axis] + images_[axis].slider->value();
    }
    return static_cast<int>(image);
}

QWidget* ViewBar::makeRangeFields() {
    for (const auto& [edit, end] : {std::pair(low_, &Interval::low), std::pair(high_, &Interval::high)}) {
        edit->setFixedWidth(116);
        edit->onCommit = [this, end = end](std::optional<double> value) {
            change([&](ViewSettings& view) {
                Interval range = view.manualRange;
                range.*end = value.value_or(range.*end);
                // The other end gives way, so that a new range can be typed in either order.
                if (range.width() <= 0) {
                    const double width = view.manualRange.width();
                    range = end == &Interval::low ? Interval{range.low, range.low + width}
                                                  : Interval{range.high - width, range.high};
                }
                view.manualRange = range;
            });
        };
    }
    auto* fields = new QWidget;
    fields->setLayout(makeRow({low_, high_}));
    return fields;
}

QWidget* ViewBar::makeToneFields() {
    exposure_->setToolTip("In stops. It changes only the display. Up and Down step it");
    exposure_->setStep(0.25);
    exposure_->onCommit = [this](std::optional<double> stops) {
        change([&](ViewSettings& view) { view.exposure = std::clamp(stops.value_or(0), -64.0, 64.0); });
    };
    gamma_->setToolTip("Above 1 brightens; 2.2 suits linear light. It changes only the display");
    gamma_->setStep(0.1);
    gamma_->onCommit = [this](std::optional<double> gamma) {
        change([&](ViewSettings& view) { view.gamma = std::clamp(gamma.value_or(1), 0.01, 100.0); });
    };
    exposure_->setObjectName("display exposure");
    gamma_->setObjectName("display gamma");
    for (NumberEdit* edit : {exposure_, gamma_}) {
        edit->setFixedWidth(116);
    }
    auto* fields = new QWidget;
    fields->setLayout(makeRow({exposure_, gamma_}));
    return fields;
}

void ViewBar::addRangeActions() {
    lock_ = addAction("Lock the Range", QKeySequence("R"), this, [this](bool locks) {
        unlocked_ = locks ? document_->view().range : unlocked_;
        change([&](ViewSettings& view) { view.range = locks ? RangeMode::Manual : unlocked_; });
    });
    tone_ = addAction("Exposure and Gamma", QKeySequence("G"), this, [this](bool isOn) {
        change([&](ViewSettings& view) {
            view.exposure = isOn ? view.exposure : 0;
            view.gamma = isOn ? view.gamma : 1;
        });
        refresh();
    });
    lock_->setCheckable(true);
    tone_->setCheckable(true);
    range_.menu->addSeparator();
    range_.menu->addActions(actions());
}

void ViewBar::fillMenu(QMenu& menu) {
    for (const Setting* setting : {&channels_, &batch_, &range_, &map_}) {
        menu.addMenu(setting->menu)->setIcon(iconNamed(setting->icon));
    }
    menu.addAction("Next Channel", QKeySequence("C"), this, [this] { stepChannel(1); });
    menu.addAction("Previous Channel", QKeySequence("Shift+C"), this, [this] { stepChannel(-1); });
    menu.addAction("Next Image of the Batch", QKeySequence("B"), this, [this] { stepImage(1); });
    menu.addAction("Previous Image of the Batch", QKeySequence("Shift+B"), this, [this] { stepImage(-1); });
}

void ViewBar::change(const std::function<void(ViewSettings&)>& edit) {
    const ViewSettings& before = document_->view();
    ViewSettings view = before;
    edit(view);
    // A manual range starts from the one on show.
    const std::shared_ptr<const Frame> frame = side_->frame();
    if (view.range == RangeMode::Manual && before.range != view.range && frame &&
        frame->view.ranges.front().width() > 0) {
        view.manualRange = frame->view.ranges.front();
    }
    document_->setView(view);
}

void ViewBar::stepChannel(int offset) {
    change([&](ViewSettings& view) {
        if (std::exchange(view.channels, ChannelMode::Single) == ChannelMode::Single) {
            view.channel = wrapped(channel_.slider->value() + offset, desc_.size.c);
        }
    });
}

void ViewBar::stepImage(int offset) {
    change([&](ViewSettings& view) {
        if (std::exchange(view.batch, BatchMode::Single) == BatchMode::Single) {
            view.image = wrapped(chosenImage() + offset, desc_.size.n);
        }
    });
}

void ViewBar::refresh() {
    desc_ = document_->shownDesc().value_or(desc_);
    const ViewSettings& view = document_->view();
    const auto check = [](Setting& setting, auto chosen, auto inEffect) {
        const QList<QAction*> choices = setting.menu->actions();
        choices[static_cast<int>(chosen)]->setChecked(true);
        setting.choice = choices[static_cast<int>(inEffect)]->text().section(':', 0, 0).toLower();
        setting.choice.replace("one at a time", "single");
    };
    const ChannelMode automatic = desc_.size.c > 4 ? ChannelMode::Grid : ChannelMode::Color;
    const RangeMode usual = desc_.dtype == DType::U8 ? RangeMode::Type : RangeMode::Automatic;
    check(channels_, view.channels, view.channels == ChannelMode::Automatic ? automatic : view.channels);
    check(batch_, view.batch, view.batch);
    check(range_, view.range, view.range == RangeMode::Default ? usual : view.range);
    check(map_, view.colormap, view.colormap);
    channels_.button->setEnabled(desc_.size.c > 1);
    batch_.button->setEnabled(desc_.size.n > 1);
    map_.button->setEnabled(Mosaic(desc_, view).colorChannels() == 1);

    const auto place = [](const Index& index, bool isSingle, int value, std::int64_t count) {
        const QSignalBlocker quiet(index.slider);
        index.group->setVisible(isSingle && count > 1);
        index.slider->setRange(0, static_cast<int>(count - 1));
        index.slider->setValue(value);
        index.text->setText(QString::number(index.slider->value()));
        index.text->setFixedWidth(index.text->fontMetrics().horizontalAdvance(QString::number(count) + "0"));
    };
    place(channel_, view.channels == ChannelMode::Single, view.channel, desc_.size.c);
    // Where there are several n axes, their sliders show in the grid too, and moving one leaves the grid.
    const Shape lengths = batchShape();
    const bool showsImages = view.batch == BatchMode::Single || lengths.size() > 1;
    std::int64_t rest = std::clamp<std::int64_t>(view.image, 0, desc_.size.n - 1);
    for (std::size_t axis = images_.size(); axis-- > 0;) {
        const std::int64_t length = axis < lengths.size() ? lengths[axis] : 1;
        const std::size_t number = desc_.layout.name().find('n') + axis;
        images_[axis].name->setText(lengths.size() > 1 ? QString("Axis %1").arg(number) : QString("Image"));
        images_[axis].slider->setAccessibleName(images_[axis].name->text());
        place(images_[axis], showsImages, static_cast<int>(rest % length), length);
        rest /= length;
    }
    rangeFields_->setVisible(view.range == RangeMode::Manual);
    lock_->setChecked(view.range == RangeMode::Manual);
    tone_->setChecked(tone_->isChecked() || view.exposure != 0 || view.gamma != 1);
    toneFields_->setVisible(tone_->isChecked());
    exposure_->setValue(view.exposure);
    gamma_->setValue(view.gamma);
    low_->setValue(view.manualRange.low);
    high_->setValue(view.manualRange.high);
    for (NumberEdit* edit : {low_, high_}) {
        edit->setStep(isFloat(desc_.dtype) ? 0.1 : 1);
    }
    secondRow_->setVisible(!channel_.group->isHidden() || (showsImages && desc_.size.n > 1) ||
                           !rangeFields_->isHidden() || tone_->isChecked());
    refreshTitles();
}

void ViewBar::refreshTitles() {
    constexpr int kChromePerButton = 50;
    const std::array settings{&channels_, &batch_, &range_, &map_};
    int needed = zoomControls_->sizeHint().width();
    for (const Setting* setting : settings) {
        needed += fontMetrics().horizontalAdvance(setting->name + ": " + setting->choice) + kChromePerButton;
    }
    // Where the names do not fit, icons stand for them.
    const bool isRoomy = needed <= width();
    for (const Setting* setting : settings) {
        setting->button->setText(isRoomy ? setting->name + ": " + setting->choice : setting->choice);
        setting->button->setToolButtonStyle(isRoomy ? Qt::ToolButtonTextOnly : Qt::ToolButtonTextBesideIcon);
    }
}

void ViewBar::resizeEvent(QResizeEvent* /*event*/) {
    refreshTitles();
}

}  // namespace tl::ui
