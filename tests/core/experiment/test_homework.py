"""Variants, hand-ins and marks, against NumPy and against sums done by hand."""

import hashlib
import json
import tomllib
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat
from scipy.sparse.linalg import cg

import descent_lab as dl
from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import examples, homework, storage, user_runs
from descent_lab.core.experiment.assignment import Assignment, normal_number, read_task
from descent_lab.core.experiment.description import Stage
from descent_lab.core.experiment.questions import Question
from descent_lab.core.reporting.judging import look_up
from descent_lab.core.reporting.marks import judged, mark, survey
from descent_lab.core.running.results import perform
from descent_lab.gui.app import cli

LAB = """format = 3
[problem]
kind = "data"
files = [{ shipped = "course.npz" }]
[stop]
steps = 30
[[solver]]
name = "steepest-descent"
[assignment]
vary = true
[[question]]
name = "error"
ask = "How far from x* does it stop?"
answer = "runs.0.error"
tolerance = 1e-4
points = 2
[[question]]
name = "code"
ask = "Write steepest descent."
matches = "steepest-descent"
points = 3
"""
SOLVER = """from helper import length
def mine(problem, x, share=1.0):
    while True:
        g = problem.grad(x)
        x = x - share * length(problem.A, g) * g
        yield x
"""
HELPER = "# coding: gbk\n# 步长\ndef length(A, g):\n    return g @ g / ((A @ g) @ (A @ g))\n"
RANDOM = np.random.default_rng(0)
TALL, WIDE = RANDOM.normal(size=(12, 4)), RANDOM.integers(-9, 9, (4, 7)).astype(float)
TABLE = "t,kind,y\n" + "".join(f"{t},{'abc'[t % 3]},{9 / (1 + t):.3f}\n" for t in range(12))


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"lab.toml": LAB, "mine.py": SOLVER, "t.csv": TABLE}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "helper.py").write_text(HELPER, encoding="gbk")
    return storage.load(tmp_path / "lab.toml")


def as_assignment(experiment, *tables):
    tasks = (read_task({"name": f"q{k}", "ask": "?", **each}) for k, each in enumerate(tables))
    return replace(experiment, assignment=Assignment(tuple(tasks), vary=True))


def setup_of(experiment, number):
    own = homework.issued(as_assignment(experiment), number)
    return perform(replace(own, runs=())).setup


def data_of(experiment, number):
    return setup_of(experiment, number).problem.observations


def descent(data, steps=30):
    xs = [np.zeros(data.a.shape[1])]
    for _ in range(steps):
        g = data.a.T @ (data.a @ xs[-1] - data.b)
        xs.append(xs[-1] - g @ g / np.sum((data.a @ g) ** 2) * g)
    return np.array(xs)


def error_of(data):
    return np.linalg.norm(descent(data)[-1] - np.linalg.lstsq(data.a, data.b)[0])


def test_a_number_gives_the_same_data_for_good(lab):
    data = data_of(lab, "001")
    numbers = np.concatenate([data.a.ravel(), data.b]).astype("<f8").tobytes()
    assert hashlib.sha256(numbers).hexdigest()[:16] == "228cf1efec0bbe17"
    split = data_of(homework.paper_of(lab).with_modifier_settings({"hold_out": 0.1}), "001")
    assert split.held_out.row_numbers.tolist() == [2, 4, 7, 11, 36]
    tuning = homework.issued(examples.example("homework-tuning"), "001")
    assert (tuning.start, tuning.source.held) == ((9.55, 1.51), {"a": 4.98})


def test_only_another_number_is_another_student():
    assert {normal_number(text) for text in ("s01-2", " Ｓ０１－２\u3000", "S 01–2\u200b")} == {
        "S01-2"
    }
    assert normal_number("001") != normal_number("1")


@pytest.mark.parametrize(
    "a", [TALL, WIDE, TALL[:, [0, 1, 1, 2]], sparse.csr_array(np.triu(TALL)), TALL * 1e-150]
)
def test_shape_rank_zeros_and_condition_are_kept(a):
    experiment = dl.run(a, np.arange(a.shape[0]), stop="steps=1").recorded.experiment
    plain, solutions = sparse.csr_array(a).toarray(), []
    rank = np.linalg.matrix_rank(plain)
    for number in "123":
        setup = setup_of(experiment, number)
        own = setup.problem.observations.a
        assert sparse.issparse(own) == sparse.issparse(a)
        own = sparse.csr_array(own).toarray()
        assert np.array_equal(own == 0, plain == 0) and setup.problem.linear.exact.rank == rank
        ratios = (np.linalg.svd(own)[1] / np.linalg.svd(plain)[1].clip(1e-300))[:rank]
        assert (ratios > 0.87).all() and (ratios < 1).all()
        solutions.append(setup.reference.x[0])
    assert len({f"{x:.3e}" for x in solutions}) == 3


@pytest.mark.parametrize(
    "options", [{"matrix": "t", "degree": 3}, {"matrix": "t,kind"}, {"model": "y = a/(c + t)"}]
)
def test_columns_keep_their_meaning(lab, options):
    experiment = dl.run("t.csv", target="y", stop="steps=1", **options).recorded.experiment
    plain, own = data_of(experiment, ""), data_of(experiment, "7")
    assert np.array_equal(own.a, plain.a) and own.names == plain.names
    assert np.count_nonzero(own.b != plain.b) == len(own.b)


def test_classes_a_definite_system_and_a_whole_power_stay_so():
    plain, own = (data_of(examples.example("boundary"), number) for number in ("", "7"))
    assert np.array_equal(own.b, plain.b) and (own.a[:, 0] == 1).all()
    assert not np.array_equal(own.a, plain.a)
    gram = TALL.T @ TALL
    system = data_of(dl.run(gram, np.ones(4), system=True).recorded.experiment, "7").a
    assert np.array_equal(system, system.T) and not np.array_equal(system, gram)
    formula = dl.run(formula="x^n + a*y^(2*m)", fixed="n=4,m=1,a=3", start=(-1, 1), stop="steps=1")
    held = homework.issued(as_assignment(formula.recorded.experiment), "7").source.held
    assert (held["n"], held["m"]) == (4, 1) and 0 < abs(held["a"] - 3) <= 0.75


@pytest.mark.parametrize(("name", "reason"), [("iris", "no numbers"), ("deblurring", "true x")])
def test_what_cannot_be_varied_is_refused(name, reason):
    with pytest.raises(InputError, match=reason):
        survey(as_assignment(examples.example(name)))


def test_the_survey_finds_answers_that_are_missing_shared_or_rounding():
    paths = ("runs.0.error", "runs.0.steps", "runs.4.error")
    tables = [{"answer": path, "tolerance": 1e-4} for path in paths]
    found = survey(as_assignment(examples.example("course"), *tables))
    assert found.keys() == {"q1", "q2"} and "100%" in found["q1"] and "no answer" in found["q2"]
    solved = dl.run(TALL, np.ones(12), solver="conjugate-gradient").recorded.experiment
    assert "rounding" in survey(as_assignment(solved, tables[0]))["q0"]


def test_the_command_line_hands_in_work_that_opens_anywhere(lab, tmp_path, capsys):
    answer = f"error={error_of(data_of(lab, '001')):.5f}".replace(".", ",")
    typed = ["lab.toml", "--student-number", "００１", "--answer", answer, "--solver", "mine.py"]
    assert cli.main(["run", *typed, "--stop", "steps=3", "--hand-in", "001.toml", "--json"]) == 0
    assert [each["points"] for each in json.loads(capsys.readouterr().out)["questions"]] == [2, 3]
    for name in ("mine.py", "helper.py", "lab.toml"):
        (tmp_path / name).unlink()
    assert "path" not in (tmp_path / "001.toml").read_text(encoding="utf-8")
    work = storage.load(tmp_path / "001.toml")
    assert work.runs[0].solver_file.texts() == {"mine.py": SOLVER, "helper.py": HELPER}

    def marked(work):
        return mark(
            lab, work.student_number, work.assignment.answers, homework.own_runs(work, True)
        )

    assert [each.points for each in marked(work)] == [2, None]
    allowed = user_runs.allowing_code(work)
    assert [each.points for each in marked(allowed)] == [2, 3]
    assert (
        "step 1" in (why := marked(allowed.with_setting(0, "share", 0.5))[1].why) and "0.5" in why
    )
    moved = homework.with_number(work, "002")
    assert moved.assignment.stale("002") == {"error": "001"} and marked(moved)[0].points == 0


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("lab.toml --student-number 1 --answer eror=1", "one of error, code"),
        ("lab.toml --student-number 1 --answer error=big", "must be a number"),
        ("lab.toml --student-number 1 --answer code=1", "--solver"),
        ("lab.toml --answer error=1", "--student-number"),
        ("lab.toml --hand-in a.toml", "student number"),
        ("t.csv --hand-in a.toml", "no assignment"),
    ],
)
def test_the_command_line_refuses(lab, typed, reason, capsys, tmp_path):
    assert cli.main(["run", *typed.split()]) == 2
    assert reason in capsys.readouterr().err and not (tmp_path / "a.toml").exists()


def test_python_hands_in_and_tells_nothing_where_checking_is_off(lab, tmp_path):
    (tmp_path / "lab.toml").write_text(LAB.replace("vary", "check = false\nvary"), "utf-8")
    result = dl.run("lab.toml", student_number="7", answer={"error": 1.49}, hand_in="7.toml")
    assert result.runs[0].error[-1] == pytest.approx(error_of(data_of(lab, "7")))
    assert [each["status"] for each in result.to_dict()["questions"]] == [None, None]
    assert storage.load(tmp_path / "7.toml").assignment.answers == {"error": "1.49"}


def test_iterates_must_be_ones_own_and_enough(lab, tmp_path):
    own, other = descent(data_of(lab, "1")), descent(data_of(lab, "2"))
    for history, points in ((own, 3), (own[1:11], 3), (own[:4], 0), (other, 0), (own[5:], 0)):
        savemat(tmp_path / "h.mat", {"X": history.T})
        assert mark(lab, "1", {}, [user_runs.recorded_run("h.mat")])[1].points == points


@pytest.mark.parametrize("name", ["../a.py", "/a.py", "C:a.py", "a.txt", "a\\b.py"])
def test_carried_code_stays_in_its_folder(lab, name, tmp_path):
    document = tomllib.loads(LAB)
    document["solver"].append({"name": "mine", "code": {name: ""}})
    with pytest.raises(InputError, match="plain names"):
        storage.from_document(document, tmp_path)


@pytest.mark.parametrize("name", examples.ASSIGNMENTS)
def test_the_shipped_assignments_draw_no_warning(name):
    assert survey(examples.example(name)) == {}


def textbook(own):
    (x, y), a = own.start, own.source.held["a"]
    return {
        "step": f"({(1 - 0.01 * a) * x}, {(1 - 0.09 * a) * y})",
        "error": f"{x * (1 - 0.01 * a) ** 80:.3g}",
        "rate": f"rate={1 / (10 * a)}",
        "momentum": f"学习率={1 / (8 * a)}, Momentum: momentum=0.25",
    }


def test_a_neighbour_s_tuning_mostly_fails():
    paper = examples.example("homework-tuning")
    copies = (mark(paper, str(k), textbook(homework.issued(paper, str(k + 1)))) for k in range(12))
    assert np.mean([sum(each.points for each in marks) for marks in copies]) < 3


def test_a_stage_s_question_follows_its_solver_too():
    scene = homework.paper_of(examples.example("homework-tuning")).scene
    lesson = scene.with_stages(
        [Stage("", scene, 0, question=Question("number", answer="runs.1.error"))], 0
    )
    for edit in (lesson.removing(0), lesson.with_run(0, shown=False)):
        question = homework.followed(lesson, edit).stages[0].question
        assert look_up(question, perform(edit)) == perform(scene).entries[1].trace["error"][-1]


def goal(below, within, **more):
    return {"question": "goal", "run": 1, "below": below, "within": within, **more}


def test_the_survey_finds_goals_that_are_impossible_or_shared():
    paper = homework.paper_of(examples.example("homework-tuning"))
    tables = goal(1e-3, 2), goal(1e-3, 40), goal(1e-9, 2, measure="gap")
    found = survey(as_assignment(paper, *tables))
    assert "no way" in found["q0"] and "100%" in found["q1"] and "no way" in found["q2"]


def test_no_stopping_rule_cuts_a_goal_short():
    paper = homework.paper_of(examples.example("homework-tuning"))
    paper = as_assignment(replace(paper, rules={"objective-drop": 0.1}), goal(1e-10, 42))
    typed = textbook(homework.issued(paper, "1"))["momentum"]
    assert mark(paper, "1", {"q0": typed})[0].points == 1
    assert "stopping rule" in survey(paper)["q0"]


def test_each_solver_question_judges_its_own_run(lab, tmp_path):
    solvers = "steepest-descent", "conjugate-gradient"
    paper = as_assignment(homework.paper_of(lab), *({"matches": name} for name in solvers))
    data = data_of(paper, "1")
    xs, gram = [np.zeros(40)], data.a.T @ data.a
    cg(gram, data.a.T @ data.b, maxiter=10, callback=lambda x: xs.append(x.copy()))
    bent = np.array(xs) * np.where(np.arange(11) < 2, 1, 1.1)[:, None]
    half, right, wrong = (
        user_runs.recorded_run(np.array(rows), name)
        for name, rows in {"sd": descent(data) / 2, "cg": xs, "bent": bent}.items()
    )
    first, second = mark(paper, "1", {}, [right, half])
    assert "sd" in first.judged and "0.5" in first.why and second.points == 1
    assert mark(paper, "1", {}, [right])[0].why == "No solver or iterates."
    work = homework.issued(paper, "1").adding(right).adding(half)
    assert judged(work) == {"q0": first.judged, "q1": second.judged} and "cg" in second.judged
    first, second = mark(paper, "1", {}, [half, wrong])
    assert "sd" in first.judged and "bent" in second.judged


@pytest.mark.parametrize("number", ["1", "2", "20261234"])
def test_tuning_yields_to_the_textbook_settings(number):
    paper = examples.example("homework-tuning")
    own = homework.issued(paper, number)
    x, y = own.start
    assert [each.points for each in mark(paper, number, textbook(own))] == [1, 2, 3, 4]
    cheats = {"rate": "a=1, learning_rate=0.5", "momentum": "momentum=0.5", "step": f"{x}, {y}"}
    assert [each.points for each in mark(paper, number, cheats)] == [0, 0, 0, 0]


def test_backpropagation_by_hand():
    paper = examples.example("homework-backprop")
    net = homework.issued(paper, "5").source
    first, second = np.reshape(net.weights, (2, 2, 2))

    def forward(first, second):
        hidden = 1 / (1 + np.exp(-first @ net.inputs - net.biases[0]))
        return hidden, 1 / (1 + np.exp(-second @ hidden - net.biases[1]))

    hidden, out = forward(first, second)
    delta = (out - net.targets) * out * (1 - out)
    first = first - 0.5 * np.outer(delta @ second * hidden * (1 - hidden), net.inputs)
    second = second - 0.5 * np.outer(delta, hidden)
    error = np.sum((forward(first, second)[1] - net.targets) ** 2) / 2
    values = {"w5": second[0, 0], "w8": second[1, 1], "w1": first[0, 0], "error": error}
    answers = {name: f"{value:.5g}" for name, value in values.items()}
    assert [each.points for each in mark(paper, "5", answers)] == [2, 2, 4, 2]
    assert mark(paper, "5", {"w1": str(net.weights[0])})[2].points == 0
