#include "core/ops/loops/shuffle_table.h"

namespace tl {
namespace {

constexpr int kWindowBytes = 16;

/// As in shuffles.cl.
struct Term {
    std::array<std::int8_t, kWindowBytes> picks;
    std::int64_t window = 0;

    Term() { picks.fill(-1); }
};

/// The fewest windows that hold the elements of one piece: each starts at the lowest that is still wanted.
std::vector<Term> termsFor(std::span<const std::int64_t> offsets, int elementBytes) {
    std::vector<Term> terms;
    for (std::int64_t covered = 0;; covered = terms.back().window + kWindowBytes) {
        Term term;
        term.window = INT64_MAX;
        for (const std::int64_t offset : offsets) {
            if (offset * elementBytes >= covered) {
                term.window = std::min(term.window, offset * elementBytes);
            }
        }
        if (term.window == INT64_MAX) {
            return terms;
        }
        for (int byte = 0; byte < kWindowBytes; ++byte) {
            const std::int64_t pick =
                offsets[byte / elementBytes] * elementBytes + byte % elementBytes - term.window;
            if (pick >= 0 && pick < kWindowBytes) {
                term.picks.at(byte) = static_cast<std::int8_t>(pick);
            }
        }
        terms.push_back(term);
    }
}

}  // namespace

ShuffleTable::ShuffleTable(std::span<const std::int64_t> offsets, const TensorDesc& input) {
    const int elementBytes = sizeOf(input.dtype);
    const std::size_t pieceLength = kWindowBytes / elementBytes;
    std::vector<std::vector<Term>> pieces;
    for (std::size_t first = 0; first < offsets.size(); first += pieceLength) {
        pieces.push_back(termsFor(offsets.subspan(first, pieceLength), elementBytes));
        shuffles_.termCount = std::max<std::int64_t>(shuffles_.termCount, std::ssize(pieces.back()));
    }
    for (std::vector<Term>& terms : pieces) {
        // Spare terms pick nothing, from a window that is in the cache anyway.
        Term spare;
        spare.window = terms.empty() ? 0 : terms.front().window;
        const std::int64_t reach = (terms.empty() ? 0 : terms.back().window) + kWindowBytes;
        shuffles_.lastSafeRow = std::min(shuffles_.lastSafeRow, input.byteCount() - reach);
        terms.resize(shuffles_.termCount, spare);
        appendBytes(terms_, std::span<const Term>(terms));
    }
}

void ShuffleTable::appendArgumentsTo(std::vector<KernelArgument>& arguments) const {
    arguments.insert(arguments.end(), {KernelArgument::constants(terms_), KernelArgument::value(shuffles_)});
}

std::vector<std::int64_t> ShuffleTable::byUnit(
    const TensorDesc& output, int taps,
    const std::function<std::int64_t(std::int64_t x, std::int64_t inner, int tap)>& valueOf) {
    const Dims strides = output.strides();
    std::vector<std::int64_t> values(roundUp(strides.h, kUnit) * taps, -1);
    for (std::int64_t i = 0; i < strides.h; ++i) {
        for (int tap = 0; tap < taps; ++tap) {
            values[(i / kUnit * taps + tap) * kUnit + i % kUnit] = valueOf(i / strides.w, i % strides.w, tap);
        }
    }
    return values;
}

ShuffleTable ShuffleTable::ofTaps(const TensorDesc& input, const TensorDesc& output, int taps,
                                  const std::function<std::int64_t(std::int64_t x, int tap)>& columnOf) {
    const std::int64_t step = input.strides().w;
    return {
        byUnit(output, taps,
               [&](std::int64_t x, std::int64_t inner, int tap) { return columnOf(x, tap) * step + inner; }),
        input};
}

Launch shuffledRowLaunch(const ProgramSource& source, std::string kernel, const Tile& in, const Tile& out,
                         std::vector<KernelArgument> arguments, const ShuffleTable& shuffles) {
    shuffles.appendArgumentsTo(arguments);
    Launch launch = rowLaunch(source, std::move(kernel), {}, in, out, std::move(arguments));
    launch.items[1] = out.region.size.product() / out.desc().strides().h;
    return launch;
}

}  // namespace tl
