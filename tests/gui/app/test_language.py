"""The window changes its language at once, loses nothing, and remembers the choice."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QDialogButtonBox

from descent_lab.core.basics.language import speaking
from descent_lab.core.experiment import examples
from descent_lab.gui.dialogs.guide import Guide


@pytest.fixture(autouse=True)
def back_to_english():
    with speaking("en"):
        yield


def switch(user, *path):
    user.menu(*path)
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    user.find_parts()
    user.rest()


def to_chinese(user):
    switch(user, "View", "Language", "简体中文")


def to_english(user):
    switch(user, "视图(V)", "语言", "English")


def qt_cancel():
    box = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    return box.buttons()[0].text()


def test_the_words_change_and_the_work_stays(user):
    first = user.experiment
    user.session.edit(replace(first, seed=7))
    user.rest()
    user.tab("Solution")
    user.window.playback.go_to(5)
    user.press("B")
    before = user.session.snapshot()

    to_chinese(user)
    assert user.window.windowTitle().startswith("课程矩阵")
    assert user.window.menuBar().actions()[0].text() == "文件(&F)"
    assert user.view_state.selected.label == "最速下降法"
    assert str(user.view_state.selected.trace.outcome.message) == "迭代满 30 次"
    assert qt_cancel().startswith("取消")
    assert user.session.snapshot() == before
    assert (user.view_state.step, user.sidebar.isVisible()) == (5, False)

    user.press("Ctrl+Z")
    assert user.experiment.seed == first.seed
    to_english(user)
    assert (user.view_state.selected.label, qt_cancel()) == ("Steepest descent", "Cancel")
    user.press("Ctrl+Y")
    assert user.experiment.seed == 7


def test_the_choice_is_remembered(launch):
    user = launch()
    to_chinese(user)
    user.window.close()
    with speaking("en"):
        assert launch().window.windowTitle().startswith("课程矩阵")


def test_a_switch_leaves_no_parts_behind(user):
    def count():
        return len(user.window.children()), len(user.window.actions())

    to_chinese(user)
    before = count()
    to_english(user)
    assert count() == before


def test_an_edit_in_hand_is_finished(user, gate):
    gate.shut()
    user.session.edit(replace(user.experiment, seed=7))
    user.window.language.changing.emit("zh")
    QApplication.processEvents()
    gate.open()
    user.find_parts()
    user.rest()
    assert (user.experiment.seed, user.view_state.selected.label) == (7, "最速下降法")


def test_a_table_that_awaits_an_answer_is_still_there(user):
    user.paste("name\tx\nann\t1\nbob\t2\n")
    draft = user.session.draft
    to_chinese(user)
    assert user.session.draft.experiment == draft.experiment
    assert "唯一的数值列" in str(user.session.draft.error)


def test_help_opens_the_chinese_guide(user):
    to_chinese(user)
    user.press("G")
    assert user.window.findChild(Guide).browser.toPlainText().startswith("实验指南")


def test_new_notes_leave_a_lesson_its_title_in_either_language():
    lesson = examples.example("zigzag")
    with speaking("zh"):
        edited = lesson.with_words(lesson.shown_title, "我的笔记")
    assert edited == replace(lesson, notes="我的笔记")
