"""Contours are traced off the interface thread, and nothing waits for them but an export."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from descent_lab.core.analysis import contours
from descent_lab.core.running.trace import Trace
from descent_lab.gui.style.look import LIGHT


@pytest.fixture
def gate(monkeypatch):
    """While it is cleared, f over the plane takes for ever off the interface thread."""
    gate, heights_of = threading.Event(), contours.heights_of

    def held(setup):
        if threading.current_thread() is not threading.main_thread():
            gate.wait(60)
        return heights_of(setup)

    gate.set()
    monkeypatch.setattr(contours, "heights_of", held)
    yield gate
    gate.set()


def exported(plot):
    image = QImage(500, 400, QImage.Format.Format_RGB32)
    image.fill(0xFFFFFF)
    with QPainter(image) as painter:
        plot.export(painter, QRectF(image.rect()), LIGHT)
    return image


def shaded_share(image):
    rows = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1)
    return np.mean(rows != rows[0, 0])


@pytest.mark.parametrize("title", ["Path", "Surface"])
def test_the_last_picture_stays_and_an_export_is_whole(user, gate, title):
    user.open("rosenbrock")
    plot = user.tab(title).plot
    before = plot.grab().toImage()
    gate.clear()
    user.session.edit(replace(user.experiment, start=(-1.0, 3.6)))
    user.view_state.jobs.wait()
    user.until(lambda: bool(user.view_state.tracing.waiting))
    meanwhile, early = plot.grab().toImage(), exported(plot)
    assert shaded_share(meanwhile) > 0.3 * shaded_share(before)
    gate.set()
    user.rest()
    assert plot.grab().toImage() != meanwhile
    assert exported(plot) == early


def test_contours_arrive_during_a_long_run_which_the_worker_then_ends(user, monkeypatch):
    user.open("rosenbrock", "gradient-descent")
    plot, enders, end = user.tab("Path").plot, [], Trace.end

    def noted(trace, outcome):
        enders.append(threading.current_thread())
        end(trace, outcome)

    monkeypatch.setattr(Trace, "end", noted)
    user.session.edit(replace(user.experiment, start=(-4.0, 6.0), rules={"steps": 10**6}))
    user.until(lambda: not user.session.is_pending)
    (long,) = user.view_state.result.unfinished
    user.until(lambda: plot.shown.y.high > 6 and shaded_share(plot.grab().toImage()) > 0.5)
    assert long.outcome is None
    user.session.edit(replace(user.experiment, rules={"steps": 3}))
    user.rest()
    assert long.outcome.name == "cancelled"
    assert threading.main_thread() not in enders
