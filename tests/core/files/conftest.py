import pytest

from descent_lab.core.files.choice import Choice
from descent_lab.core.files.dataset import assemble
from descent_lab.core.files.reading import read_files


@pytest.fixture
def write(tmp_path):
    """Makes a file from text or bytes."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load():
    """The dataset in some files, checked to come out the same from its own resolved choice."""

    def load(*paths, **choice):
        workspace = read_files(paths)
        data = assemble(workspace, Choice(**choice))
        again = assemble(workspace, data.choice)
        assert (again.choice, again.names) == (data.choice, data.names)
        assert abs(again.a - data.a).max() == abs(again.b - data.b).max() == 0
        return data

    return load
