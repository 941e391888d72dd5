#pragma once

#include <QProcess>
#include <set>

namespace tl::ui {

class Document;
class Evaluation;

/// A CPU's driver takes about a second for each program. This has those of the chain, and of the common
/// steps that may follow it, built in idle time. A process of its own does that, since the driver builds one
/// program at a time and cannot be interrupted.
class AheadBuilder : public QObject {
public:
    /// `program` is Tensorloupe's own.
    AheadBuilder(const Document& document, const Evaluation& side, const QString& program);
    ~AheadBuilder() override;

    bool isBuilding() const { return process_.state() != QProcess::NotRunning; }

private:
    void startIfWanted();

    const Document* document_;
    const Evaluation* side_;
    QProcess process_;
    /// The devices and the kinds of picture that have had their turn.
    std::set<QStringList> done_;
    QStringList newest_;
};

}  // namespace tl::ui
