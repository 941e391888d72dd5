#pragma once

#include <filesystem>

#include "ui/parameters/field.h"

class QPushButton;

namespace tl::ui {

/// Chooses a kernel's file, starts one from the template, and opens it in the user's editor.
class SourceField : public Field {
public:
    explicit SourceField(const Binding& bound);

    void present(const FieldState& state) override;

private:
    void startFrom(const std::filesystem::path& path);

    QPushButton* file_;
    QPushButton* edit_;
    QString path_;
};

}  // namespace tl::ui
