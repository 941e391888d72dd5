#include "core/explain/candidate.h"

#include <fmt/core.h>

namespace tl {

std::string_view nameOf(Change::Kind kind) {
    constexpr std::array kNames{"set", "insert", "input", "against"};
    return kNames[static_cast<std::size_t>(kind)];
}

double Candidate::rmse() const {
    return difference ? difference->rmse() : HUGE_VAL;
}

double Candidate::maxAbs() const {
    return difference ? difference->maxAbs : HUGE_VAL;
}

std::string Candidate::errorText() const {
    if (!difference || difference->mismatches == 0) {
        return std::string(difference ? form.wordsFor(*difference) : "the shapes differ");
    }
    return fmt::format("{}, largest difference {:.3g}, RMSE {:.3g}", form.wordsFor(*difference), maxAbs(),
                       rmse());
}

bool Candidate::isBetterThan(const Candidate& other) const {
    const auto rankOf = [](const Candidate& candidate) {
        // A few wrong values, such as a border, hardly show in the RMSE.
        const double error =
            std::isfinite(candidate.maxAbs()) ? candidate.rmse() + candidate.maxAbs() / 4 : HUGE_VAL;
        const double weighed =
            candidate.matches() ? 0 : error * std::pow(kGainPerChange, candidate.changes.size());
        return std::tuple(!candidate.matches(), weighed, candidate.changes.size(), candidate.rmse());
    };
    return rankOf(*this) < rankOf(other);
}

Change layoutChange(const Layout& layout) {
    return {Change::Kind::Against, fmt::format("Read the file's values in the layout {}.", layout.name())};
}

}  // namespace tl
