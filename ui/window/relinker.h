#pragma once

#include <QObject>
#include <filesystem>
#include <vector>

namespace tl::ui {

class Document;
class Notice;

/// Tells of the files that steps name but that are gone, and offers to point the steps at their new place.
class Relinker : public QObject {
public:
    Relinker(Document& document, Notice& offer);

private:
    void look();
    /// The other missing files follow, where they have moved along with this one.
    void relink(const std::filesystem::path& lost, const std::filesystem::path& found);

    Document* document_;
    Notice* offer_;
    std::vector<std::filesystem::path> missing_;
};

}  // namespace tl::ui
