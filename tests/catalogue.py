"""Bring the Chinese catalogue up to date with the source, and list what is left to translate.

    uv run python tests/catalogue.py

New phrases are added with an empty translation, and phrases that have gone are dropped.
"""

import ast
import re
import sys
import tomllib
from string import Formatter

import polib
from support import ROOT

from descent_lab.core.basics.language import EXAMPLE_CONTEXT

CATALOGUE = ROOT / "resources" / "zh.po"
SOURCES = sorted(path for folder in ("core", "gui") for path in (ROOT / folder).rglob("*.py"))
TEMPLATES = {"tr": 1, "tr_lazy": 1, "trn": 2}
"""How many templates each of the translating functions takes."""


def called(node):
    return getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""


def key(entry):
    return entry.msgctxt, entry.msgid, entry.msgid_plural


def translation(entry):
    return entry.msgstr_plural.get(0, "") if entry.msgid_plural else entry.msgstr


def _phrases():
    for path in SOURCES:
        calls = (
            node for node in ast.walk(ast.parse(path.read_bytes())) if called(node) in TEMPLATES
        )
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            match call.args[: TEMPLATES[called(call)]]:
                case [ast.Constant(text)]:
                    yield path, polib.POEntry(msgid=text)
                case [ast.Constant(one), ast.Constant(many)]:
                    yield path, polib.POEntry(msgid=one, msgid_plural=many, msgstr_plural={0: ""})
    for path in sorted((ROOT / "data").glob("*.toml")):
        example = tomllib.loads(path.read_text("utf-8"))
        texts = [example.get("title"), example.get("notes")]
        for task in example.get("question", ()):
            texts += [task["ask"], *task.get("choices", {}).values()]
        for stage in example.get("stage", ()):
            texts += [stage["say"], *stage.get("choices", {}).values(), stage.get("why")]
        for text in filter(None, texts):
            yield path, polib.POEntry(msgctxt=EXAMPLE_CONTEXT, msgid=text)


def phrases_in_use():
    """Return an untranslated entry for each phrase, with the first file that uses it."""
    entries = {}
    for path, entry in _phrases():
        entry.occurrences = [(path.relative_to(ROOT).as_posix(), "")]
        entries.setdefault(key(entry), entry)
    return entries


def _fields(template):
    return {part[1:] for part in Formatter().parse(template) if part[1] is not None}


def fault(entry):
    """Say what is wrong with an entry's translation, if anything."""
    english, chinese = entry.msgid_plural or entry.msgid, translation(entry)
    if not chinese or entry.fuzzy:
        return "no translation"
    if not entry.msgctxt and _fields(english) != _fields(chinese):
        return "other fields"
    if english.count("$") != chinese.count("$"):
        return "other mathematics"
    if re.findall(r"&\w", english.upper()) != re.findall(r"&\w", chinese):
        return "another access key"
    return None


def updated():
    """Return the catalogue with just the phrases in use, in the order of the source."""
    catalogue = polib.pofile(str(CATALOGUE), wrapwidth=0)
    known, entries = {key(entry): entry for entry in catalogue}, phrases_in_use()
    for name, entry in entries.items():
        known.setdefault(name, entry).occurrences = entry.occurrences
    catalogue[:] = [known[name] for name in entries]
    return catalogue


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")
    catalogue = updated()
    catalogue.save(newline="\n")
    faulty = [entry for entry in catalogue if fault(entry)]
    for entry in faulty:
        print(f"{entry.occurrences[0][0]}: {fault(entry)}: {entry.msgid!r}")
    sys.exit(bool(faulty))
