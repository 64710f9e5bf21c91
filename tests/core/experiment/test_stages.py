"""Lessons in files: what a stage may set, what is saved, and what a question's answer is."""

from dataclasses import replace

import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian, performed

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.questions import read_question
from descent_lab.core.reporting.judging import fates, judge, numbers, read_number
from descent_lab.core.running.results import perform

# f = x² + 4y² from (4, 1). A rate η multiplies x by 1 − 2η and y by 1 − 8η.
TOP = """format = 3
start = [4, 1]
[problem]
kind = "formula"
text = "x^2 + 4y^2"
[stop]
steps = 30
[[solver]]
name = "gradient-descent"
learning_rate = 0.125
[[solver]]
name = "gradient-descent"
learning_rate = 0.2
"""
DATA = """format = 3
[problem]
kind = "data"
files = [{ shipped = "noisy-wave.csv" }]
degree = 3
[stop]
steps = 2
[[solver]]
name = "newton"
"""


@pytest.fixture
def load(tmp_path):
    def load(*stages, top=TOP):
        text = top + "".join(f'[[stage]]\nsay = "Look."\n{stage}\n' for stage in stages)
        (tmp_path / "lesson.toml").write_text(text, encoding="utf-8")
        return storage.load(tmp_path / "lesson.toml")

    return load


def scenes(lesson):
    return [lesson.at_stage(place).scene for place in range(len(lesson.stages))]


def saved(lesson, folder, **options):
    storage.save(lesson, folder / "saved.toml", **options)
    return storage.load(folder / "saved.toml")


def test_each_stage_starts_from_the_one_before(load):
    lesson = load(
        "",
        'set = { "solver.1.learning_rate" = 0.01, problem.ridge = 2, start = [1, 1] }',
        'unset = ["problem.ridge", "solver.0"]\n'
        'set = { "stop.error" = 0.1, "view.tab" = "surface", "solver.1.name" = "adam" }',
    )
    first, second, third = scenes(lesson)
    assert lesson.scene == first == load().scene
    assert (second.start, second.modifiers[0].ridge) == ((1, 1), 2)
    assert [run.solver for run in third.runs] == ["gradient-descent", "adam"]
    assert third.runs[0].settings == {"learning_rate": 0.01}
    assert (third.start, third.modifiers, third.view.tab) == ((1, 1), (), "surface")
    assert third.rules == {"steps": 30, "error": 0.1}


def test_a_stage_sets_a_held_name(load):
    top = TOP.replace('4y^2"', 'a*y^2"\nfixed = { a = 4 }')
    problem = perform(load("", 'set = { "problem.a" = 9 }', top=top).at_stage(1)).setup.problem
    assert problem.objective.value(np.array([1.0, 1.0])) == 10


@pytest.mark.parametrize("place", range(4))
def test_saving_at_any_stage_keeps_every_stage_and_the_change_made_there(load, tmp_path, place):
    lesson = load(
        'question = "choice"\nanswer = "runs.0.outcome"\nchoices = { steps = "Slow" }\nwhy = "So."',
        'set = { "problem.subject_to" = ["x >= 1"], "solver.0.stop.steps" = 3 }\nplots = false',
        'unset = ["solver.1", "problem.subject_to"]\nuntil = 4',
        'set = { "solver.1.name" = "bfgs", start = { y = 3 } }\nquestion = "next"\nthen = 9',
    )
    expected = scenes(lesson)
    expected[place] = replace(expected[place], seed=7).with_setting(0, "learning_rate", 0.01)
    changed = replace(lesson.at_stage(place), seed=7).with_setting(0, "learning_rate", 0.01)
    again = saved(changed, tmp_path)
    assert again.stage == 0 and scenes(again) == expected
    assert list(again.stages) == changed.stages_as_left


def test_data_that_was_read_or_embedded_is_so_in_every_stage(load, tmp_path):
    (tmp_path / "own.csv").write_text("t,y\n0,1\n1,3\n2,4\n3,8\n4,9\n", encoding="utf-8")
    top = DATA.replace('shipped = "noisy-wave.csv"', 'path = "own.csv"')
    lesson = perform(load("", "", 'set = { "problem.degree" = 1 }', top=top).at_stage(1)).experiment
    assert lesson.at_stage(0).runs_as(lesson)
    again = saved(lesson, tmp_path, embed_data=True)
    (tmp_path / "own.csv").unlink()
    assert [perform(again.at_stage(k)).setup.problem.size for k in range(3)] == [4, 4, 2]


def test_a_question_is_asked_where_the_same_runs_rested(load):
    asks = 'question = "next"'
    lesson = load("until = 3", asks, asks, f"{asks}\nset = {{ start = [1, 2] }}")
    assert [(s.until, s.rest) for s in lesson.stages] == [(3, 3), (3, 4), (4, 5), (0, 1)]
    assert [lesson.at_stage(k).secret_after for k in range(4)] == [3, 4, None, None]


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ('set = { "problem.condtion" = 1 }', "condtion"),
        ('set = { "solver.5.learning_rate" = 1 }', "no solver.5"),
        ('set = { "solver.0.learning_rate" = "fast" }', "fast"),
        ('set = { "view.plot" = [] }', "can't set “view.plot”"),
        ('set = { title = "Other" }', "can't set “title”"),
        ("set = 3", "must be a table"),
        ('unset = ["problem.ridge"]', "not set"),
        ("until = -1", "until must be"),
        ("untill = 1", "untill"),
        ('question = "essay"', "one of next, winner"),
        ('question = "number"', "“answer”"),
        ('question = "goal"', "“below”"),
        ('question = "next"\nbelow = 1', "no setting “below”"),
        ('question = "next"\nplots = false', "needs the plots"),
        ('question = "next"\nuntil = 5\nthen = 2', "before"),
    ],
)
def test_a_bad_stage_is_named(load, stage, words):
    with pytest.raises(InputError, match="Stage 2: ") as raised:
        load("", stage)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("keys", "right", "wrong", "truth"),
    [
        ({"question": "next"}, (3.1, 0.1), (3, 0.5), "It lands at (3, 0)."),
        ({"question": "next", "run": 1}, (2.4, -0.6), (3, 0), "It lands at (2.4, −0.6)."),
        ({"question": "winner"}, "1", "0", "Best at the end: Gradient descent, rate 0.2"),
        # 4 × 0.75¹³ < 0.1, and √17 × 0.6⁸ < 0.1.
        ({"question": "winner", "measure": "error", "below": 0.1}, "1", "0", "at step 8."),
        ({"answer": "runs.0.error"}, 4.2 * 0.75**30, 4.6 * 0.75**30, "It is 0.000714."),
        ({"answer": "runs.0.steps", "factor": 2}, 16.0, 61.0, "It is 30."),
        ({"answer": "exact.x.0"}, 0.0, 0.01, "It is 0."),
        (
            {"question": "choice", "answer": "runs.0.outcome", "choices": {"steps": "Slow"}},
            "steps",
            "diverged",
            "Slow",
        ),
    ],
)
def test_answers_come_from_the_run(load, keys, right, wrong, truth):
    question, result = read_question(keys), perform(load())
    verdicts = [judge(question, result, guess) for guess in (right, wrong, None)]
    assert [each.is_right for each in verdicts] == [True, False, False]
    assert truth in verdicts[0].truth


def test_a_goal_counts_the_steps(load):
    goal, result = {"question": "goal", "below": 0.1}, perform(load())
    reached = [judge(read_question(goal | {"within": k}), result, None).is_right for k in (12, 13)]
    assert reached == [False, True]


def test_a_run_that_diverges_does_not_win(load):
    result = perform(replace(load().with_setting(1, "learning_rate", 1e200), rules={"steps": 9}))
    assert judge(read_question({"question": "winner"}), result, "0").is_right
    assert judge(read_question({"question": "choice", **fates(result, 1)}), result, "diverges")[0]


@pytest.mark.parametrize(
    ("rate", "fate"),
    # y is multiplied by 1 − 8η, and every run is ended by its 30 steps.
    [
        (1e-7, "crawls"),
        (0.1, "converges"),
        (0.249, "crawls"),
        (0.25, "bounces"),
        (0.26, "diverges"),
    ],
)
def test_what_becomes_of_a_run_does_not_depend_on_the_rule_that_ends_it(load, rate, fate):
    result = perform(load().with_setting(0, "learning_rate", rate))
    question = read_question({"question": "choice", **fates(result, 0)})
    assert [key for key, _ in question.choices if judge(question, result, key)[0]] == [fate]


def test_noise_that_never_settles_bounces(load):
    noisy = DATA.replace("= 2", "= 3000").replace('"newton"', '"gradient-descent"\nbatch_size = 2')
    result = perform(load(top=noisy.replace("= 3\n[stop", "= 1\n[stop") + "learning_rate = 0.01\n"))
    assert judge(read_question({"question": "choice", **fates(result, 0)}), result, "bounces")[0]


@pytest.mark.parametrize(
    "path", ["runs.0.errors", "runs.0.label", "runs.__class__", "runs.0.x.0.y"]
)
def test_a_path_reaches_only_the_numbers_of_the_json(load, path):
    with pytest.raises(InputError, match=path):
        judge(read_question({"answer": path}), perform(load()), 1.0)


def test_every_number_on_offer_has_an_answer(load):
    result = perform(load(top=DATA))
    assert len(paths := numbers(result)) > 8
    assert all(judge(read_question({"answer": path}), result, None).truth for path in paths)


def test_numbers_are_read_as_people_write_them():
    ways = [
        "0.001",
        "1E-3",
        "10^-3",
        "10^(-3)",
        "1 × 10⁻³",
        "0.1*10**-2",
        "1/1000",
        "0.1 %",
        "0,1％",
        "0,001",
        "０．００１",
    ]
    assert [read_number(text) for text in ways] == [0.001] * len(ways)
    assert [read_number(text) for text in ("1,200", "−2", "-10^2", "10²")] == [1200, -2, -100, 100]
    for text in ("", "1,5,", "1/0", "nan", "%", "5%%", "1e999", "two"):
        with pytest.raises(InputError):
            read_number(text)


@pytest.mark.parametrize("measure", ["error", "gap", "objective"])
@pytest.mark.parametrize("seed", range(4))
def test_rounding_does_not_choose_the_winner(seed, measure):
    result = performed(Arrays(*gaussian(24, 3, seed)), "steepest-descent", "conjugate-gradient")
    found = judge(read_question({"question": "winner", "measure": measure}), result, "1")
    assert found == (True, "First there, but for rounding: Conjugate gradient, at step 3.")


def test_a_landing_may_be_given_as_all_of_x():
    a, b = gaussian(24, 3, 1)
    slope = a.T @ b
    x = slope * (slope @ slope) / np.sum((a @ slope) ** 2)
    question, result = (
        read_question({"question": "next"}),
        performed(Arrays(a, b), "steepest-descent"),
    )
    assert judge(question, result, tuple(x)).is_right
    assert not judge(question, result, tuple(x / 2)).is_right
    assert f"x = ({x[0]:.3g}, ".replace("-", "−") in judge(question, result, None).truth


@pytest.mark.parametrize("typed", ["30次", "30 步", "30 steps", "30 Iterations"])
def test_a_count_may_say_what_it_counts(typed):
    assert read_number(typed) == 30


def test_the_answer_has_the_digits_that_decide_the_mark(load):
    question, result = read_question({"answer": "runs.0.error", "tolerance": 0.01}), perform(load())
    truth = 4 * 0.75**30
    for guess in truth * np.array([0.9899, 0.9901, 1.0099, 1.0101]):
        is_right, said = judge(question, result, float(guess))
        shown = float(said.removeprefix("It is ").removesuffix("."))
        assert (
            is_right == (abs(guess - truth) <= truth / 100) == (abs(guess - shown) <= shown / 100)
        )
