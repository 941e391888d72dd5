// The pass that brings a Convolution's input into the form that the tensor-core kernels read.
#include <numeric>

#include "core/ops/neural/convolution_launch.h"

namespace tl {

bool hasBatchInnermost(const TensorDesc& desc) {
    return desc.strides().n == 1 && desc.size.n > 1;
}

bool needsRepacking(const TensorDesc& input) {
    return !input.hasChannelsInnermost() || input.size.c % 4 != 0;
}

std::int64_t pitchOf(const TensorDesc& input) {
    return roundUp(input.size.c, needsRepacking(input) && input.size.c > 4 ? 8 : 4);
}

Tile repacked(const Tile& tile) {
    std::string letters = tile.whole.layout.order();
    std::erase(letters, 'c');
    Tile result = tile;
    result.whole = tile.whole.withLayout(Layout::parse(letters + 'c'));
    result.whole.size.c = result.region.size.c = pitchOf(tile.whole);
    return result;
}

int pixelRunOf(const Tile& tile) {
    const std::int64_t run = tile.desc().strides().c;
    return run == 0 || run % 4 != 0 ? 0 : static_cast<int>(std::gcd(run, 8));
}

DevicePlan afterRepacking(const Tile& in, Launch product) {
    const Tile packed = repacked(in);
    const std::int64_t run = pixelRunOf(in) == 8 ? 8 : 1;
    const std::int64_t vectors = divideUp(packed.whole.size.c, 8);
    const std::int64_t together = vectors % 4 == 0 ? 4 : 1;
    ProgramSource source(packed.whole, packed.whole);
    source.define("RUN", run)
        .define("TOGETHER", together)
        .define("INPUTS", in.whole.size.c)
        .define("PITCH", packed.whole.size.c)
        .include("neural/conv2d/conv2d_pixels.cl")
        .include("neural/conv2d/conv2d_repack.cl");
    Launch repack{source.text(),
                  "conv2d_repack",
                  {KernelArgument::input(), KernelArgument::output(), KernelArgument::tile(in), pixelsOf(in)},
                  {in.region.size.product() / in.whole.size.c / run * together, 1, vectors / together},
                  {128, 1}};
    return twoPasses(std::move(repack), std::move(product), packed.desc().byteCount());
}

}  // namespace tl
