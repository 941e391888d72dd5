#include "core/ops/tile.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <stdexcept>

namespace tl {
namespace {

[[noreturn]] void failOutsideTile() {
    throw std::logic_error("an operation read outside the input region that it asked for");
}

std::vector<Span> spansOf(const Tile& tile) {
    std::vector<Span> rows{{tile.region.origin.h, tile.region.origin.h + tile.region.size.h}};
    rows.insert(rows.end(), tile.furtherRows.begin(), tile.furtherRows.end());
    return rows;
}

std::vector<Tile> wholeTilesOf(const std::vector<Tensor>& tensors) {
    std::vector<Tile> tiles(tensors.size());
    std::ranges::transform(tensors, tiles.begin(), [](const Tensor& each) { return Tile::of(each.desc()); });
    return tiles;
}

}  // namespace

TensorDesc Tile::desc() const {
    TensorDesc buffer = whole.cropped(region);
    for (const Span& rows : furtherRows) {
        buffer.size.h += rows.length();
    }
    return buffer;
}

std::int64_t Tile::rowInBuffer(std::int64_t y) const {
    std::int64_t before = 0;
    for (const Span& rows : spansOf(*this)) {
        if (y >= rows.first && y < rows.end) {
            return before + y - rows.first;
        }
        before += rows.length();
    }
    failOutsideTile();
}

Tensor Tile::cutFrom(const Tensor& tensor) const {
    if (furtherRows.empty()) {
        return tensor.cropped(region);
    }
    const TensorDesc buffer = desc();
    Bytes bytes(buffer.byteCount());
    Dims place;
    for (const Span& rows : spansOf(*this)) {
        Region band = region;
        band.origin.h = rows.first;
        band.size.h = rows.length();
        copyRegion(tensor, band, buffer, bytes.data(), place);
        place.h += rows.length();
    }
    return {buffer, std::move(bytes)};
}

struct TileReader::Memory {
    struct Slot {
        std::once_flag once;
        std::shared_ptr<const void> value;
    };

    std::mutex mutex;
    std::map<MemoKey, std::shared_ptr<Slot>> slots;
    std::deque<MemoKey> oldestFirst;
};

std::shared_ptr<const void> TileReader::recall(
    const MemoKey& key, std::size_t most, const std::function<std::shared_ptr<const void>()>& make) const {
    std::unique_lock lock(memory_->mutex);
    const auto [entry, isNew] = memory_->slots.try_emplace(key);
    if (isNew) {
        entry->second = std::make_shared<Memory::Slot>();
        memory_->oldestFirst.push_back(key);
    }
    const std::shared_ptr<Memory::Slot> slot = entry->second;
    for (; memory_->oldestFirst.size() > most; memory_->oldestFirst.pop_front()) {
        memory_->slots.erase(memory_->oldestFirst.front());
    }
    lock.unlock();
    std::call_once(slot->once, [&] { slot->value = make(); });
    return slot->value;
}

TileReader::TileReader(const std::vector<Tensor>& values, const std::vector<Tile>& tiles)
    : ownedMemory_(std::make_shared<Memory>()), memory_(ownedMemory_.get()) {
    std::vector<Source> sources;
    sources.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        sources.push_back({values[i], tiles.at(i), values[i].desc().strides()});
    }
    owned_ = std::make_shared<const std::vector<Source>>(std::move(sources));
    sources_ = *owned_;
}

TileReader::TileReader(const std::vector<Tensor>& values) : TileReader(values, wholeTilesOf(values)) {}

Dims TileReader::Source::placeInFurtherRows(const Dims& at) const {
    if (!tile.region.contains({at.n, at.c, tile.region.origin.h, at.w})) {
        failOutsideTile();
    }
    Dims place = at - tile.region.origin;
    place.h = tile.rowInBuffer(at.h);
    return place;
}

}  // namespace tl
