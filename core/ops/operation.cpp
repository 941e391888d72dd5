#include "core/ops/operation.h"

#include <algorithm>
#include <functional>

#include "core/base/errors.h"
#include "core/base/nearest_name.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

template <class Item, class NameOf>
const Item& findNamed(const std::vector<Item>& items, NameOf nameOf, std::string_view what,
                      std::string_view name) {
    std::vector<std::string_view> known;
    for (const Item& item : items) {
        known.push_back(std::invoke(nameOf, item));
        if (known.back() == name) {
            return item;
        }
    }
    throw UserError(unknownName(what, name, known));
}

}  // namespace

const Parameter& Operation::parameter(std::string_view key) const {
    if (declaredParameter != nullptr && std::ranges::count(parameters, key, &Parameter::key) == 0) {
        return *declaredParameter;
    }
    return *findNamed(parameters, &Parameter::key, "key", key);
}

const Preset& Operation::preset(std::string_view presetName) const {
    return findNamed(presets, &Preset::name, "preset", presetName);
}

bool Operation::conditionHolds(const Parameter& row, const Values& values) const {
    if (!row.onlyWith) {
        return true;
    }
    const auto found = values.find(row.onlyWith->key);
    const std::optional<Value> choice =
        found != values.end() ? found->second : parameter(row.onlyWith->key).fallback;
    return choice && std::ranges::count(row.onlyWith->choices, std::get<std::string>(*choice)) > 0;
}

const std::vector<const Operation*>& allOperations() {
    static const std::vector<const Operation*> all{
#define TL_OPERATION(name) &operations::name(),
#include "core/ops/operation_list.inc"
#undef TL_OPERATION
    };
    return all;
}

const Operation& findOperation(std::string_view name) {
    return *findNamed(allOperations(), &Operation::name, "operation", name);
}

}  // namespace tl
