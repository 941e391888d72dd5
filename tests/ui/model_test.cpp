// A model's card, and its table of layers.
#include <QLineEdit>
#include <QTableView>

#include "core/io/load.h"
#include "core/io/onnx/sample_model.h"
#include "core/io/save.h"
#include "tests/support/tensors.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"
#include "ui/layers/layer_table_model.h"

namespace tl::test {
namespace {

using Column = ui::LayerTableModel::Column;

/// Adds the built-in model, and before it the two steps that it asks for.
void addSampleModel(Driver& ui) {
    ui.document().addModel(kSampleModelName);
    ui.settle();
    QVERIFY(ui.words("error").contains("wants batch×3×height×width f32"));
    ui.takeRemedy("error");
    ui.settle();
    ui.select(3);
    ui.settle();
}

Tensor redPicture() {
    std::vector<double> values(std::size_t{8} * 10 * 3);
    for (std::size_t i = 0; i < values.size(); i += 3) {
        values[i] = 255;
    }
    return tensorOf(DType::U8, "hwc", {8, 10, 3}, values);
}

QModelIndex cellOf(Driver& ui, const QString& layer, Column column) {
    const QAbstractItemModel& rows = *ui.find<QTableView>("layers").model();
    return rows.match(rows.index(0, 0), Qt::DisplayRole, layer, 1, Qt::MatchExactly)
        .value(0)
        .siblingAtColumn(column);
}

void clickLayer(Driver& ui, const QString& layer) {
    auto& table = ui.find<QTableView>("layers");
    table.scrollTo(cellOf(ui, layer, Column::Name));
    Driver::click(*table.viewport(), table.visualRect(cellOf(ui, layer, Column::Name)).center());
    ui.settle();
}

}  // namespace

void WindowTest::aModelsLayersAreListedSearchedAndShown() {
    Driver ui(redPicture());
    addSampleModel(ui);
    QCOMPARE(cellOf(ui, "pooled", Column::Operator).data(), "MaxPool");
    QCOMPARE(cellOf(ui, "pooled", Column::Size).data(), "1×10×3×4");
    // Of the ten features, only the first answers to red.
    QTRY_COMPARE_WITH_TIMEOUT(cellOf(ui, "features", Column::Range).data(), "0 to 0.9", kPatienceMs);

    clickLayer(ui, "responses");
    QCOMPARE(ui.side().shownResult()->tensor->desc().shape(), (Shape{1, 10, 6, 8}));
    Driver::choose(ui.find("layer tensor"), "Weights 10×3×3×3");
    ui.settle();
    QCOMPARE(ui.side().shownResult()->tensor->desc().shape(), (Shape{10, 3, 3, 3}));

    QTest::keyClicks(&ui.find("layer search"), "pool");
    QCOMPARE(ui.find<QTableView>("layers").model()->rowCount(), 2);
    clickLayer(ui, "means");
    Driver::click(ui.find("use as output"));
    ui.settle();
    QVERIFY(ui.stepText(3).contains("output=means"));
}

void WindowTest::aModelIsComparedByLayer() {
    Driver ui(redPicture());
    addSampleModel(ui);
    Driver::choose(ui.find("counterpart"), "The Models' Other Precision");
    QTRY_COMPARE_WITH_TIMEOUT(cellOf(ui, "responses", Column::Judgement).data(), "within tolerance",
                              kPatienceMs);

    std::filesystem::create_directory(ui.file("dump"));
    saveTensor(tensorOf(DType::F32, "nchw", {1, 10, 3, 4}, std::vector(120, 7.0)), ui.file("dump/pooled.npy"),
               {});
    Driver::choose(ui.find("counterpart"), "A Folder of Layers");
    ui.pick(ui.file("dump"));
    QTRY_VERIFY_WITH_TIMEOUT(ui.words("layer findings").contains("first layer to diverge is 3/pooled"),
                             kPatienceMs);
    Driver::click(ui.find("go to layer"));
    QCOMPARE(ui.document().shownLayer(), "pooled");
}

}  // namespace tl::test
