#include "core/compare/report.h"

#include <QString>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/devices/reference/reference_device.h"
#include "core/engine/interactive/inspector.h"
#include "core/io/save.h"
#include "core/ops/view/difference_map.h"
#include "core/pipeline/step_text.h"

namespace tl {
namespace {

using Table = std::vector<std::vector<std::string>>;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Tensorloupe comparison</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 84rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1rem 0; }
td { padding: .25rem 1.25rem .25rem 0; border-bottom: 1px solid #8884; }
.headed tr:first-child { font-weight: 600; }
.pictures { display: grid; grid-template-columns: repeat(3, 1fr); gap: .75rem; }
figure { margin: 0; } img { width: 100%; image-rendering: pixelated; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; }
</style>
)";

std::string escaped(const std::string& text) {
    return QString::fromStdString(text).toHtmlEscaped().toStdString();
}

std::string htmlOf(const Table& table, std::string_view style = "") {
    std::string html = fmt::format("<table class=\"{}\">\n", style);
    for (const std::vector<std::string>& row : table) {
        html += "<tr>";
        for (const std::string& cell : row) {
            html += "<td>" + escaped(cell) + "</td>";
        }
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

std::string figureOf(const Tensor& picture, const std::string& caption) {
    const QByteArray png = QByteArray::fromStdString(encodeAsPng(picture));
    return fmt::format(
        "<figure><img alt=\"{1}\" src=\"data:image/png;base64,{0}\"><figcaption>{1}</figcaption></figure>\n",
        png.toBase64().toStdString(), escaped(caption));
}

std::string figuresOf(const Operand& first, const Operand& second, const ViewSettings& settings) {
    const Tensor& a = first.tensor;
    const Tensor& b = second.tensor;
    ReferenceDevice host{DeviceInfo()};
    const Mosaic mosaic(a.desc(), settings);
    View view = Inspector(host).view({host.upload(a).tensor}, settings, Viewport::fitting(mosaic, 440, 300));
    const Tensor signedValues = signedDifference(first, second);
    const double scale = largestDifference(signedValues);
    const std::string map =
        figureOf(renderDifference(signedValues, view, scale),
                 fmt::format("A − B: blue above 0 and orange below, brightest at {:.3g}", scale));
    const std::string figureOfA = figureOf(render(a, view), "A: " + a.desc().text());
    if (nominalRange(a.desc().dtype) != nominalRange(b.desc().dtype)) {
        view = Inspector(host).view({host.upload(b).tensor}, settings, view.viewport);
    }
    return figureOfA + figureOf(render(b, view), "B: " + b.desc().text()) + map;
}

std::string picturesOf(const std::string& title, const Operand& first, const Operand& second,
                       const ViewSettings& settings) {
    return fmt::format("<h2>{}</h2>\n<div class=\"pictures\">\n{}</div>\n", escaped(title),
                       figuresOf(first, second, settings));
}

/// With all the digits of its type.
std::string valueAt(const Operand& values, const Dims& at) {
    const long double value = values.at(at.dot(values.tensor.desc().strides()));
    const int digits = values.significantBits() > significantBitsOf(DType::F32) ? 17 : 9;
    return fmt::format("{:.{}g}", value, values.significantBits() == 0 ? 20 : digits);
}

/// A report is made to be sent to others, who have no business with the user's folders.
std::string baseName(const std::string& file) {
    FileRef named = FileRef::parse(file);
    named.path = named.path.filename();
    return named.text();
}

std::string describe(const DeviceInfo& device) {
    return device.driver.empty()
               ? device.name
               : fmt::format("{} ({}, driver {})", device.name, device.platform, device.driver);
}

/// It ends the page.
std::string chainSection(const Pipeline& pipeline) {
    std::string html = "<h2>The chain</h2>\n<pre>";
    for (const Step& step : pipeline.steps) {
        html += escaped(formatStep(step.withoutFolders())) + "\n";
    }
    return html + "</pre>\n</html>\n";
}

std::string timeOf(const Record& record, const ChainStep& step) {
    const RecordedStep& run = record.steps[step.number - 1];
    return step.state == StepState::Disabled
               ? ""
               : fmt::format("{:.3f}{}", run.ms, run.fallback.empty() ? "" : " (fallback)");
}

}  // namespace

Table layerTable(const LayerComparison& model) {
    Table table{{"Layer", "Operator", "Alone", "Own largest", "Own loss", "Chained largest", "A ms"}};
    for (const LayerVerdict& found : model.layers) {
        table.push_back({model.addressOf(found), model.model->layers[found.layer].op,
                         std::string(nameOf(found.own.verdict())), fmt::format("{:.4g}", found.own.maxAbs),
                         fmt::format("{:.2g}", found.loss), fmt::format("{:.4g}", found.chained.maxAbs),
                         fmt::format("{:.3f}", found.ms)});
    }
    return table;
}

Table stepTable(const Comparison& comparison) {
    Table table{comparison.b ? std::vector<std::string>{"Step", "Alone", "Own largest", "Tolerance",
                                                        "Chained largest", "Mismatches", "A ms", "B ms"}
                             : std::vector<std::string>{"Step", "A ms"}};
    for (const ChainStep& step : comparison.a.chain.steps) {
        const std::string name = fmt::format("{} {}", step.number, step.operation->name);
        if (!comparison.b) {
            table.push_back({name, timeOf(comparison.a, step)});
            continue;
        }
        const StepVerdict& found = comparison.steps[step.number - 1];
        table.push_back(
            {name, std::string(step.state == StepState::Disabled ? "disabled" : nameOf(found.own.verdict())),
             fmt::format("{:.4g}", found.own.maxAbs), found.tolerance.text(),
             fmt::format("{:.4g}", found.chained.maxAbs), std::to_string(found.chained.mismatches),
             timeOf(comparison.a, step), timeOf(*comparison.b, step)});
    }
    return table;
}

Table resultTable(const Comparison& comparison) {
    const auto& [found, psnr, ssim] = comparison.result;
    const Dims& at = found.worst;
    const std::string where =
        found.mismatches == 0
            ? ""
            : fmt::format(" at n {}, c {}, y {}, x {}: A {}, B {}", at.n, at.c, at.h, at.w,
                          valueAt(comparison.resultOfA, at), valueAt(comparison.resultOfB, at));
    return {{"Largest difference", fmt::format("{:.6g}{}", found.maxAbs, where)},
            {"ULPs", fmt::format("{:.10g}", found.maxUlps)},
            {"Mismatches", fmt::format("{} of {}", found.mismatches, found.count)},
            {"Tolerance", comparison.tolerance.text()},
            {"RMSE", fmt::format("{:.6g}", found.rmse())},
            {"PSNR", fmt::format("{:.2f} dB", psnr)},
            {"SSIM", ssim ? fmt::format("{:.6f}", *ssim) : "undefined"}};
}

std::string reportPage(const Comparison& comparison, const std::string& inputName) {
    const Record& a = comparison.a;
    std::string page(kHead);
    page += fmt::format("<h1>{}</h1>\n", escaped(conclusionOf(comparison)));
    page += htmlOf({{"Input", fmt::format("{}: {}", baseName(inputName), a.input.tensor.desc().text())},
                    {"A", describe(a.device)},
                    {"B", comparison.b ? describe(comparison.b->device) : baseName(comparison.nameOfB)}});
    for (const Note& note : comparison.notes) {
        page += fmt::format("<p>Note: {}</p>\n", escaped(note.line()));
    }
    page += htmlOf(stepTable(comparison), "headed");
    if (comparison.b) {
        page +=
            "<p>Alone, a step is run on B's input to it, so it inherits no difference. Times are of one "
            "run.</p>\n";
    }
    for (const LayerComparison& model : comparison.models) {
        page += htmlOf(layerTable(model), "headed");
    }
    for (std::size_t node = 1; node < comparison.steps.size(); ++node) {
        if (comparison.steps[node - 1].own.mismatches > 0) {
            page += picturesOf("After " + a.chain.steps[node - 1].label(), a.at(node), comparison.b->at(node),
                               a.pipeline.view);
        }
    }
    page += picturesOf("The result", comparison.resultOfA, comparison.resultOfB, a.pipeline.view);
    return page + htmlOf(resultTable(comparison)) + chainSection(a.pipeline);
}

std::string reportPage(const std::vector<DeviceColumn>& columns, const Pipeline& pipeline,
                       const std::string& inputName) {
    std::string page = fmt::format("{}<h1>{} on every device</h1>\n", kHead, escaped(baseName(inputName)));
    page += htmlOf(deviceTable(columns, pipeline), "headed");
    page +=
        "<p>Each cell has the step's verdict, its largest error and the time of one run. A star marks the "
        "fastest.</p>\n";
    for (const DeviceColumn& column : columns) {
        page += fmt::format("<p>{}: {}</p>\n", escaped(describe(column.device)),
                            escaped(column.comparison ? conclusionOf(*column.comparison) : column.error));
    }
    return page + chainSection(pipeline);
}

std::string reportFragment(const Comparison& comparison) {
    return fmt::format("<p>{}</p>\n{}<div style=\"display: flex; flex-wrap: wrap; gap: .75em\">\n{}</div>\n",
                       escaped(conclusionOf(comparison)), htmlOf(resultTable(comparison)),
                       figuresOf(comparison.resultOfA, comparison.resultOfB, {}));
}

}  // namespace tl
