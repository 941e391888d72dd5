#include "core/measure/kernel_search.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/compare/tolerance.h"
#include "core/devices/common/stop.h"
#include "core/measure/kernel_check.h"
#include "core/pipeline/asset_store.h"

namespace tl {
namespace {

NamedItems namedItemsOf(const Step& step, const char* key) {
    const auto found = step.values().find(key);
    const auto* items = found != step.values().end() ? std::get_if<NamedItems>(&found->second) : nullptr;
    return items != nullptr ? *items : NamedItems();
}

std::vector<NamedItems> combinationsOf(const NamedItems& search) {
    constexpr std::size_t kMostCombinations = 2000;
    std::vector<NamedItems> all(1);
    for (const auto& [name, values] : search) {
        if (all.size() * values.asList().size() > kMostCombinations) {
            throw UserError(fmt::format("search has more than {} combinations", kMostCombinations));
        }
        std::vector<NamedItems> longer;
        for (const NamedItems& combination : all) {
            for (const Item& value : values.asList()) {
                longer.emplace_back(combination)[name] = value;
            }
        }
        all = std::move(longer);
    }
    return all;
}

Step withCombination(Step step, NamedItems combination) {
    if (const auto local = combination.extract("local")) {
        step.set("local", local.mapped());
    }
    combination.merge(namedItemsOf(step, "defines"));
    if (!combination.empty()) {
        step.set("defines", combination);
    }
    return step;
}

std::string nameOf(const NamedItems& combination) {
    std::vector<std::string> parts;
    for (const auto& [name, value] : combination) {
        std::vector<std::string> sizes;
        std::ranges::transform(value.asList(), std::back_inserter(sizes), &Item::typed);
        parts.push_back(fmt::format("{}={}", name, fmt::join(sizes, "×")));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

class KernelTrials {
public:
    KernelTrials(Engine& engine, const Tensor& input, Pipeline pipeline, const ChainStep& step,
                 std::vector<Tensor> inputs, std::stop_token stop)
        : engine_(&engine),
          input_(input.desc()),
          pipeline_(std::move(pipeline)),
          number_(step.number),
          inputs_(std::move(inputs)),
          stop_(std::move(stop)),
          expected_(engine.runAlone(step, inputs_, {}, stop_).output) {}

    Trial attempt(const Step& step, const std::string& name) {
        constexpr int kRepeats = 5;
        constexpr double kHopeless = 3;
        throwIfStopped(stop_);
        Trial trial{name};
        pipeline_.steps[number_ - 1] = step;
        const ChainStep prepared = Chain::prepare(pipeline_, input_, assets_).steps[number_ - 1];
        trial.flaw = prepared.error;
        try {
            std::vector<double> times;
            while (trial.flaw.empty() && times.size() < kRepeats &&
                   (times.empty() || times.back() < kHopeless * best_)) {
                const RunResult run = engine_->runAlone(prepared, inputs_, {}, stop_);
                trial.flaw = flawOf(run.output);
                times.push_back(run.times.stages.front().kernelMs);
            }
            std::ranges::sort(times);
            trial.ms = times.empty() ? 0 : times[times.size() / 2];
        } catch (const DeviceError& error) {
            trial.flaw = error.what();
        } catch (const UserError& error) {
            trial.flaw = error.what();
        }
        best_ = trial.flaw.empty() ? std::min(best_, trial.ms) : best_;
        return trial;
    }

private:
    /// Floats may be summed in another order.
    std::string flawOf(const Tensor& output) const {
        if (output.desc() != expected_.desc()) {
            return fmt::format("it changes the output to {}", output.desc().text());
        }
        const std::int64_t count =
            difference(output, expected_, fileTolerance(output, expected_)).beyondTolerance;
        return count > 0 ? fmt::format("it changes {} values of the output", count) : "";
    }

    Engine* engine_;
    TensorDesc input_;
    Pipeline pipeline_;
    int number_;
    std::vector<Tensor> inputs_;
    std::stop_token stop_;
    Tensor expected_;
    AssetStore assets_;
    double best_ = HUGE_VAL;
};

}  // namespace

std::vector<SearchedKernel> searchKernels(Engine& engine, const Tensor& input, const Pipeline& pipeline,
                                          const TuningProgress& progress, const std::stop_token& stop) {
    AssetStore assets;
    const Chain chain = Chain::prepare(pipeline, input.desc(), assets);
    chain.output();
    std::vector<SearchedKernel> all;
    for (const ChainStep& prepared : chain.steps) {
        const Step& step = pipeline.steps[prepared.number - 1];
        const NamedItems search = namedItemsOf(step, "search");
        if (!step.runsUsersCode() || search.empty()) {
            continue;
        }
        const std::vector<NamedItems> combinations = combinationsOf(search);
        KernelTrials trials(engine, input, pipeline, prepared,
                            inputsOfStep(engine, input, chain, prepared, stop), stop);
        SearchedKernel& searched = all.emplace_back(
            SearchedKernel{prepared.number, {prepared.label(), {trials.attempt(step, "as it is")}}, step});
        std::vector<Trial>& done = searched.node.trials;
        double best = HUGE_VAL;
        for (const NamedItems& combination : combinations) {
            progress(static_cast<int>(done.size()) - 1, static_cast<int>(combinations.size()),
                     prepared.label() + " with " + nameOf(combination));
            const Step varied = withCombination(step, combination);
            done.push_back(trials.attempt(varied, nameOf(combination)));
            if (done.back().flaw.empty() && done.back().ms < best) {
                best = done.back().ms;
                searched.node.winner = done.size() - 1;
                searched.tuned = varied;
            }
        }
    }
    return all;
}

Step withWinner(Step step, const SearchedKernel& searched) {
    for (const char* key : {"defines", "local"}) {
        if (const auto found = searched.tuned.values().find(key); found != searched.tuned.values().end()) {
            step.set(key, found->second);
        }
    }
    return step;
}

}  // namespace tl
