#include "ui/window/relinker.h"

#include <map>

#include "ui/document/document.h"
#include "ui/files/file_dialogs.h"
#include "ui/widgets/notice.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

namespace fs = std::filesystem;

Step relinked(Step step, const std::map<fs::path, fs::path>& moves) {
    for (const auto& [key, value] : Values(step.values())) {
        if (const auto* array = std::get_if<Asset>(&value); array != nullptr && moves.contains(array->path)) {
            step.set(key, Asset{moves.at(array->path), array->entry});
        }
    }
    return step;
}

}  // namespace

Relinker::Relinker(Document& document, Notice& offer)
    : QObject(&offer), document_(&document), offer_(&offer) {
    connect(&document, &Document::snapshotChanged, this, &Relinker::look);
}

void Relinker::look() {
    const std::vector<fs::path>& missing = document_->snapshot()->missingFiles;
    if (std::exchange(missing_, missing) == missing) {
        return;
    }
    if (missing.empty()) {
        offer_->say({});
        return;
    }
    const QString others =
        missing.size() > 1 ? " Nor can " + countOf(std::ssize(missing) - 1, "other file") + "." : QString();
    offer_->say(pathText(missing.front()) + ", which the chain reads, cannot be found." + others, "Relink…",
                [this, lost = missing.front()] {
                    // If the dialog is cancelled, the offer is made again.
                    missing_.clear();
                    look();
                    askForFile(offer_->window(), "Find " + pathText(lost.filename()), {},
                               [this, lost](const fs::path& found) { relink(lost, found); });
                });
}

void Relinker::relink(const fs::path& lost, const fs::path& found) {
    std::map<fs::path, fs::path> moves{{lost, found}};
    for (const fs::path& other : missing_) {
        const fs::path guess =
            (found.parent_path() / other.lexically_relative(lost.parent_path())).lexically_normal();
        if (std::error_code ignored; fs::exists(guess, ignored)) {
            moves.emplace(other, guess);
        }
    }
    std::vector<Step> steps;
    std::ranges::transform(document_->steps(), std::back_inserter(steps),
                           [&](const Step& step) { return relinked(step, moves); });
    document_->edit("Relink " + pathText(found.filename()), std::move(steps), document_->selected());
}

}  // namespace tl::ui
