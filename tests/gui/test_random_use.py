"""Long use leaves the window sound, and no larger.

DESCENT_LAB_ACTIONS sets how many actions each session has, and DESCENT_LAB_SEEDS their seeds.
"""

import gc
import os
import sys
import threading

import pytest
from fixtures.driving import is_busy
from PySide6.QtWidgets import (
    QApplication,
)
from shiboken6 import isValid

from descent_lab.core.experiment.description import Run
from descent_lab.core.running import results
from descent_lab.core.sources.data_file import DataFile
from descent_lab.core.user_solvers.recorded import NAME, Recorded
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.plotting.trails import Trail
from descent_lab.gui.sidebar.controls import Field, TextField

from .restless import DIALOGS, Restless, Thorough, census

ACTIONS = int(os.environ.get("DESCENT_LAB_ACTIONS", 120))
SEEDS = os.environ.get("DESCENT_LAB_SEEDS", "1").split(",")


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    """A run with no step rule would take a million steps."""
    monkeypatch.setattr(results, "MAX_RECORDED", 12_000)


def check_at_rest(user):
    window, view_state = user.window, user.view_state
    window.centre.setFocus()
    user.rest()
    window.playback.pause()
    user.rest()
    assert "bug" not in user.message
    assert user.session.experiment == user.experiment
    assert not view_state.result.unfinished
    assert view_state.steps == view_state.result.steps
    counts = f"{view_state.step:,}", f"{view_state.steps:,}"
    assert window.transport.counter.text in ("step {} of {}".format(*counts), " / ".join(counts))
    shown = [(card.solver.name, card.shown.isChecked()) for card in user.cards]
    assert shown == [(run.solver, run.shown) for run in user.experiment.runs]
    assert window.commands["undo"].isEnabled() == user.session.can_undo
    fields = [*user.sidebar.findChildren(Field), *user.sidebar.findChildren(TextField)]
    assert not any(field.isModified() for field in fields)
    for plot in filter(Plot.isVisible, window.findChildren(Plot)):
        # Paths that were drawn in stretches differ at their joints, and in which is on top.
        has_paths = any(isinstance(item, Trail) for item in plot.still.items)
        assert user.stale_pixels(plot, roughly=has_paths) <= 200 * has_paths, plot.accessibleName()
        assert "Working…" not in user.drawn(plot).texts


def footprint(user):
    """Widgets, Python's blocks of memory and modules, back on one example with every view built."""
    user.is_patient = True
    for name in ("iris", "backprop", "rates", "study-time", "course"):
        user.open(name, rules={"steps": 9})
        for view in user.window.board.gallery.names:
            user.window.board.gallery.view(view)
    user.open("course", runs=())
    gc.collect()
    return len(QApplication.allWidgets()), sys.getallocatedblocks(), len(sys.modules)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_use(user, seed):
    restless, sizes, earlier = Restless(user, seed), [], set(threading.enumerate())
    for _ in range(2):
        for count in range(1, ACTIONS // 2 + 1):
            restless.act()
            if count % 15 == 0:
                check_at_rest(user)
        sizes.append(footprint(user))
    print(f"widgets, blocks and modules, half way and at the end: {sizes}")
    (widgets, blocks, modules), (later_widgets, later_blocks, later_modules) = sizes
    assert later_widgets <= widgets + 25  # lists and submenus are made when first needed
    # The history and the caches are still filling, and some modules are imported on first use.
    assert later_blocks - blocks < 50_000 + 1500 * (later_modules - modules)
    # The worker, the autosave and the disk.
    started = set(threading.enumerate()) - earlier
    assert sum(thread.name.startswith("descent-lab") for thread in started) <= 3


def test_the_same_work_again_takes_no_more_room(user, monkeypatch):
    monkeypatch.setattr("descent_lab.gui.model.session.MAX_UNDOS", 3)
    someone, window = Thorough(user, 0), user.window

    def tour():
        for theme in ("dark", "light"):
            someone.language()
            window.appearance.set_theme(theme)
        user.open("zigzag", staged=True)
        user.press("PgDown", "PgDown")
        user.open("three-points", "adam", "momentum")
        for view in ("surface", "fit", "path"):
            window.board.gallery.choose(view)
            user.rest()
        user.drag(user.view.plot, (150, 80), (160, 90))
        user.press("Ctrl+Z", "Ctrl+Y", "Ctrl+Z")
        for command in DIALOGS:
            someone.dialog(command)
        return census()

    tour()  # imports, and fills the caches
    (widgets, items, objects), (*later, later_objects) = tour(), tour()
    assert later == [widgets, items]
    assert later_objects - objects < 100, later_objects - objects


def test_iterates_that_cannot_be_read_let_an_assignment_come_to_rest(user):
    user.window.documents.open_example("homework-lab")
    user.rest()
    unread = Recorded(file=DataFile(user.write("steps.csv", "1,2\n2,3\n")))
    user.session.edit(user.experiment.adding(Run(NAME, origin=unread)))
    user.until(lambda: not is_busy(user.window), timeout=30_000)
    assert user.experiment.runs[-1].origin.fault


def test_a_menu_of_borrowed_commands_opens_again(user):
    user.open("zigzag", staged=True)
    first = user.choose(user.window.bar.more)
    assert first and user.choose(user.window.bar.more) == first
    assert all(map(isValid, user.window.commands.values()))
