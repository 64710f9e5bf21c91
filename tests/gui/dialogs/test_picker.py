import numpy as np
import pytest
from scipy.io import savemat

from descent_lab.core.files.choice import GENERATED
from descent_lab.gui.dialogs.picker import AS_B, IN_A

RANDOM = np.random.default_rng(1)
P, Q, Y = (RANDOM.standard_normal(shape) for shape in ((8, 3), (8, 4), (8, 2)))


def asked(user, **variables):
    savemat(user.folder / "several.mat", variables)
    user.drop(user.folder / "several.mat")
    return user.window.documents.picker


def tick(user, picker, name, place):
    box = picker.tree.visualRect(picker.tree.indexFromItem(picker.items[name], place))
    user.click(picker.tree.viewport(), (box.left() + 9, box.center().y()))


def choose(user, picker, matrix, target):
    for name in set(picker.choice.matrix) ^ set(matrix):
        tick(user, picker, name, IN_A)
    if picker.choice.target != target:
        picker.items[target.partition(":")[0]].setExpanded(True)
        tick(user, picker, target, AS_B)
    user.click(picker.use)
    user.come_back()


def shown_solution(user):
    rows = user.rows(user.tab("Solution").numbers)
    return pytest.approx([user.number(row["exact x*"]) for row in rows], abs=1e-8)


def test_rivals_are_never_guessed_between(user):
    picker = asked(user, P=P, Q=Q, Y=Y, words="text")
    assert [picker.items["Q"].text(3), user.experiment.title] == ["8×4", "Course matrix"]
    choose(user, picker, ["Q"], "Y:2")
    assert user.window.documents.picker is None
    assert np.linalg.lstsq(Q, Y[:, 1])[0] == shown_solution(user)
    user.click(user.sidebar.problem.change)
    user.come_back()
    choose(user, user.window.documents.picker, ["P"], "Y:1")
    assert np.linalg.lstsq(P, Y[:, 0])[0] == shown_solution(user)
    user.press("Ctrl+Z")
    assert "Y:2 against Q" in user.words(user.sidebar)


def test_a_generated_b_is_labelled(user):
    choose(user, asked(user, P=P.repeat(2, axis=1)[:6]), ["P"], GENERATED)
    assert "generated" in user.sidebar.problem.notices.text()


def test_transposing(user):
    picker = asked(user, P=P[:3], Q=Q[:3, 1:], y=Y[:3, 0])
    user.click(picker.transpose)
    choose(user, picker, ["P"], "y")
    assert np.linalg.solve(P[:3].T, Y[:3, 0]) == shown_solution(user)


def test_an_unusable_choice_keeps_it_open_with_the_reason(user):
    picker = asked(user, P=P, Q=Q, y=Y[:, 0], short=np.arange(5.0))
    choose(user, picker, ["P"], "short")
    assert "8" in picker.alarm.text()
    assert picker.alarm.isVisible()
    user.press("Esc")
    assert (user.window.documents.picker, user.session.can_undo) == (None, False)
