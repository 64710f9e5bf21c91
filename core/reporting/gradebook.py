"""Marks a class's hand-ins. Only the number, answers, words, code and iterates in each are read."""

import hashlib
import json
import os
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from descent_lab.core.basics.errors import Cancelled, InputError, Progress
from descent_lab.core.basics.language import paragraph, tr, tr_lazy
from descent_lab.core.basics.notation import listed
from descent_lab.core.basics.printable import printable_line
from descent_lab.core.basics.settings import settings_of
from descent_lab.core.basics.stored import Table, as_table, as_text, take, take_each
from descent_lab.core.experiment import storage, user_runs
from descent_lab.core.experiment.assignment import normal_number, take_assignment
from descent_lab.core.experiment.description import (
    MAX_RUNS,
    WRITE_UP,
    Experiment,
    Run,
    modifier_settings,
)
from descent_lab.core.experiment.homework import assignment_of, issued, own_runs, paper_of
from descent_lab.core.files.delivery import Delivered, Oversized, delivered
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting import tables
from descent_lab.core.reporting.marks import Mark, Status, mark
from descent_lab.core.running.apart import Apart
from descent_lab.core.running.results import perform, prepare

MAX_BYTES = 30_000_000
"""A hand-in holds up to 20 MB of data, which grows by a third as text."""
CODE_NOT_RUN = tr_lazy("The totals leave out code that has not been run.")
NO_SANDBOX = tr_lazy(
    "Run the students' code, each function in a process of its own, under limits of time and "
    "memory. That is no sandbox: the code can read, change and send whatever you can."
)
_MAX_NUMBER, _MAX_TITLE, _MAX_ANSWER, _MAX_WORDS = 40, 200, 1000, 50_000
_FORMAT_LINE = re.compile(rb"(\xef\xbb\xbf)?format = \d")
_STATUSES = {
    "marked": tr_lazy("marked"),
    "duplicate": tr_lazy("duplicate"),
    "damaged": tr_lazy("damaged"),
    "oversized": tr_lazy("oversized"),
    "foreign": tr_lazy("foreign"),
}


@dataclass(eq=False)
class Submission:
    """A submission is one delivered file, and what came of marking it."""

    file: PurePosixPath
    status: str = "marked"
    """Or else duplicate, damaged, oversized or foreign."""
    notes: list[str] = field(default_factory=list)
    work: Experiment | None = None
    """The student's own part, on the lecturer's assignment."""
    marks: list[Mark] = field(default_factory=list)
    digest: bytes = b""
    has_other_settings: bool = False
    """Whether the assignment has been changed since this student got it."""

    @property
    def number(self) -> str:
        return self.work.student_number if self.work else ""

    @property
    def name(self) -> str:
        return printable_line(self.work.student_name.strip()[:100]) if self.work else ""

    @property
    def reasons(self) -> list[str]:
        """List what is amiss with the file, and why any points were lost."""
        lost = [
            tr("{name}: {words}", name=each.task.name, words=paragraph([each.why, each.truth]))
            for each in self.marks
            if each.status is not Status.RIGHT
        ]
        return list(map(printable_line, dict.fromkeys(self.notes + lost)))


def mark_all(
    paper: Experiment, path: Path, allow_code: bool, progress: Progress, ours: Collection[Path] = ()
) -> list[Submission]:
    """Mark all in a folder or a zip but `ours`. Files to look into come last."""
    prepare(issued(paper, ""), progress=progress)  # a fault of its own is no student's
    try:
        found = list(_read_all(paper, path, {each.resolve() for each in ours}, progress))
    except InputError as error:
        message = tr("{name} can't be marked. {reason}", name=path.name or path, reason=error)
        raise InputError(message) from None
    if not found:
        raise InputError(tr("There are no hand-ins in {path}.", path=path))
    students = _without_copies([each for each in found if each.work])
    halted, pool = threading.Event(), ThreadPoolExecutor(min((os.cpu_count() or 1) + 2, 8))

    def check(*_: object) -> None:
        if halted.is_set():
            raise Cancelled

    try:
        begun = [pool.submit(copy_context().run, _run_code, s, allow_code, check) for s in students]
        for done, (student, faults) in enumerate(zip(students, begun, strict=True)):

            def report(*_: object, share: float = done / len(students)) -> None:
                progress(tr("Marking"), share)

            while wait([faults], 0.05).not_done:
                report()
            with _costing_only(student):
                _mark(student, paper, faults.result(), report)
    finally:
        halted.set()
        pool.shutdown(cancel_futures=True)
    # A spreadsheet's lookup takes a student's first row, which must have the marks.
    return sorted(
        found, key=lambda s: (s.status != "marked", s.number.zfill(_MAX_NUMBER), not s.marks)
    )


def _read_all(
    paper: Experiment, path: Path, ours: set[Path], progress: Progress
) -> Iterator[Submission]:
    """Yield each file, but for others that lie with a student's one hand-in, such as a PDF."""
    strays, held = [], Counter[PurePosixPath]()
    top, settings = path.resolve(), _settings(paper)
    own = [each.relative_to(top) for each in ours if top in each.parents]
    for file in delivered(path):
        progress(tr("Reading the hand-ins"), None)
        if any(map(Path(file.name).is_relative_to, own)):
            continue
        submission = Submission(file.name)
        with _costing_only(submission):
            suffix = file.name.suffix.lower()
            if suffix == storage.SUFFIX or _FORMAT_LINE.match(file.read(16)):
                held.update(file.name.parents[:-1])
                _read(submission, file, paper, settings)
            elif suffix in (".rar", ".7z"):
                _refuse(submission, "foreign", tr("Only zips are opened. Unpack it first."))
            else:
                strays.append(_refuse(submission, "foreign", tr("It is not a hand-in.")))
                continue
        yield submission
    yield from (each for each in strays if 1 not in map(held.get, each.file.parents))


@contextmanager
def _costing_only(submission: Submission) -> Iterator[None]:
    try:
        yield
    except Cancelled:
        raise
    except Exception as error:  # whatever one file holds, the rest are marked
        status = "oversized" if isinstance(error, Oversized) else "damaged"
        _refuse(submission, status, str(error) if isinstance(error, InputError) else repr(error))


def _refuse(submission: Submission, status: str, reason: str) -> Submission:
    submission.status = status
    submission.notes.append(reason[:_MAX_ANSWER])
    return submission


def _read(submission: Submission, file: Delivered, paper: Experiment, settings: Table) -> None:
    document = storage.parse_document(content := file.whole(MAX_BYTES))
    theirs, ours = take_assignment(document), assignment_of(paper)
    has_our_title = document.get("title", "") == paper.title
    number = normal_number(str(document.get("student_number", "")))
    if not (theirs and (theirs.identity == ours.identity or has_our_title)):
        _refuse(submission, "foreign", tr("It is not a hand-in for this assignment."))
        return
    asked, kept = ({task.name: task.ask for task in each.tasks} for each in (theirs, ours))
    changed = dict(kept.items() - asked.items())
    # Answers go by their questions' names, so they would go astray if one had moved to another.
    if asked.keys().isdisjoint(kept) or set(changed.values()) & set(asked.values()):
        reason = tr(
            "It has your title, but names its questions {names}. Give yours the same names.",
            names=listed(list(asked)),
        )
        _refuse(submission, "foreign", reason)
        return
    if not 0 < len(number) <= _MAX_NUMBER:
        raise InputError(tr("It has no student number."))
    if changed:
        submission.notes.append(tr("Its questions are worded differently from yours."))
    as_set = as_table(document.get("paper", {}), "paper")
    if "problem" in as_set:
        as_set["problem"] = _posed(as_table(as_set["problem"], "problem"), paper)
    is_changed = any(as_set.get(key, value) != value for key, value in settings.items())
    if is_changed or theirs.vary != ours.vary:
        submission.has_other_settings = True
        submission.notes.append(
            tr("It was set with another problem, start, rules or solvers than yours.")
        )
    answers = {name: text[:_MAX_ANSWER] for name, text in theirs.answers.items()}
    words: Table = {key: str(document.get(key, ""))[:_MAX_WORDS] for key in WRITE_UP}
    answered = replace(ours, answers=answers, typed_as=dict.fromkeys(answers, number))
    work = issued(replace(paper, assignment=answered, **words), number)
    title = printable_line(str(document.get("title", ""))[:_MAX_TITLE])
    work = work.with_words(title or work.shown_title, work.shown_notes)
    for table in take_each(document, "solver", as_table)[:MAX_RUNS]:
        try:
            if (run := _carried_run(table, work)) and len(work.runs) < MAX_RUNS:
                work = work.adding(run)
        except InputError as error:
            submission.notes.append(str(error))
    submission.work, submission.digest = work, hashlib.sha256(content).digest()


def _settings(paper: Experiment) -> Table:
    """Return what decides the runs as a hand-in has it, since nothing that one names is opened."""
    tables = storage.to_document(paper_of(paper), Path())
    kept = {key: tables[key] for key in ("start", "stop", "solver", "seed", "batch_size")}
    kept["problem"] = _posed(tables["problem"], paper)
    return dict(json.loads(json.dumps(kept, default=str)))  # lists for tuples


def _posed(problem: Table, paper: Experiment) -> Table:
    """Keep a problem's own settings and what is added to it, and none of its data."""
    return {key: problem.get(key) for key in settings_of(paper.source) | modifier_settings()}


def _carried_run(table: Table, work: Experiment) -> Run | None:
    """Return a run whose code or iterates are inside its table. No path in it is followed."""
    iterates = as_table(table.get("iterates", {}), "iterates")
    if "code" in table:
        own: Table = {key: table[key] for key in ("code", "keywords") if key in table}
    elif "content" in iterates and "shipped" not in iterates:
        own = {"iterates": iterates}
    elif iterates or "file" in table:
        raise InputError(
            tr("It names code or iterates that are not inside it. They were not read.")
        )
    else:
        return None
    run = user_runs.from_table(take(table, "name", as_text, ""), own, Path())
    if not (run and run.solver_file):
        return run and replace(run, rules={})
    rules_of = {each.solver: each.rules for each in reversed(work.runs) if not each.origin}
    tasks = assignment_of(work).tasks
    asked = [rules_of.get(task.matches) for task in tasks if task.matches] or [None]
    return replace(run, rules=asked[0], origin=replace(run.solver_file, apart=Apart(asked)))


def _without_copies(students: list[Submission]) -> list[Submission]:
    """Note who shares a number. Which file counts is for the lecturer, unless they are the same."""
    firsts, by_number = dict[bytes, Submission](), defaultdict[str, list[Submission]](list)
    for each in sorted(students, key=lambda each: len(each.file.name)):  # a copy's name is longer
        if (first := firsts.setdefault(each.digest, each)) is each:
            by_number[each.number].append(each)
        else:
            _refuse(each, "duplicate", tr("It is the same file as {file}.", file=first.file))
    for rivals in by_number.values():
        for each, other in zip(rivals, rivals[1:] + rivals[:1], strict=True):
            if other is not each:
                words = tr(
                    "This is {own}, and {file} has the same number. Remove one, and mark again.",
                    own=each.file,
                    file=other.file,
                )
                _refuse(each, "duplicate", words)
    return list(firsts.values())


def _run_code(student: Submission, is_allowed: bool, progress: Progress) -> dict[str, str]:
    """Run each function ahead of the marking, and say by name why any failed."""
    work = required(student.work)
    if not (is_allowed and user_runs.awaiting_consent(work)):
        return {}
    student.work = work = user_runs.allowing_code(work)
    code = tuple(run for run in work.runs if run.solver_file)
    entries = perform(replace(work, runs=code), progress).entries
    failed = (each for each in entries if required(each.trace.outcome).name == "failed")
    return {each.label: str(required(each.trace.outcome).message) for each in failed}


def _mark(student: Submission, paper: Experiment, faults: dict[str, str], report: Progress) -> None:
    work = required(student.work)
    student.marks = mark(paper, student.number, assignment_of(work).answers, own_runs(work), report)
    lost = [each.why for each in student.marks if each.task.matches and not each.points]
    for name, fault in faults.items():
        if lost and fault not in "".join(lost + student.notes):
            student.notes.append(tr("{name}: {words}", name=name, words=fault))


def tally(submissions: Sequence[Submission]) -> str:
    marked = sum(bool(each.marks) for each in submissions)
    odd = sum(each.status != "marked" for each in submissions)
    return tr("Marked: {marked:,}. Files to look into: {odd:,}.", marked=marked, odd=odd)


def awaits_consent(submissions: Sequence[Submission]) -> bool:
    """Say whether any points hang on code that was not run."""
    return any(mark.status is Status.NOT_RUN for each in submissions for mark in each.marks)


def report_names(submissions: Sequence[Submission]) -> dict[str, Submission]:
    """Return each marked hand-in, under a file name that no number can make a path."""
    seen, named = Counter[str](), {}
    for each in submissions:
        if each.work and each.marks:
            seen[stem := "report-" + re.sub(r"[^\w-]", "_", each.number)] += 1
            named[f"{stem}.pdf" if seen[stem] == 1 else f"{stem}.{seen[stem]}.pdf"] = each
    return named


def _points_cells(paper: Experiment, submission: Submission) -> list[tables.Cell]:
    """Return the points for each question and their total, or blanks for what was not marked."""
    if not submission.marks:
        return [""] * (len(assignment_of(paper).tasks) + 1)
    words = {Status.NOT_RUN: tr("not run"), Status.NO_ANSWER: tr("no answer exists")}
    points = [words.get(each.status, each.points or 0) for each in submission.marks]
    cells = (*points, round(sum(each.points or 0 for each in submission.marks), 9))
    return [cell if isinstance(cell, str) or cell % 1 else int(cell) for cell in cells]


def gradebook(paper: Experiment, submissions: Sequence[Submission]) -> tables.Table:
    """Tabulate the marks to be read. What has no student's name goes by its file's."""
    names = [task.name for task in assignment_of(paper).tasks]
    rows = []
    for each in submissions:
        name = each.name if each.work else printable_line(str(each.file))
        status, why = str(_STATUSES[each.status]), "  ".join(each.reasons)
        rows.append([each.number, name, *_points_cells(paper, each), status, why])
    total = f"{tr('Total')} / {sum(task.points for task in assignment_of(paper).tasks):g}"
    headers = [tr("Student number"), tr("Name"), *names, total, tr("Status"), tr("Why")]
    return tables.Table(headers, rows)


def write_marks(paper: Experiment, submissions: Sequence[Submission], path: Path) -> None:
    """Write the marks for a spreadsheet or a program. Its headers are never translated."""
    names = [task.name for task in assignment_of(paper).tasks]
    rest = ["total", "student_name", "status", "why", "file", "number_as_text"]
    rows: list[tables.Row] = [["student_number", *names, *rest]]
    for each in submissions:
        # Excel reads 001 as 1, and rounds a long number, unless a tab follows it.
        about = [printable_line(str(each.file)), each.number and f"{each.number}\t"]
        why = "  ".join(each.reasons)
        rows.append([each.number, *_points_cells(paper, each), each.name, each.status, why, *about])
    with tables.csv_file(path) as file:
        file.write(tables.spreadsheet_text(rows, ","))
