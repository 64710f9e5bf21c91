"""Every sentence for users is a whole template with named fields, and is in the catalogue."""

import ast
import re
from string import Formatter

import polib
import pytest
from catalogue import CATALOGUE, SOURCES, TEMPLATES, called, fault, key, phrases_in_use, translation
from support import ROOT

PROSE = re.compile(r"\b[A-Za-z][a-z]+,? [a-z]{2,}\b|^[A-Z][a-z]{2,}[.…:]?$|^&[A-Z]")
"""Two words in a row, or one that is capitalised as a label is."""
NOT_WORDS = "# not words"
"""Ends a line whose text only looks like prose, such as a file format's keywords."""


def is_for_programmers(node):
    """Docstrings, assertions, annotations and Python's own exceptions are never shown to users."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_builtin = called(node) in ("ValueError", "TypeError", "AttributeError", "TypeVar", "cast")
    is_export_list = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__"
    return is_docstring or is_builtin or is_export_list or isinstance(node, ast.Assert)


def template_faults(call):
    count = TEMPLATES[called(call)]
    given = {keyword.arg for keyword in call.keywords}
    for template in call.args[:count]:
        if not isinstance(template, ast.Constant):
            yield "the template is not one literal"
            continue
        names = {name for _, name, *_ in Formatter().parse(template.value) if name is not None}
        if names - ({"count"} if count == 2 else set()) != given:
            yield f"the template has the fields {sorted(names)}, and the call {sorted(given)}"


def faults(node, lines, in_function=False):
    children = [
        child
        for field, value in ast.iter_fields(node)
        if field not in ("annotation", "returns")
        for child in (value if isinstance(value, list) else [value])
        if isinstance(child, ast.AST) and not is_for_programmers(child)
    ]
    if called(node) in TEMPLATES:
        yield from ((node.lineno, fault) for fault in template_faults(node))
        if not in_function and called(node) != "tr_lazy":
            yield node.lineno, "this is translated at import, so it needs tr_lazy"
        children = [*node.args[TEMPLATES[called(node)] :], *node.keywords]
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        is_marked = any(NOT_WORDS in line for line in lines[node.lineno - 1 : node.end_lineno])
        if PROSE.search(node.value) and not is_marked:
            yield node.lineno, f"{node.value[:50]!r} is not translated"
    in_function = in_function or isinstance(node, ast.FunctionDef | ast.Lambda)
    for child in children:
        yield from faults(child, lines, in_function)


def faults_in(text):
    return [f"line {line}: {fault}" for line, fault in faults(ast.parse(text), text.splitlines())]


def test_every_sentence_is_a_whole_template():
    found = {
        path.relative_to(ROOT).as_posix(): faults_in(path.read_text("utf-8"))
        for path in SOURCES
        if path.name != "language.py"
    }
    assert {name: faults for name, faults in found.items() if faults} == {}


@pytest.mark.parametrize(
    "code",
    [
        'def f(): raise InputError("There is no such file.")',
        'def f(): return tr(f"Saved {path}")',
        'def f(): return tr("Saved {}", path=path)',
        'def f(): return tr("Saved {path}")',
        'def f(): return trn("{count} row", "{count} rows of {total}", 2)',
        'TITLE = tr("Steepest descent")',
    ],
)
def test_the_check_finds(code):
    assert faults_in(code)


@pytest.fixture(scope="module")
def chinese():
    return polib.pofile(str(CATALOGUE))


def test_the_catalogue_has_every_phrase_and_no_other(chinese):
    assert set(map(key, chinese)) == set(phrases_in_use()), "run tests/catalogue.py"


def test_every_translation_fits_its_phrase(chinese):
    assert {entry.msgid: fault(entry) for entry in chinese if fault(entry)} == {}


@pytest.mark.parametrize(
    ("english", "translated"),
    [
        ("Saved {path}", ""),
        ("Saved {path}", "已保存"),
        ("Saved {path}", "已保存 {file}"),
        ("{count:,} rows", "{count} 行"),
        ("minimise $f$", "最小化 $f"),
        ("&File", "文件"),
    ],
)
def test_the_catalogue_check_finds(english, translated):
    assert fault(polib.POEntry(msgid=english, msgstr=translated))


def test_the_catalogue_uses_the_terms_of_the_glossary(chinese):
    glossary = (ROOT / "docs" / "glossary.md").read_text("utf-8")
    terms = dict(re.findall(r"(?m)^\| (?!English|-)(.+) \| (.+) \|$", glossary))
    assert terms["normal equations"] == "正规方程"
    strays = [
        (entry.msgid, term)
        for english, term in terms.items()
        for entry in chinese
        # A lesson's notes are prose, which may say a thing in its own way.
        if not entry.msgctxt
        if term not in translation(entry) and english not in translation(entry)  # as an identifier
        if re.search(rf"(?i)(?<![\w{{-]){english}", entry.msgid)
    ]
    assert strays == []
