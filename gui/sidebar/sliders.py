"""Shows the few sliders that an experiment puts with its figure."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QApplication, QMenu
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.gui.model.session import Session
from descent_lab.gui.sidebar.card import Form
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.style.look import tinted
from descent_lab.gui.widgets.menus import add_checkable, add_submenu


class Sliders(Section):
    """The sliders repeat settings of the sidebar, which is hidden on a projector."""

    def __init__(self, session: Session, settings: Callable[[], dict[str, Adjustable]]) -> None:
        """Choose among `settings`, which are the sidebar's, by their names in saved files."""
        super().__init__(session)
        self._settings, self.form = settings, Form(self, columns=2)
        self.lay_out(self.form)
        self.setContentsMargins(4, 2, 4, 2)
        self.hide()
        self._colours: dict[str, int] = {}
        self._is_upright = False
        session.edited.connect(self.refresh)
        session.committed.connect(self.refresh)
        session.view_state.changed.connect(self._restyle)

    @override
    def refresh(self) -> None:
        names, runs = self.experiment.view.sliders, self.experiment.runs
        offered = self._offered() if names else {}
        chosen = {name: offered[name] for name in names if name in offered}
        focus = QApplication.focusWidget()
        if focus and self.isAncestorOf(focus) and chosen.keys() != self.form.controls.keys():
            focus.clearFocus()  # or Qt would pass it to a control that takes the playback keys
        self.form.present(chosen)
        self._colours = {
            name: runs[setting.run].colour
            for name, setting in chosen.items()
            if setting.run is not None
        }
        self._restyle()
        self.set_upright(self._is_upright)
        self.setVisible(bool(chosen))

    def of_run(self, run: int | None) -> list[str]:
        """Name the settings that a goal may slide, of one run or with None of the problem."""
        own = (name for name, setting in self._offered().items() if setting.run == run)
        return [name for name in own if not name.endswith("batch_size")]

    def take_focus(self) -> None:
        """Give the arrow keys to the first slider."""
        if first := next(filter(None, (each.slider for each in self.form.controls.values())), None):
            first.setFocus()

    def set_upright(self, is_upright: bool) -> None:
        """Stand in a narrow column beside the figure, or else lie in rows under it."""
        self._is_upright = is_upright
        self.form.set_columns(1 if is_upright or len(self.form.controls) < 2 else 2)
        for control in self.form.controls.values():
            control.set_stacked(is_upright)

    def _restyle(self) -> None:
        for name, colour in self._colours.items():
            control = self.form.controls[name]
            sheet = tinted(self.session.view_state.look.colour(colour))
            if sheet != control.styleSheet():
                control.setStyleSheet(sheet)

    def add_to_menu(self, menu: QMenu) -> None:
        """Offer the choice of sliders in a plot's own menu, which a projector shows too."""
        add_submenu(menu, tr("Sliders with the figure"), self.fill_menu)

    def fill_menu(self, menu: QMenu) -> None:
        """List each setting that has a slider, ticked if that stands with the figure."""
        for name, setting in self._offered().items():
            is_chosen = name in self.experiment.view.sliders
            add_checkable(menu, str(setting.spec.label), is_chosen, partial(self._toggle, name))
        if menu.isEmpty():
            menu.addAction(tr("Nothing here has a slider")).setEnabled(False)

    def _offered(self) -> dict[str, Adjustable]:
        """Return the settings that slide, labelled so that they make sense outside their cards."""
        sliding = {name: setting for name, setting in self._settings().items() if setting.slides}
        runs = {setting.run: setting.owner for setting in sliding.values() if setting.owner}
        namesakes = Counter(runs.values())
        for name, setting in sliding.items():
            if setting.run is not None:
                owner = setting.owner
                if namesakes[owner] > 1:
                    owner = f"{owner} ({setting.run + 1})"
                text = tr("{solver}: {setting}", solver=owner, setting=setting.spec.label)
                sliding[name] = replace(setting, spec=replace(setting.spec, label=text))
        return sliding

    def _toggle(self, name: str) -> None:
        names = self.experiment.view.sliders
        others = tuple(other for other in names if other != name)
        self.edit(self.experiment.with_view(sliders=others if name in names else (*names, name)))
