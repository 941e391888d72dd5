#pragma once

#include <QWidget>

class QLineEdit;
class QPushButton;
class QSortFilterProxyModel;
class QTableView;

namespace tl::ui {

class Chooser;
class ComparisonRunner;
class Document;
class Evaluation;
class LayerTableModel;
class Message;

/// The layers of the model that is on show. Selecting one shows its feature maps, or its weights.
class LayersPanel : public QWidget {
    Q_OBJECT
public:
    LayersPanel(Document& document, const Evaluation& side, const ComparisonRunner& comparisons);

    /// For the panel's title.
    QWidget* aside() const { return aside_; }

signals:
    /// Whether there is a model to list.
    void relevanceChanged(bool isRelevant);

private:
    void setUpTable();
    void followModel();
    void refreshFindings();
    /// -1 for none.
    int selectedRow() const;
    void selectRow(int row);
    void offerTensors();
    void showChosenTensor();

    Document* document_;
    const Evaluation* side_;
    const ComparisonRunner* comparisons_;
    LayerTableModel* rows_;
    QSortFilterProxyModel* filter_;
    QTableView* table_;
    QLineEdit* search_;
    Chooser* tensor_;
    QPushButton* useAsOutput_;
    QPushButton* goToFirst_;
    Message* findings_;
    QWidget* aside_;
    /// The names of the selected layer and of its weights, as `tensor_` offers them.
    std::vector<std::string> tensors_;
    int firstFaultyRow_ = -1;
};

}  // namespace tl::ui
