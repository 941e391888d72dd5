#include "core/compare/folder_comparison.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/io/input/input.h"

namespace tl {
namespace {

void judgeFile(FileVerdict& verdict, SharedChain& shared, const FolderComparisonRequest& request,
               const std::stop_token& stop) {
    verdict.isMissing = !std::filesystem::exists(verdict.dump.path);
    if (verdict.isMissing) {
        throw UserError(fmt::format("its dump {} is missing", verdict.dump.text()));
    }
    // Two files with no step between them are compared as they are stored, even in 64 bits.
    const bool comparesFiles = std::ranges::none_of(request.pipeline.steps, &Step::isEnabled);
    const LoadedTensor input = loadInput(verdict.input, request.pipeline.input,
                                         comparesFiles ? LoadPurpose::Comparing : LoadPurpose::Computing);
    const LoadedTensor dump = loadExpected(verdict.dump, request.againstOptions);
    verdict.notes = input.notes;
    for (const Note& note : dump.notes) {
        verdict.notes.push_back({note.kind, "in B, " + note.text});
    }

    Operand result(input.tensor, input.storedForm);
    std::optional<Derivation> derivation;
    if (!comparesFiles) {
        shared.use(verdict.input, input.tensor.desc(), [&](Engine& engine, const Chain& chain) {
            const auto valuesAt = [&](int node) {
                return node == 0 ? input.tensor
                                 : engine.run(input.tensor, chain, {.take = {{node}}}, stop).output;
            };
            const RunResult run = engine.run(input.tensor, chain, {.countsFaults = true}, stop);
            verdict.notes.insert(verdict.notes.end(), run.notes.begin(), run.notes.end());
            result = run.output;
            derivation = derivationOf(chain.steps, valuesAt);
        });
    }
    const std::optional<Layout> order =
        isFlat(dump.tensor.desc()) ? request.againstOptions.layout : std::nullopt;
    const auto [expected, tolerance] =
        readForComparison(result, derivation, dump, {request.tolerance, order});
    verdict.difference = difference(result, expected.values, tolerance, Counting::VerdictOnly);
    verdict.form = expected.formAgainst(result);
}

}  // namespace

FileRef FolderComparisonRequest::dumpOf(const FileRef& input) const {
    const FileRef pattern = FileRef::parse(against);
    return {withStem(pattern.path, input.path), withStem(pattern.entry, input.path)};
}

std::vector<FileRef> FolderComparisonRequest::files() const {
    if (against.find(kStemMark) == std::string::npos) {
        throw UserError(
            fmt::format("with several inputs or a folder, each is compared with a file of its own, so "
                        "B's name must hold {0}, as in dumps/{0}.npy",
                        kStemMark));
    }
    const std::vector<FileRef> all = filesOf(inputs);
    std::map<std::string, const FileRef*> owners;
    for (const FileRef& input : all) {
        if (const auto [owner, isNew] = owners.emplace(dumpOf(input).text(), &input); !isNew) {
            throw UserError(fmt::format("{} and {} would both be compared with {}", owner->second->text(),
                                        input.text(), owner->first));
        }
    }
    return shard.shareOf(all);
}

std::string_view FileVerdict::words() const {
    if (difference) {
        return form.wordsFor(*difference);
    }
    return isMissing ? "missing dump" : "failed";
}

bool FileVerdict::isWorseThan(const FileVerdict& other) const {
    const auto rankOf = [](const FileVerdict& verdict) {
        return std::tuple(verdict.matches(), !verdict.difference,
                          verdict.difference ? -verdict.difference->maxAbs : 0, verdict.input.text());
    };
    return rankOf(*this) < rankOf(other);
}

std::vector<FileVerdict> compareFolder(Engine& engine, const FolderComparisonRequest& request,
                                       const std::vector<FileRef>& files, const std::stop_token& stop,
                                       const std::function<void(const FileVerdict&)>& onVerdict) {
    SharedChain shared(engine, request.pipeline);
    std::vector<FileVerdict> verdicts;
    std::mutex reporting;
    forEachFile(files, stop, [&](std::size_t i) {
        FileVerdict verdict{files[i], request.dumpOf(files[i])};
        verdict.failure = FileFailure::of(files[i], [&] { judgeFile(verdict, shared, request, stop); });
        const std::scoped_lock lock(reporting);
        onVerdict(verdicts.emplace_back(std::move(verdict)));
    });
    std::ranges::sort(verdicts, &FileVerdict::isWorseThan);
    return verdicts;
}

std::string tallyOf(std::span<const FileVerdict> verdicts) {
    const auto matching = std::ranges::count_if(verdicts, &FileVerdict::matches);
    const auto missing = std::ranges::count_if(verdicts, &FileVerdict::isMissing);
    const auto failed =
        std::ranges::count_if(verdicts, [](const FileVerdict& each) { return each.failure.has_value(); });
    return fmt::format("{} matching, {} different, {} without a dump, {} failed", matching,
                       std::ssize(verdicts) - matching - failed, missing, failed - missing);
}

}  // namespace tl
