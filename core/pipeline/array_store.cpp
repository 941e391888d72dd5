#include "core/pipeline/array_store.h"

#include <algorithm>

#include "core/io/load.h"

namespace tl {

Values ArrayStore::bind(Values values) {
    for (auto& [key, value] : values) {
        if (auto* array = std::get_if<ArrayValue>(&value); array && !array->path.empty()) {
            *array = load({array->path, array->entry});
        }
    }
    return values;
}

void ArrayStore::keepOnly(const Pipeline& pipeline) {
    const std::vector<FileRef> named = filesNamedBy(pipeline);
    std::erase_if(loaded_, [&](const auto& entry) {
        return std::ranges::count(named, entry.first, &FileRef::text) == 0;
    });
}

const ArrayValue& ArrayStore::load(const FileRef& file) {
    // A file that cannot be examined matches nothing here, and loading it then says why.
    const FileStamp stamp = FileStamp::of(file.path);
    const auto found = loaded_.find(file.text());
    if (found != loaded_.end() && found->second.stamp == stamp) {
        return found->second.value;
    }
    ArrayValue value = ArrayValue::of(loadArray(file));
    value.path = file.path;
    value.entry = file.entry;
    return loaded_.insert_or_assign(file.text(), Loaded{stamp, std::move(value)}).first->second.value;
}

std::vector<FileRef> filesNamedBy(const Pipeline& pipeline) {
    std::vector<FileRef> files;
    for (const Step& step : pipeline.steps) {
        for (const auto& [key, value] : step.values()) {
            if (const auto* array = std::get_if<ArrayValue>(&value); array && !array->path.empty()) {
                files.push_back({array->path, array->entry});
            }
        }
    }
    return files;
}

}  // namespace tl
