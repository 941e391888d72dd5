#pragma once

#include <QProcess>
#include <set>

namespace tl::ui {

class Document;
class Evaluation;

/// A CPU's driver takes about a second for each program. While the window rests, this has those of common
/// steps built for the chain's result. A process of its own does that, since the driver builds one program at
/// a time and cannot be interrupted.
class AheadBuilder : public QObject {
public:
    /// `program` is Tensorloupe's own.
    AheadBuilder(const Document& document, const Evaluation& side, const QString& program);
    ~AheadBuilder() override;

    bool isBuilding() const { return process_.state() != QProcess::NotRunning; }

private:
    void startIfResting();

    const Document* document_;
    const Evaluation* side_;
    QProcess process_;
    /// The devices and the kinds of picture that have had their turn.
    std::set<QStringList> done_;
};

}  // namespace tl::ui
