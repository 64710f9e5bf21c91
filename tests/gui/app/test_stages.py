"""A lesson in the window: its stages, its questions, and making one."""

from dataclasses import replace

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from descent_lab.core.experiment import examples, storage

# f = x² + 4y² from (4, 1): the first run lands at (3, 0), and is within 0.1 of x* at step 13.
TOP = """format = 3
title = "Bowl"
notes = "The second run wins."
start = [4, 1]
[problem]
kind = "formula"
text = "x^2 + 4y^2"
[stop]
steps = 77
error = 0.1
[view]
tab = "path"
sliders = ["solver.0.learning_rate"]
[[solver]]
name = "gradient-descent"
learning_rate = 0.125
[[solver]]
name = "momentum"
learning_rate = 0.01
momentum = 0.1
"""
NEXT = 'question = "next"\nwhy = "It goes against the gradient."'
NUMBER = 'answer = "runs.0.steps"\ntolerance = 0'


def open_lesson(user, *stages, name="lesson.toml", top=TOP):
    tables = (f'[[stage]]\nsay = "Stage {k}."\n{stage}\n' for k, stage in enumerate(stages, 1))
    user.drop(user.write(name, top + "".join(tables)))
    assert not user.message
    settle(user)
    return user.window.bar


def settle(user):
    user.window.playback.settle()
    user.rest()


def turn(user, times=1):
    for _ in range(times):
        user.press("PgDown")
        settle(user)


def screen(user):
    state, bar = user.view_state, user.window.bar
    shown = state.step, state.steps, state.switches, state.selected.index, user.view.name
    return bar.sentence.text, bar.verdict.text(), user.experiment.source, shown


def test_the_first_screen_has_no_bar(user):
    assert not user.window.bar.isVisible()


def test_going_back_shows_what_each_stage_showed(user):
    changes = '"problem.text" = "x^2 + y^2", "view.tab" = "surface", "view.selected" = 1'
    later = f'set = {{ {changes}, "view.switches" = ["log-steps"] }}\nuntil = 5'
    bar = open_lesson(user, "until = 0", NEXT, later, "plots = false")
    seen = [screen(user)]
    for _ in range(4):
        turn(user)
        seen.append(screen(user))
    assert [each[3][0] for each in seen] == [0, 0, 1, 5, 5]
    assert seen[3][3][2:] == ({"log-steps"}, 1, "surface")
    assert not user.window.board.isVisible() and bar.height() > 0.8 * user.window.height()
    assert not bar.next.isEnabled()
    for earlier in reversed(seen[:-1]):
        user.click(bar.back)
        assert screen(user) == earlier
    assert not user.session.document.has_unsaved_changes(user.session.snapshot())


def test_nothing_shows_the_run_before_the_answer(user):
    bar = open_lesson(user, "until = 2", NUMBER)
    if not user.window.records.isVisible():
        user.press("R")
    for _ in range(2):  # the stage before the question keeps its secret too
        user.window.centre.setFocus()
        user.press("End", "Right", "Space")
        settle(user)
        assert user.view_state.step == 2
        assert [entry.trace.steps for entry in user.view_state.result.entries] == [2, 2]
        assert not {"13", "77"} & {cell for row in user.results() for cell in row}
        assert "below" not in str(user.results()) + str(user.window.strip.equations)
        assert not user.window.headline.notes.isVisible()
        assert not {"stopping", "rate-sweep"} & set(user.window.board.gallery.names)
        turn(user)
    assert bar.verdict.text() == "It is 13." and user.view_state.step == 77


def test_a_click_is_a_guess_and_does_not_move_the_start(user):
    bar, plot = open_lesson(user, NEXT), user.view.plot
    user.click(plot, plot.frame.place(3, 0.1))
    settle(user)
    assert bar.verdict.text() == "✓ Right. It lands at (3, 0)."
    assert (user.experiment.start, user.view_state.step) == ((4, 1), 1)
    assert bar.why.isVisible() and "against" in bar.why.text
    assert user.has_colour_at(plot, user.view_state.look.alarm, plot.frame.place(3, 0.1))
    user.type(user.window.sliders.form.controls["solver.0.learning_rate"].input, "0.2")
    assert bar.verdict.text() == "The settings have changed. It lands at (2.4, −0.6)."
    assert not bar.why.isVisible()
    user.press("Ctrl+Z")
    assert bar.verdict.text() == "✓ Right. It lands at (3, 0)." and bar.why.isVisible()
    assert user.window.strip.heading.startswith("Step 0 → 1")


def test_the_cross_takes_the_arrows_and_enter_from_a_focused_button(user):
    bar = open_lesson(user, NEXT)
    user.window.sidebar.solvers.cards[0].more.setFocus()
    user.press("Down", "Left", "Return")
    assert user.window.lesson.guess and "It lands at (3, 0)." in bar.verdict.text()


def test_a_landing_outside_the_view_is_brought_into_it(user):
    open_lesson(user, NEXT + '\nset = { "solver.0.learning_rate" = 0.8 }')
    plot = user.view.plot
    user.until(lambda: bool(plot.frame.holds(plot.frame.place(-2.4, -5.4))))


def test_every_question_is_answered_from_the_keyboard(user):
    goal = 'question = "goal"\nbelow = 0.1\nwithin = 12\nwhy = "Faster."'
    bar = open_lesson(user, NEXT, 'question = "winner"', NUMBER, goal)
    user.press("Left", "Left", "Down", "Return")
    x, y = user.window.lesson.guess
    assert x < 4 and y < 1 and "It lands at" in bar.verdict.text()
    settle(user)
    user.press("PgDown", "2", "Return")
    assert bar.verdict.text() == "You said: Momentum. First there: Gradient descent, at step 13."
    settle(user)
    user.press("PgDown", "1", "3", "0", "E", "-", "1", "Return")
    assert bar.verdict.text() == "✓ Right. It is 13."
    assert (user.window.board.enlarged, user.window.playback.speed) == (None, 1)
    settle(user)
    turn(user)
    assert "the goal is 0.1" in bar.verdict.text() and not bar.why.isVisible()
    for _ in range(40):
        if not bar.why.isVisible():
            user.press("Right")
    assert bar.verdict.text().startswith("✓ Reached.") and bar.why.text == "Faster."


def test_a_change_stays_with_its_stage_and_is_saved_there(user):
    open_lesson(user, "", "set = { start = [1, 1] }", "")
    turn(user)
    user.type(user.window.sliders.form.controls["solver.0.learning_rate"].input, "0.05")
    user.press("Ctrl+S")
    lesson = storage.load(user.folder / "lesson.toml")
    scenes = [lesson.at_stage(place) for place in range(3)]
    assert [each.runs[0].settings["learning_rate"] for each in scenes] == [0.125, 0.05, 0.125]
    assert [each.start for each in scenes] == [(4, 1), (1, 1), (1, 1)]


def test_a_stage_that_fails_is_named_and_stepped_over(user):
    bad, good = ('set = { "problem.text" = "x^2 + ' + end + '" }' for end in ("(", "y^2"))
    bar = open_lesson(user, "", bad, f'{good}\nanswer = "runs.0.stepz"')
    turn(user)
    assert user.message.startswith("Stage 2: ") and bar.sentence.text == "Stage 1."
    turn(user)
    assert bar.verdict.text().startswith("Stage 3: The result has no “runs.0.stepz”")


@pytest.mark.parametrize("keys", [(), ("F5",)])
def test_a_clicker_goes_through_a_folder(user, keys):
    storage.save(examples.example("beale").with_view(step=0), user.folder / "10-beale.toml")
    user.write("11-end.toml", TOP.replace("Bowl", "End"))
    bar = open_lesson(user, "until = 0", NEXT, name="2-bowl.toml")
    user.press(*keys)
    assert "1 of 3" in user.words(user.window.headline)
    turn(user, 3)
    assert user.experiment.example == "beale" and not bar.isVisible()
    user.press("PgDown", "PgDown", "PgDown")
    assert user.experiment.title == "End"
    user.press("PgUp", "PgUp")
    assert bar.sentence.text == "Stage 2." and bar.verdict.text() == "It lands at (3, 0)."
    assert "✓" not in user.words(user.window.headline)  # nothing was answered


def test_a_lesson_that_is_gone_through_keeps_its_tick(launch):
    def ticked(user):
        entries = (user.window.commands[f"lesson-{name}"].text() for name in examples.LESSONS)
        return [place for place, text in enumerate(entries) if "✓" in text]

    user = launch()
    user.press("Ctrl+PgDown")
    assert ticked(user) == []
    while user.experiment.example == examples.LESSONS[0]:
        if user.window.bar.answers.buttons and user.window.lesson.is_asking:
            user.press("1", "Return")
        turn(user)
    assert ticked(user) == [0] and user.window.bar.place.text().startswith("1 /")
    listed = user.sidebar.problem.examples
    assert "✓" in listed.itemText(listed.findData(examples.LESSONS[0]))
    user.window.close()
    assert ticked(launch()) == [0]


def test_presses_made_while_a_stage_is_on_its_way_all_count(user, gate):
    bar = open_lesson(user, *["until = 0"] * 4)
    gate.shut()
    user.is_patient = False
    user.press("PgDown", "PgDown", "PgDown", "PgUp")
    gate.open()
    user.until(lambda: bar.sentence.text == "Stage 3." and not user.session.is_pending)
    user.rest()
    assert bar.place.text() == "3 / 4"


def test_an_open_question_survives_a_change_of_language(user):
    open_lesson(user, "until = 0", NUMBER)
    turn(user)
    try:
        user.menu("View", "Language", "简体中文")
        user.find_parts()
        user.rest()
        assert (user.view_state.steps, user.window.bar.next.text()) == (0, "揭晓")
        user.press("1", "3", "Return")
        assert user.window.bar.verdict.text().startswith("✓")
    finally:
        user.window.language.apply("en")


def write_stage(user, keys, sentence, question=None, **typed):
    user.press(keys)
    user.come_back()
    dialog = QApplication.activeModalWidget()
    user.press("Ctrl+A")
    QTest.keyClicks(dialog.sentence, sentence)
    if question:
        user.pick(dialog.fields["question"], question)
    for key, text in typed.items():
        user.type(dialog.fields[key], text, then=None)
    answer = dialog.answer.text()
    user.click(user.button(dialog, "Done"))
    user.come_back()
    return answer


def test_a_lesson_is_made_in_the_window(user):
    def stages():
        return [(each.say, each.scene.start) for each in user.experiment.stages_as_left]

    bar, plot = open_lesson(user), user.view.plot
    user.press("Home", "Right", "Right")
    write_stage(user, "Ctrl+L", "One")
    assert (bar.sentence.text, user.experiment.stages[0].until) == ("One", 2)
    user.click(plot, plot.frame.place(2, 0.5))
    moved = user.experiment.start
    assert write_stage(user, "Ctrl+L", "Two", "Give a number", why="Since.").startswith("It is 1")
    assert stages() == [("One", (4, 1)), ("Two", moved)] and bar.answers.field.isVisible()
    write_stage(user, "Ctrl+Shift+L", "How many?")
    user.menu("Edit", "Move the stage earlier")
    whole = [("How many?", moved), ("One", (4, 1))]
    assert stages() == whole and bar.place.text() == "1 / 2"
    user.choose(bar.more, "Delete the stage")
    assert stages() == whole[1:] and user.view_state.steps > 2
    user.press("Ctrl+Z")
    assert stages() == whole and user.view_state.steps == 2
    user.press("Ctrl+S")
    assert storage.load(user.folder / "lesson.toml").stages[0].why == "Since."
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert not bar.isVisible() and user.view_state.steps == 77


def test_the_dialog_keeps_a_question_that_has_no_answer_open(user):
    user.open("valley")
    answer = write_stage(user, "Ctrl+L", "Get there.", "Reach a goal with the sliders")
    dialog = QApplication.activeModalWidget()
    assert "needs a value" in answer and not user.experiment.stages
    user.type(dialog.fields["below"], "1e-30")
    user.come_back()
    assert "the goal is" in user.window.bar.verdict.text() and user.window.sliders.isVisible()


def test_a_near_guess_stands_beside_the_truth_until_its_solver_goes(user):
    bar = open_lesson(user, 'answer = "runs.1.steps"')
    user.press("7", "5", "Return")
    assert bar.verdict.text() == "✓ Close enough: you said 75. It is 77."
    user.session.edit(replace(user.experiment, runs=user.experiment.runs[:1]))
    user.until(lambda: "has been removed" in bar.verdict.text())


def test_no_remark_or_theory_gives_an_answer_away(user):
    unstable = 'set = { "solver.0.learning_rate" = 0.26, "view.switches" = ["cost"] }'
    open_lesson(user, f'question = "winner"\nuntil = 3\n{unstable}')
    records = user.window.records
    if not records.isVisible():
        user.press("R")
    for is_shown in (False, True):
        assert ("unstable" in str(records.results.table.rows)) == is_shown
        assert ("Theoretical rate" in records.results.table.headers) == is_shown
        turn(user)


WALK = """format = 3
problem = { kind = "backprop" }
stop = { steps = 1 }
view = { tab = "walk", switches = ["phase=3"] }
solver = [{ name = "gradient-descent" }]
"""
DIRECT = """format = 3
problem = { kind = "data", pasted = "t,y\\n1,2\\n2,3\\n3,5" }
view = { tab = "direct-steps" }
solver = [{ name = "gradient-descent", learning_rate = 0.001 }]
"""


@pytest.mark.parametrize("top", [WALK, DIRECT], ids=["walk", "direct"])
def test_a_view_keeps_its_phase_until_the_answer(user, top):
    open_lesson(user, 'question = "winner"\nthen = 0', top=top)
    first, on = user.view.phase_index, user.button(user.view, "Next phase ›")
    user.press(".")
    assert user.view.phase_index == first and not on.isEnabled()
    turn(user)
    user.click(on)
    assert user.view.phase_index == first + 1


def test_a_press_is_not_spent_on_a_run_that_is_not_drawn(user):
    bar = open_lesson(user, "", "", top=DIRECT)
    user.window.playback.play()
    user.press("PgDown")
    assert bar.sentence.text == "Stage 2."


def test_a_goal_offers_the_solution_that_follows_or_else_its_hint(user):
    goal = 'question = "goal"\nbelow = 0.1\nwithin = 9\nwhy = "Faster."'
    bar = open_lesson(
        user, goal, 'set = { "solver.0.learning_rate" = 0.2 }', goal.replace("9", "2")
    )
    user.click(user.button(bar, "Show a solution"))
    assert bar.sentence.text == "Stage 2."
    assert bar.why.isVisible() and bar.why.text == "Faster."
    settle(user)
    turn(user)
    assert not bar.why.isVisible()
    user.click(user.button(bar, "Hint"))
    assert bar.why.isVisible()


def test_a_goal_made_at_a_question_plays_and_has_sliders(user):
    top = 'format = 3\nproblem = { kind = "formula", text = "x^2 + a*y^2", fixed = { a = 9 } }\n'
    open_lesson(user, NEXT, NEXT, top=top + 'solver = [{ name = "steepest-descent" }]\n')
    write_stage(user, "Ctrl+L", "Get there.", "Reach a goal with the sliders", below="1e-300")
    settle(user)
    assert user.view_state.step > 1 and "problem.a" in user.window.sliders.form.controls
    assert user.window.headline.title.text == "lesson"


def test_the_dialog_asks_what_becomes_of_the_solver_chosen(user):
    open_lesson(user)
    user.press("Ctrl+L")
    user.come_back()
    dialog = QApplication.activeModalWidget()
    user.pick(dialog.fields["question"], "Choose what happens")
    assert dialog.answer.text() == "The answer: It converges"
    user.pick(dialog.fields["run"], "Momentum")
    assert dialog.answer.text() == "The answer: It crawls, or stops short"
    user.pick(dialog.fields["question"], "Give a number")
    user.pick(dialog.fields["answer"], "x*: x")
    assert "x* stays on show" in dialog.answer.text()
    dialog.reject()


@pytest.mark.parametrize("question", [NEXT, 'question = "winner"\nwhy = "It is bolder."'])
def test_a_slide_stays_still_when_it_is_answered(user, question):
    open_lesson(user, question)
    user.press("F5")
    before = user.window.board.size()
    turn(user)
    assert user.window.bar.why.isVisible() and user.window.board.size() == before
