"""Each declared setting is saved, reopened and undone."""

import tomllib
from dataclasses import replace

import pytest
from fixtures.cases import FIXTURES, as_table
from PySide6.QtWidgets import QApplication

from descent_lab.core.basics.settings import (
    Number,
    OneOf,
    Switch,
    settings_of,
    values_of,
    variants_of,
    with_values,
)
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment, modifier_settings, read_run
from descent_lab.core.running import results
from descent_lab.core.solvers import SOLVERS
from descent_lab.core.sources.data import Data
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.python.keywords import keyword_names
from descent_lab.gui.style.look import LIGHT

TABLE = Data(pasted=as_table(t=[1, 2, 3, 4, 5, 6], w=[1, 2, 1, 3, 1, 2], y=[1, 3, 2, 6, 9, 14]))
SYSTEM = Data(pasted="A = [4 1; 1 3]\nb = [1; 2]\nx_true = [0; 1]")
ADDED = {
    "model": {"model": "y = a*exp(k*t)"},
    "fixed": {"model": "y = a*exp(k*t) + c", "fixed": "c=1"},
    "long_search": {"model": "y = a*exp(k*t)", "long_search": True},
    "range": {"model": "y = a*exp(k*t)", "range": (2, 5)},
    "derive": {"model": "y = a*exp(k*t)", "derive": ["doubling = log(2)/k"]},
    "absolute_sigma": {"sigma": "w", "absolute_sigma": True},
    "weights": {"weights": "w"},
    "sigma": {"sigma": "w"},
    "hold_out": {"hold_out": 0.3},
    "hold_out_seed": {"hold_out_seed": 5},
    "loss": {"loss": "huber"},
    "threshold": {"loss": "huber", "threshold": 0.7},
    "system": {"system": True},
    "ridge": {"ridge": "gcv"},
    "lasso": {"lasso": 0.1},
    "bounds": {"bounds": ["0,inf", "t=-1,1"]},
    "subject_to": {"subject_to": ["t + w <= 1", "t >= w"]},
    "truth": {"truth": "x_true"},
}


def other_values(owner):
    """Return for each setting, but those that choose a variant, a value that it doesn't have."""
    found = {}
    for key, spec in settings_of(owner).items():
        usual = values_of(owner)[key]
        match spec:
            case _ if key in variants_of(owner):
                found[key] = usual
            case Switch():
                found[key] = not usual
            case OneOf():
                found[key] = next(option for option in spec.options if option != usual)
            case Number():
                tried = (7, 8) if spec.whole else (0.95, 0.8, 12.5, -0.25)
                found[key] = next(x for x in tried if spec.low < x < spec.high and x != usual)
                found[key] /= 3 if key == "c1" else 1  # which must stay below c2
            case _:
                found[key] = f'“{key}” "\\\n'
    return found


@pytest.fixture
def survives(qapp, tmp_path):
    def check(source, change):
        view_state = ViewState(results.perform(Experiment(source, rules={"steps": 1})), LIGHT)
        session = Session(view_state, lambda: view_state.result.experiment.view)

        def after(act):
            act()
            while view_state.jobs.waiting:
                view_state.jobs.wait(seconds=120)
                QApplication.processEvents()
            return session.snapshot()

        try:
            before = session.snapshot()
            changed = after(lambda: session.edit(change(before)))
            assert changed != before
            assert replace(changed, source=source) == replace(change(before), source=source)
            session.save_at(tmp_path / "saved.toml")
            assert storage.load(tmp_path / "saved.toml") == changed
            assert after(session.undo) == before
            assert after(session.redo) == changed
        finally:
            view_state.jobs.close()
            view_state.deleteLater()

    return check


@pytest.mark.parametrize("key", modifier_settings())
def test_a_setting_of_the_problem(survives, key):
    assert key in keyword_names()
    source = SYSTEM if key in ("system", "truth") else TABLE
    survives(source, lambda experiment: experiment.with_modifier_settings(ADDED[key]))


@pytest.mark.parametrize("name", SOLVERS)
def test_the_settings_of_a_solver(survives, name):
    nested = variants_of(SOLVERS[name]).items()
    choices = [{key: each} for key, variants in nested for each in variants] or [{}]
    runs = [read_run(name, other_values(with_values(SOLVERS[name](), each))) for each in choices]
    survives(TABLE, lambda experiment: replace(experiment, runs=tuple(runs)))


def test_the_settings_of_the_experiment_and_its_figure(survives):
    def change(experiment):
        figure = with_values(experiment.figure, other_values(experiment.figure))
        slide = {"plots": ("tab", "error"), "sliders": ("problem.ridge",), "selected": 0}
        changed = with_values(experiment, other_values(experiment)).with_view(**slide)
        return replace(changed, figure=figure, start={"t": 2.0}, rules={"discrepancy": 9.0})

    survives(TABLE, change)


def test_a_second_format_file_has_each_setting_of_the_problem():
    keys = set()
    for path in (FIXTURES / "format-2" / "modifiers").glob("*.toml"):
        assert results.perform(storage.load(path)).entries
        keys |= tomllib.loads(path.read_text("utf-8"))["problem"].keys()
    newer = {"long_search", "range", "absolute_sigma", "derive"}
    assert keys >= modifier_settings().keys() - newer
