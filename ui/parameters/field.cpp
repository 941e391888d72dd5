#include "ui/parameters/field.h"

#include "core/base/errors.h"
#include "ui/document/document.h"

namespace tl::ui {

void Binding::set(const std::optional<Value>& value) const {
    try {
        document->setValue(node, *parameter, value);
        report({});
    } catch (const UserError& error) {
        report(error.what());
    }
}

}  // namespace tl::ui
