import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from PySide6.QtGui import QFontDatabase

import descent_lab
from descent_lab.core.basics.notes import Block
from descent_lab.core.experiment import examples, storage
from descent_lab.core.experiment.description import read_run
from descent_lab.core.reporting.report.document import lab_report
from descent_lab.core.reporting.report.parts import Heading, NumberedTable, fit_columns
from descent_lab.core.running.results import perform
from descent_lab.core.solvers import SOLVERS
from descent_lab.core.solvers.schedules import SCHEDULES
from descent_lab.gui.app import options
from descent_lab.gui.export.word_maths import word_equation
from descent_lab.gui.style.typeset import can_typeset

CHINESE = "最小二乘法的方程长门见车"
ANALYSIS = f"{CHINESE} <b>&\x07 fit $\\frac{{a}}{{b}}$ and $\\nothing$\n\n- one\n- **two**"
SECTIONS = ["Problem and data", "Methods", "Stopping rules", "Results", "Analysis", "Conclusion"]


@pytest.fixture
def lab(qapp):
    return descent_lab.run(
        example="three-points",
        solvers="steepest-descent",
        stop={"steps": 3, "relative_change": 1e-4},
        title="实验一",
        student_name="小方",
        student_number=2024001,
        date="1 May",
        analysis=ANALYSIS,
        conclusion="It zigzags, slowly.",
    )


def pdf_text(path):
    if not shutil.which("pdftotext"):
        pytest.skip("reading a PDF takes Poppler's pdftotext")
    return subprocess.check_output(["pdftotext", "-raw", path, "-"], encoding="utf-8")


def parts_for(*arguments, **changes):
    experiment = options.experiment_from(options.parse([*arguments, "--stop=steps=2"], True))
    return lab_report(perform(replace(experiment, **changes)), [])


def texts_of(parts):
    return [span.text for part in parts if isinstance(part, Block) for span in part.spans]


def test_the_word_file_has_real_headings_tables_and_equations(lab, tmp_path):
    lab.report(tmp_path / "a.docx")
    document = docx.Document(tmp_path / "a.docx")

    def styled(name):
        return [each.text for each in document.paragraphs if each.style.name == name]

    assert styled("Title") == ["实验一"]
    assert styled("Heading 1") == [f"{n}  {title}" for n, title in enumerate(SECTIONS, 1)]
    assert styled("Heading 2") == ["2.1  Normal equations", "2.2  Steepest descent"]
    assert styled("List Bullet")[-2:] == ["one", "two"]
    numbers = [re.match(r"\w+ \d+", caption)[0] for caption in styled("Caption")]
    for word, count in ("Figure", len(document.inline_shapes)), ("Table", 6):
        assert [n for n in numbers if word in n] == [f"{word} {n + 1}" for n in range(count)]
    last = [cell.text for cell in document.tables[1].rows[-1].cells]
    assert last[0] == "Steepest descent"
    assert float(last[3]) == pytest.approx(lab.runs[0].objective[-1], rel=1e-6)
    equations = ["".join(each.itertext()) for each in document.element.xpath("//m:oMath")]
    assert "A⊤Ax*=A⊤b" in equations and "ab" in equations
    words = "\n".join(each.text for each in document.paragraphs)
    for typed in (
        "小方",
        "2024001",
        "1 May",
        f"{CHINESE} <b>&",
        r"$\nothing$",
        "It zigzags, slowly.",
    ):
        assert typed in words


@pytest.fixture
def chinese_fonts(qapp):
    """Windows keeps them in .ttc files, which Qt's offscreen platform passes over."""
    folder = os.environ.get("WINDIR")
    paths = Path(folder, "Fonts").glob("*.ttc") if folder else ()
    added = [QFontDatabase.addApplicationFont(str(path)) for path in paths]
    yield
    for font in added:
        QFontDatabase.removeApplicationFont(font)


@pytest.mark.usefixtures("chinese_fonts")
def test_the_pdf_is_in_order_and_its_text_can_be_searched(lab, tmp_path):
    lab.report(tmp_path / "a.pdf")
    text = pdf_text(tmp_path / "a.pdf")
    places = [re.search(rf"{n} +{title}", text).start() for n, title in enumerate(SECTIONS, 1)]
    assert places == sorted(places)
    assert text.count(CHINESE) == 1 and " fit " in text and "小方" in text
    assert "Normal equations" in text.split("\f")[0]


@pytest.mark.usefixtures("chinese_fonts")
def test_a_figure_has_searchable_chinese_and_stopping_has_one_legend(qapp, tmp_path):
    result = descent_lab.run(example="three-points", stop={"steps": 2}, title=CHINESE)
    result.export(tmp_path / "a.pdf", view="stopping")
    text = pdf_text(tmp_path / "a.pdf")
    assert CHINESE in text and "Gradient norm" in text and "Exact solution" not in text


def test_a_long_analysis_runs_over_pages_and_loses_nothing(qapp, tmp_path):
    words = [f"word{n}" for n in range(3000)]
    result = descent_lab.run(formula="x^2", stop={"steps": 1}, analysis=" ".join(words))
    result.report(tmp_path / "a.pdf")
    assert re.findall(r"word\d+", pdf_text(tmp_path / "a.pdf")) == words


def test_the_students_words_are_typed_saved_and_undone(user):
    user.open("quadratic")
    user.press("Ctrl+Shift+R")
    user.come_back()
    user.press(
        "Ctrl+A", "T", "Tab", "A", "Tab", "7", "Tab", "Tab", "B", "Return", "C", "Tab", "D", "Esc"
    )
    user.come_back()
    storage.save(user.experiment, user.folder / "a.toml")
    saved = storage.load(user.folder / "a.toml")
    assert (saved.student_name, saved.student_number, saved.date) == ("a", "7", "")
    assert (saved.title, saved.example) == ("t", "")
    assert (saved.analysis, saved.conclusion) == ("b\nc", "d")
    user.press("Ctrl+Z")
    assert user.experiment.analysis == ""
    user.press("Ctrl+Shift+Z")
    user.with_file("Ctrl+R", user.folder / "a.docx")
    assert docx.Document(user.folder / "a.docx").paragraphs[-1].text == "d"


def test_a_saved_write_up_reopens_into_the_report():
    saved = storage.load(Path(__file__).parents[2] / "fixtures/format-2/report/write-up.toml")
    parts = lab_report(perform(saved), [])
    assert parts[0].details == ("Name: 小方", "Student number: 007", "Date: 1 May")
    assert texts_of(parts)[-4:] == ["Here ", r"\kappa = 1", ".", "One step is enough."]


def test_a_file_name_is_no_title_and_held_out_rows_are_counted(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n" + "".join(f"{n},{n * n}\n" for n in range(8)), "utf-8")
    parts = parts_for(str(tmp_path / "a.csv"), "--hold-out=0.25", "--hold-out-seed=3")
    said = " ".join(texts_of(parts))
    assert parts[0].title == "Lab report"
    assert "2 of 8, drawn from seed 3" in said and "test error" in said


@pytest.mark.usefixtures("chinese_fonts")
def test_each_solver_is_studied_once_and_the_code_is_listed(tmp_path):
    code = [
        "def mine(problem, x):",
        f"    # {CHINESE} $x$ **y**",
        "",
        f"    yield x - 0.01 * problem.grad(x)  # {'long ' * 40}end",
    ]
    (tmp_path / "mine.py").write_text("\n".join(code), "utf-8")
    solvers = ["steepest-descent", "steepest-descent", "momentum", str(tmp_path / "mine.py")]
    result = descent_lab.run(example="three-points", solvers=solvers, stop={"steps": 3})
    result.report(tmp_path / "a.docx")
    paragraphs = docx.Document(tmp_path / "a.docx").paragraphs
    assert [each.text for each in paragraphs if each.style.name == "Code"] == code
    studied = re.findall("tried alone, on “(.*)”", "\n".join(each.text for each in paragraphs))
    assert studied == ["Steepest descent", "Momentum"]
    result.report(tmp_path / "a.pdf")
    text = pdf_text(tmp_path / "a.pdf")
    assert CHINESE in text and "$x$ **y**" in text and text.count("long") == 40


def test_conclusions_are_left_to_the_student():
    lesson = replace(examples.example("stopping-rules"), title="Mine")
    said = " ".join(texts_of(lab_report(perform(lesson), [])))
    assert "fired early" not in said and lesson.notes[:20] not in said
    parts = parts_for("--example=quadratic", notes="My own.")
    assert parts[parts.index(Heading("5  Analysis")) + 1].spans[0].text == "My own."


@pytest.mark.parametrize(
    ("added", "condition"),
    [
        ("--seed=0", r"A^\top Ax^* = A^\top b"),
        ("--ridge=2", r"(A^\top A + λD)x^* = A^\top b,\quad λ = 2"),
        ("--lasso=1", r"0 \in g + λ\,∂\|x^*\|_1"),
        ("--bounds=0,0.1", r"g + \sum_i μ_i \nabla c_i = 0"),
    ],
)
def test_the_condition_on_the_solution_follows_the_problem(added, condition):
    parts = parts_for("--example=study-time", added)
    assert condition in texts_of(parts)
    assert (Heading("2.1  Normal equations", 2) in parts) == (r"A^\top b" in condition)


def test_every_solver_and_schedule_has_equations_that_can_be_set(qapp):
    setup = perform(replace(examples.example("three-points"), runs=())).setup
    runs = [read_run(name, {}) for name in SOLVERS]
    runs += [read_run("gradient-descent", {"schedule": name}) for name in SCHEDULES]
    rules = [setup.solver_for(run).general_equations(setup.problem.objective) for run in runs]
    assert all(rule and re.search(r"x\^\{\(k\+1\)\} =|x_j ←", rule[-1]) for rule in rules)
    assert [line for rule in rules for line in rule if not can_typeset(line)] == []


@pytest.mark.parametrize(
    ("latex", "path", "text"),
    [
        ("(a+b)^2", "m:sSup/m:e/m:d/m:e", "a+b"),
        (r"\sum_{i=1}^n r_i + c", "m:nary/m:e", "ri"),
        (r"\|Ax\|_1", "m:sSub/m:e/m:d/m:e", "Ax"),
        (r"\begin{bmatrix}1&2\\3&4\end{bmatrix}", "m:d/m:e/m:m/m:mr[2]/m:e[1]", "3"),
        (r"\sqrt[3]{x}", "m:rad/m:deg", "3"),
        (r"a \\ = b", "m:m/m:mr[2]/m:e", "=b"),
        (r"\hat{x}", "m:acc/m:e", "x"),
    ],
)
def test_equations_keep_their_structure_in_word(latex, path, text):
    namespaces = {"m": "http://schemas.openxmlformats.org/officeDocument/2006/math"}
    found = parse_xml(word_equation(latex, False)).find(path, namespaces)
    assert "".join(found.itertext()) == text


def test_a_wide_table_is_split_evenly_and_breaks_no_number():
    grid = NumberedTable("", list("abcde"), [["name", *["1.5 × 10⁻⁷"] * 4]], [False, *[True] * 4])
    tables = fit_columns(grid, 36, len)
    assert [table.headers for table in tables] == [list("abc"), list("ade")]
    assert all(min(table.widths[1:]) >= 10 for table in tables)
    assert all(sum(table.widths) <= 36 for table in tables)
