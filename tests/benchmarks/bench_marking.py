"""Marking a class of 200 with code, among them wrong, copied and broken hand-ins."""

import csv
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from fixtures.classroom import HALVED, RIGHT, doing, hand_in, set_lab
from harness import Row, seconds

UNUSUAL = {
    **dict.fromkeys(range(3, 200, 10), ({"code": HALVED}, "2")),
    **dict.fromkeys(range(5, 200, 20), ({"with_iterates": True, "worked_as": "000"}, "0")),
    **dict.fromkeys(range(7, 200, 50), ({"code": doing("while True: pass")}, "2")),
    **dict.fromkeys(range(8, 200, 50), ({"code": doing("import os; os.abort()")}, "2")),
    **dict.fromkeys(range(9, 200, 50), ({"code": doing("raise SystemExit")}, "2")),
    **dict.fromkeys(range(10, 200, 50), ({"code": "def mine(:"}, "2")),
    11: ({"code": doing("while True: print('x' * 1000)")}, "2"),
    12: ({"code": doing("hoard = bytearray(10**10)")}, "2"),
}
"""By the student's place: how the hand-in differs, and its total."""


def deliver(lab):
    """Write a zip with a zip for each student. Return it, and the totals by student number."""
    totals = {}
    with zipfile.ZipFile(lab.with_name("class.zip"), "w") as whole:
        for place in range(200):
            number, (how, total) = f"{place:03}", UNUSUAL.get(place, ({"code": RIGHT}, "5"))
            path = hand_in(lab, lab.with_name("a.toml"), number, student_name=f"学生{place}", **how)
            with whole.open(f"{number}.zip", "w") as file, zipfile.ZipFile(file, "w") as own:
                own.write(path, "作业.toml")
                own.writestr("报告.pdf", "")
            totals[number] = total
        whole.writestr("cut short.toml", path.read_bytes()[:999])
        whole.write(path, "again.toml")
    return lab.with_name("class.zip"), totals


def rows():
    with tempfile.TemporaryDirectory() as folder:
        lab, marks = set_lab(Path(folder)), Path(folder, "marks.csv")
        delivery, totals = deliver(lab)
        command = [sys.executable, "-m", "descent_lab", "mark", lab, delivery, "--export", marks]
        for words, more in (("Without their code", []), ("With it", ["--allow-code"])):
            whole = [*command, *more]
            yield Row(words, seconds(lambda run=whole: subprocess.check_output(run)))
        with marks.open(encoding="utf-8-sig", newline="") as file:
            found = list(csv.DictReader(file))
    assert {row["student_number"]: row["total"] for row in found if row["total"]} == totals
    assert [row["status"] for row in found if not row["total"]] == ["duplicate", "damaged"]
