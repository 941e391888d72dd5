#include "core/measure/data_set_statistics.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/compare/difference.h"
#include "core/io/input/input.h"

namespace tl {
namespace {

/// From the 64-bit values that the file stores, where it has such.
Summary exactSummaryOf(const Operand& values) {
    const TensorDesc& desc = values.tensor.desc();
    if (!values.stored || !values.stored->wideValues) {
        return summarize(values.tensor, desc.whole());
    }
    Summary summary{std::vector<Statistics>(desc.size.c)};
    for (std::int64_t i = 0; i < desc.elementCount(); ++i) {
        const auto value = static_cast<double>(values.at(i));
        summary.channels[desc.positionOf(i).c].merge(
            std::isfinite(value)
                ? Statistics{1, value, value, value}
                : Statistics{.nans = std::isnan(value) ? 1 : 0, .infinities = std::isinf(value) ? 1 : 0});
    }
    return summary;
}

void addResult(DataSetStatistics& all, const TensorDesc& desc, const Summary& summary) {
    const TensorDesc& first = all.desc ? *all.desc : all.desc.emplace(desc);
    if (desc.size.c != first.size.c) {
        throw UserError(
            fmt::format("it has {} channels, but the first file has {}; the step 'channels as_rgb=true' "
                        "gives every picture three",
                        desc.size.c, first.size.c));
    }
    if (nominalRange(desc.dtype) != nominalRange(first.dtype)) {
        throw UserError(fmt::format(
            "it is {}, but the first file is {}; the step 'depth_convert rescale=true' gives them one range",
            nameOf(desc.dtype), nameOf(first.dtype)));
    }
    all.summary.channels.resize(desc.size.c);
    for (std::size_t c = 0; c < summary.channels.size(); ++c) {
        all.summary.channels[c].merge(summary.channels[c]);
    }
    all.pixels += desc.elementCount() / desc.size.c;
    ++all.files;
}

}  // namespace

Step DataSetStatistics::normalization() const {
    const double white = nominalRange(desc.value().dtype).high;
    std::vector<double> means;
    std::vector<double> deviations;
    for (const Statistics& channel : std::span(summary.channels).first(desc->colorChannels())) {
        means.push_back(channel.mean / white);
        // A channel of one value can only be centred.
        deviations.push_back(channel.deviation() > 0 ? channel.deviation() / white : 1);
    }
    Step step(findOperation("normalize"));
    step.set("mean", means);
    step.set("std", deviations);
    step.set("to", "f32");
    return step;
}

DataSetStatistics measureDataSet(Engine& engine, const Pipeline& pipeline, const std::vector<FileRef>& files,
                                 const std::stop_token& stop,
                                 const std::function<void(const FileProgress&)>& onFile) {
    const bool hasSteps = std::ranges::any_of(pipeline.steps, &Step::isEnabled);
    SharedChain shared(engine, pipeline);
    DataSetStatistics all;
    std::mutex merging;
    const auto measure = [&](const FileRef& file) {
        FileProgress progress{file};
        progress.failure = FileFailure::of(file, [&] {
            const LoadedTensor input =
                loadInput(file, pipeline.input, hasSteps ? LoadPurpose::Computing : LoadPurpose::Comparing);
            Operand result(input.tensor, input.storedForm);
            progress.notes = input.notes;
            if (hasSteps) {
                shared.use(file, input.tensor.desc(), [&](Engine& own, const Chain& chain) {
                    const RunResult run = own.run(input.tensor, chain, {.countsFaults = true}, stop);
                    progress.notes.insert(progress.notes.end(), run.notes.begin(), run.notes.end());
                    result = run.output;
                });
            }
            result.tensor.desc().requireKnownLayout("a figure for each channel");
            const Summary summary = exactSummaryOf(result);
            const std::scoped_lock lock(merging);
            addResult(all, result.tensor.desc(), summary);
        });
        const std::scoped_lock lock(merging);
        if (progress.failure) {
            all.failures.push_back(*progress.failure);
        }
        onFile(progress);
    };
    // The first good file says what the others must be like, so it goes alone.
    std::span rest(files);
    for (; !rest.empty() && !all.desc; rest = rest.subspan(1)) {
        forEachFile(rest.first(1), stop, [&](std::size_t i) { measure(rest[i]); });
    }
    forEachFile(rest, stop, [&](std::size_t i) { measure(rest[i]); });
    return all;
}

}  // namespace tl
