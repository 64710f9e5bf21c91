"""Every view and the report, on problems that combine the features.

With DESCENT_LAB_SEEDS set, it takes every pair of the features, which needs minutes.
"""

import gc
import os

import pytest
from fixtures.crossing import FEATURES, SEEDS, Case, covering
from fixtures.driving import show
from PySide6.QtCore import QEvent

from descent_lab.gui.python.keywords import experiment_from_keywords

from .views.test_gallery import look_at_every_tab

CASES = [
    Case(kind="standardised", penalty="lasso", constraint="bounds", loss="huber", truth="truth"),
    Case(kind="system", penalty="ridge", constraint="inequality"),
]
if "DESCENT_LAB_SEEDS" in os.environ:
    OF_THE_PROBLEM = dict(list(FEATURES.items())[:7])
    CASES = [case for seed in SEEDS for case in covering(seed, OF_THE_PROBLEM)]


def mine(problem, x, rate=0.001):
    while True:
        x = x - rate * problem.grad(x)
        yield x


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_view_draws(user, case, monkeypatch):
    monkeypatch.setattr("descent_lab.gui.views.sweep._LINE_CELLS", 8)
    monkeypatch.setattr("descent_lab.core.analysis.stopping._MOST_STEPS", 30)
    solvers = ["gradient-descent:precondition=true", "fista:schedule=cosine,batch_size=8", mine]
    keywords = case.made().keywords | {"solvers": [*solvers, "bfgs"], "stop": {"steps": 5}}
    show(user.window, experiment_from_keywords(case.data, keywords))
    look_at_every_tab(user)


def test_pictures_from_python_leave_no_widget_behind(qapp, tmp_path):
    result = CASES[0].made().run(solvers="fista", stop={"steps": 2})
    before = len(qapp.allWidgets())
    for name in ("figure.svg", "figure.pdf"):
        result.export(tmp_path / name)
    result.report(tmp_path / "report.docx")
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert len(qapp.allWidgets()) <= before
