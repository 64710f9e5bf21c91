"""A restless user, who seldom waits for the worker."""

import gc
import random

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QDialog,
    QLineEdit,
    QMenu,
    QSlider,
    QTabBar,
    QToolButton,
    QWidget,
)

from descent_lab.core.basics.language import current_language
from descent_lab.core.experiment import examples
from descent_lab.gui.plotting.chart import Chart
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.sidebar.controls import TextField
from descent_lab.gui.sidebar.modifier_card import ModifierCard

TYPED = ["", "0", "1", "2", "7", "40", "0.3", "-1", "1e-300", "1e300", "nan", "two", "1, 2", "3,4"]
FORMULAS = ["x^2+y^4", "log(x)+y^2", "x+y", "x^^", "sqrt(x*y)", "x^2", "exp(x*y)", "1/x+y"]
ON_CARDS = ["gcv", "0,inf", "-1,1", "1,0", "x + y <= 1", "x = y", "a*exp(-k*x)", "a + b*x", "power"]
KEYS = "Space Left Right Home End + - T T Shift+T S H Q R 1 2 3 4 . , N P Ctrl+= Ctrl+- Ctrl+0 Tab"
TABLES = ["x,y\n1,2\n2,3\n4,4\n", "a,b,c\n1,2,3\n2,4,1\n3,6,2\n4,8,9\n", "no numbers", "1\n2\n"]
TABLES += ["x,error,y\n1,1,0\n2,2,1\n3,1,0\n4,3,1\n5,2,1\n6,1,1\n", "4 1 1\n1 3 2\n"]
TABLES += ["x,kind,y\n1,a,9\n2,b,5\n3,a,\n4,b,2\n5,a,1.5\n6,b,1.2\nTotal,,18.7\n"]
DIALOGS = ["title-and-notes", "stage-add", "keys", "about", "guide"]
EXPORTS = {"Ctrl+E": "png svg pdf", "Ctrl+Shift+E": "csv mat", "Ctrl+Shift+S": "toml"}


class Restless:
    def __init__(self, user, seed):
        self.user, self.window, self.random = user, user.window, random.Random(seed)
        self.within = None
        """The part of the window that the next action keeps to, if any."""
        self.weights = {
            self.example: 3,
            self.file: 4,
            self.menu: 5,
            self.add_modifier: 5,
            self.on_a_card: 7,
            self.switch_view: 6,
            self.on_the_data: 4,
            self.fold: 1,
            self.button: 6,
            self.type: 6,
            self.dropdown: 4,
            self.slide: 5,
            self.on_a_plot: 8,
            self.keys: 8,
            self.history: 5,
            self.export: 1,
            self.cancel: 2,
            self.appearance: 1,
        }

    def act(self):
        self.user.is_patient = self.random.random() < 0.3
        [action] = self.random.choices(list(self.weights), list(self.weights.values()))
        action()
        self.user.come_back()

    def some(self, kind, wanted=lambda widget: True):
        found = (self.within or self.window.centralWidget()).findChildren(kind)
        usable = [each for each in found if each.isVisible() and each.isEnabled() and wanted(each)]
        return self.random.sample(usable, min(1, len(usable)))

    def spot(self, widget):
        return self.random.random() * (widget.width() - 1), self.random.random() * widget.height()

    def example(self):
        self.window.documents.open_example(self.random.choice(examples.EXAMPLES))

    def file(self):
        index = self.random.randrange(len(TABLES) + 1)
        path = self.user.folder / (f"{index}.csv" if index < len(TABLES) else "out.toml")
        if index < len(TABLES) and not path.exists():
            path.write_text(TABLES[index])
        self.user.drop(path)

    def choose_from(self, menu):
        menu.aboutToShow.emit()
        entries = [each for each in menu.actions() if each.isEnabled() and "…" not in each.text()]
        for entry in self.random.sample(entries, min(1, len(entries))):
            self.choose_from(entry.menu()) if entry.menu() else entry.trigger()

    def menu(self):
        for button in self.some(QToolButton, QToolButton.menu):
            self.choose_from(button.menu())

    def add_modifier(self):
        self.choose_from(self.user.sidebar.problem.modifiers.add.menu())

    def inside(self, part):
        self.within = part
        self.random.choice([self.type, self.slide, self.dropdown, self.button, self.menu])()
        self.within = None

    def on_a_card(self):
        for card in self.some(ModifierCard):
            self.inside(card)

    def switch_view(self):
        for bar in self.some(QTabBar):
            self.user.click(bar, bar.tabRect(self.random.randrange(bar.count())).center().toTuple())

    def on_the_data(self):
        gallery = self.window.board.gallery
        if "data" not in gallery.names:
            return
        gallery.choose("data")
        view = gallery.current
        if self.random.random() < 0.5 or not view.grid.isVisible():
            self.inside(view)
            return
        cells = view.grid.viewport()
        spot = QPoint(self.random.randrange(250), self.random.randrange(120))
        self.user.click(cells, spot.toTuple())
        if view.grid.isVisible():  # something else may have opened meanwhile
            view.grid.customContextMenuRequested.emit(spot)
        if isinstance(menu := QApplication.activePopupWidget(), QMenu):
            self.choose_from(menu)
            menu.close()

    def fold(self):
        self.random.choice(list(self.window.folds.parts.values())).button.click()

    def button(self):
        kind = self.random.choice([QToolButton, QCheckBox])
        for button in self.some(kind, lambda each: "…" not in each.text()):
            if kind is QCheckBox or not button.menu():
                self.user.mouse(lambda *_, button=button: button.click(), button)

    def type(self):
        for field in self.some(QWidget, lambda each: isinstance(each, QLineEdit | TextField)):
            texts = FORMULAS if "^" in field.text() else TYPED + (ON_CARDS if self.within else [])
            field.setFocus()
            field.selectAll()
            QTest.keyClick(field, Qt.Key.Key_Delete)
            QTest.keyClicks(field, self.random.choice(texts))
            self.user.press(*self.random.choice([["Return"], ["Return"], ["Tab"], []]))

    def dropdown(self):
        for box in self.some(QComboBox):
            QTest.keyClick(box, self.random.choice([Qt.Key.Key_Down, Qt.Key.Key_Up]))

    def slide(self):
        for slider in self.some(QSlider):
            self.drag(slider)

    def drag(self, widget):
        start, *stops = (self.spot(widget) for _ in range(4))
        with self.user.holding(widget, start) as move:
            for spot in stops:
                if self.random.random() < 0.1:
                    self.random.choice([self.history, self.example])()
                move(spot)

    def on_a_plot(self):
        for plot in self.some(Plot):
            user, spot = self.user, self.spot(plot)
            match self.random.randrange(6):
                case 0:
                    user.scroll(plot, spot, self.random.choice([-9, -2, 1, 3, 30]))
                case 1:
                    user.double_click(plot, spot)
                case 2:
                    user.click(plot, spot, Qt.MouseButton.RightButton)
                case 3:
                    user.hover(plot, spot)
                case _:
                    self.drag(plot)

    def keys(self):
        self.window.centre.setFocus()
        self.user.press(self.random.choice(KEYS.split()))

    def history(self):
        self.user.press(self.random.choice(["Ctrl+Z", "Ctrl+Z", "Ctrl+Y"]))

    def export(self):
        keys = self.random.choice(list(EXPORTS))
        path = self.user.folder / f"out.{self.random.choice(EXPORTS[keys].split())}"
        impatience = QTimer(interval=self.random.choice([20, 1500]))
        impatience.timeout.connect(self.window.exports.cancel)
        impatience.start()
        self.user.is_patient = False
        self.user.with_file(keys, path)
        impatience.stop()

    def cancel(self):
        self.random.choice([self.window.session.cancel, lambda: self.user.press("Esc")])()

    def appearance(self):
        match self.random.randrange(4):
            case 0:
                self.window.appearance.set_theme(self.random.choice(["light", "dark"]))
            case 1:
                self.user.press("F5")
            case _ if not self.window.appearance.presenting:
                self.window.resize(self.random.randint(700, 1500), self.random.randint(400, 900))


class Thorough(Restless):
    """Also turns lessons, opens dialogs and changes the language."""

    def __init__(self, user, seed):
        super().__init__(user, seed)
        self.weights |= {self.stage: 5, self.dialog: 1, self.language: 0.3}

    def stage(self):
        self.user.press(self.random.choice(["PgDown", "PgDown", "PgUp"]))

    def dialog(self, command=None):
        def dismiss():
            for dialog in filter(QDialog.isVisible, self.window.findChildren(QDialog)):
                dialog.reject()

        QTimer.singleShot(0, dismiss)
        self.window.commands[command or self.random.choice(DIALOGS)].trigger()
        self.user.come_back()

    def language(self):
        self.window.language.changing.emit("zh" if current_language() == "en" else "en")
        QApplication.processEvents()
        self.user.find_parts()


def census():
    """How many widgets, graphics items and objects of Python's there are."""
    gc.collect()
    widgets = QApplication.allWidgets()
    items = sum(len(each.scene().items()) for each in widgets if isinstance(each, Chart))
    return len(widgets), items, len(gc.get_objects())
