#pragma once

#include <QWidget>
#include <functional>

#include "core/ops/parameter.h"

namespace tl::ui {

class Document;

/// One parameter of one step: what a field shows, and where its edits go.
struct Binding {
    Document* document = nullptr;
    int node = 0;
    const Parameter* parameter = nullptr;
    /// Called after each edit with the reason why it was refused, or with nothing.
    std::function<void(const QString& refusal)> report;

    /// No value means the default.
    void set(const std::optional<Value>& value) const;
};

struct FieldState {
    /// The step's value, else the default. The numbers of a file are there once it has been read.
    std::optional<Value> value;
    bool isSet = false;
    /// The value is a default that follows the input or other parameters.
    bool isDerived = false;
    std::optional<Interval> slider;
    std::optional<TensorDesc> input;

    /// Null for no value, or one of another kind.
    template <class T>
    const T* as() const {
        return value ? std::get_if<T>(&*value) : nullptr;
    }
};

/// Edits one parameter. It keeps no value of its own: an edit goes to the document and comes back here.
class Field : public QWidget {
public:
    explicit Field(Binding binding) : binding_(std::move(binding)) {}

    virtual void present(const FieldState& state) = 0;
    /// A second part, which gets the card's whole width below the field. The editor takes it over.
    virtual QWidget* annex() const { return nullptr; }

protected:
    const Binding& binding() const { return binding_; }
    const Parameter& parameter() const { return *binding_.parameter; }

private:
    Binding binding_;
};

}  // namespace tl::ui
