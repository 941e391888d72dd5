#pragma once

#include <QWidget>
#include <functional>

#include "core/ops/view/view_settings.h"

class QLabel;
class QMenu;
class QSlider;
class QToolButton;

namespace tl::ui {

class Document;
class NumberEdit;
class Evaluation;

/// The display settings above the picture. A second row appears for those that need a number.
class ViewBar : public QWidget {
public:
    /// `zoomControls` goes at the right.
    ViewBar(Document& document, const Evaluation& side, QWidget* zoomControls);

    /// The buttons' menus, and actions that step through channels and images.
    void fillMenu(QMenu& menu);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Setting {
        QString name;
        const char* icon = nullptr;
        QString choice;
        QMenu* menu = nullptr;
        QToolButton* button = nullptr;
    };
    struct Index {
        QWidget* group = nullptr;
        QLabel* name = nullptr;
        QSlider* slider = nullptr;
        QLabel* text = nullptr;
    };

    template <class Enum>
    Setting makeSetting(const QString& name, const char* icon, const QString& tip,
                        Enum ViewSettings::* member, const QStringList& titles);
    Index makeIndex(const QString& name, const std::function<void(ViewSettings&, int)>& set);
    /// The length of each n axis.
    Shape batchShape() const { return desc_.batchShape.empty() ? Shape{desc_.size.n} : desc_.batchShape; }
    /// The image that the sliders of the n axes point at.
    int chosenImage() const;
    QWidget* makeRangeFields();
    QWidget* makeToneFields();
    void addRangeActions();
    void change(const std::function<void(ViewSettings&)>& edit);
    void stepChannel(int offset);
    void stepImage(int offset);
    void refresh();
    void refreshTitles();

    Document* document_;
    const Evaluation* side_;
    TensorDesc desc_;
    QWidget* zoomControls_;
    Setting channels_;
    Setting batch_;
    Setting range_;
    Setting map_;
    Index channel_;
    /// One for each n axis that a tensor can have.
    std::vector<Index> images_;
    NumberEdit* low_;
    NumberEdit* high_;
    QWidget* rangeFields_;
    NumberEdit* exposure_;
    NumberEdit* gamma_;
    QWidget* toneFields_;
    QWidget* secondRow_;
    QAction* lock_ = nullptr;
    QAction* tone_ = nullptr;
    /// What unlocking goes back to.
    RangeMode unlocked_ = RangeMode::Default;
};

}  // namespace tl::ui
