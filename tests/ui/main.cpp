#include <QApplication>
#include <QSettings>
#include <QTest>

#include "tests/support/environment.h"
#include "tests/ui/suites.h"
#include "ui/document/background.h"

int main(int argc, char** argv) {
    const tl::test::ScratchDir settings;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path().c_str());
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("tensorloupe");

    QStringList arguments = QApplication::arguments();
    tl::test::WindowTest window;
    tl::test::NoDriverTest noDriver;
    QObject* suite = arguments.removeOne("--no-driver") ? static_cast<QObject*>(&noDriver) : &window;
    const int failures = QTest::qExec(suite, arguments);
    tl::ui::finishBackgroundWork();
    return failures;
}
