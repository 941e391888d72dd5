// libFuzzer's entry point. TL_FUZZ_TARGET names the parser.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/tensor/errors.h"
#include "tests/fuzz/targets.h"

namespace {

const tl::test::FuzzTarget& chosenTarget() {
    const char* name = std::getenv("TL_FUZZ_TARGET");
    const auto targets = tl::test::fuzzTargets();
    const auto found = std::ranges::find(targets, name ? name : "", &tl::test::FuzzTarget::name);
    if (found == targets.end()) {
        throw std::invalid_argument("TL_FUZZ_TARGET must name a target of tests/fuzz/targets.cpp");
    }
    return *found;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const tl::test::FuzzTarget& target = chosenTarget();
    try {
        target.parse({reinterpret_cast<const char*>(data), size});
    } catch (const tl::UserError&) {
        return 0;
    }
    return 0;
}
