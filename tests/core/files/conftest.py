import pytest

from descent_lab.core.files.choice import Ambiguous, Choice
from descent_lab.core.files.dataset import assemble
from descent_lab.core.files.reading import read_files
from descent_lab.core.files.table_format import OPTIONS, TableFormat, with_options


@pytest.fixture
def write(tmp_path):
    """Makes a file from text or bytes."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def build(paths, options, table=""):
    """The dataset for a choice and a format, checked to come out the same from its own guesses."""
    formats = with_options({}, options, table)
    workspace = read_files(paths, formats=formats)
    data = assemble(workspace, Choice(**{k: v for k, v in options.items() if k not in OPTIONS}))
    saved = {name: TableFormat.from_table(f.to_table()) for name, f in workspace.formats.items()}
    again = assemble(read_files(paths, formats=saved), data.choice)
    assert (again.choice, again.names) == (data.choice, data.names)
    assert abs(again.a - data.a).max() == abs(again.b - data.b).max() == 0
    return data


@pytest.fixture
def load():
    """The dataset in some files."""
    return lambda *paths, **options: build(paths, options)


@pytest.fixture
def ask():
    """The reason for the question that files raise, and the dataset after each answer."""

    def ask(*paths, **options):
        with pytest.raises(Ambiguous) as raised:
            build(paths, options)
        reason, answers, table, _ = raised.value.ambiguity
        return reason, [build(paths, options | answer.options, table) for answer in answers]

    return ask
