#pragma once

#include <QWidget>
#include <functional>

class QGridLayout;
class QLabel;
class QLineEdit;

namespace tl::ui {

class Chooser;
class Document;

/// A step's name, and a menu for each of its inputs. A file that is dropped on a menu is loaded for that
/// input.
class WiringEditor : public QWidget {
public:
    /// `report` gets the reason why an edit was refused.
    WiringEditor(Document& document, int node, std::function<void(const QString&)> report);

    /// With `showsAll` unset, a step that only reads the step before it shows nothing.
    void refresh(bool showsAll);

private:
    struct Row {
        QLabel* label = nullptr;
        Chooser* menu = nullptr;
    };

    void addRow();
    void choose(std::size_t place, int item);
    void rename();
    /// At least one, for a step that takes any.
    std::size_t inputCount() const;

    Document* document_;
    int node_;
    std::function<void(const QString&)> report_;
    QGridLayout* form_;
    QLabel* nameLabel_;
    QLineEdit* name_;
    std::vector<Row> rows_;
};

/// "Gaussian blur", or the name that the step has; for a load, its file's name.
QString titleOfStep(const Document& document, int node);

}  // namespace tl::ui
