"""Real GTK and Qt programs. None of them is given a display."""

from packages import Debian
from stage import crash
from truth import case, says

GTK = Debian("debian-gtk", "gtk-3-examples")
QT = Debian("debian-qt", "qdbus-qt5 qmlscene")
QMLSCENE = "$ROOT/usr/lib/qt5/bin/qmlscene"

case("gtk-no-display", [GTK, GTK], crash("G_DEBUG=fatal-warnings GDK_BACKEND=x11 gtk3-icon-browser"),
     "abort trap", says(r"WARNING \*\*: \S+ (.*\w)"), vague="illegal-instruction")
case("qt-no-platform", [QT, QT], crash(f"{QMLSCENE} -platform absent"), "abort",
     says(r"(This application failed to start because no Qt platform plugin)"),
     stale=r"(Could not find the Qt platform plugin)")
