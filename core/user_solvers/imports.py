"""Imports for one solver file, as if it were a script with an interpreter to itself.

`sys.path` and `sys.modules` are shared by every thread and by whoever called `run`, so they can't
hold two folders' `helper.py`, or a `code.py` beside the standard library's. The user's modules get
an `__import__` of their own instead, and libraries never see them.
"""

import builtins
import importlib
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from importlib import machinery, util
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.user_solvers.supervision import OWN_MODULE, Fault

_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
)
_serials = count(1)


def source_of(path: Path) -> bytes | None:
    """Return a file's content, or None if it can't be read."""
    with suppress(OSError):
        if path.is_file():
            return path.read_bytes()
    return None


def code_in(path: Path) -> str:
    """Return the text that a Python file runs as, or raise `Fault`."""
    return _decoded(source_of(path), path)


def _decoded(source: bytes | None, path: Path) -> str:
    if source is None:
        raise Fault(tr_lazy("{path} is missing or can't be read", path=path))
    try:
        return util.decode_source(source)
    except (SyntaxError, UnicodeError, LookupError):
        reason = tr_lazy(
            "{file} is not in UTF-8, nor in an encoding that it declares. Save it as UTF-8.",
            file=path.name,
        )
        raise Fault(reason) from None


class Imports:
    """The modules of one loading of a solver file: itself, and those that it finds beside it."""

    def __init__(self, path: Path) -> None:
        self.sources: dict[Path, bytes | None] = {}
        """Each file as it was read, with None for one that was looked for in vain."""
        self._path, self._root = path, f"{OWN_MODULE}{next(_serials)}"
        self._modules: dict[str, ModuleType] = {}
        self._installed: set[str] = set()
        self._users, self._lock = 0, threading.Lock()
        self._loading = threading.RLock()
        self._hosts_path = {*sys.path} - {str(path.parent)}
        self._builtins = vars(builtins) | {"__import__": self._import, "input": _refuse_input}
        self._stand_ins = {
            "sys": _stand_in(sys, path=[str(path.parent), *sys.path]),
            "importlib": _stand_in(importlib, import_module=self._by_name, reload=self._reload),
        }

    def run(self) -> ModuleType:
        loader = machinery.SourceFileLoader(self._root, str(self._path))
        spec = util.spec_from_file_location(
            self._root, self._path, loader=loader, submodule_search_locations=None
        )
        assert spec
        with self.in_use():
            return self._load(spec)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """List the modules in `sys.modules` under private names, for dataclasses and pickle."""
        with self._lock:
            self._users += 1
            sys.modules.update(self._modules)
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                for name in [] if self._users else [*self._modules]:
                    sys.modules.pop(name, None)

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: object = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if fromlist == []:  # compiled code asks in this way, and then looks in sys.modules
            return builtins.__import__(name)
        module = self._by_name("." * level + name, (globals or {}).get("__package__"))
        if not fromlist:
            return self._by_name(name.partition(".")[0])
        if module.__name__ not in self._modules:
            return self._stand_ins.get(name) or builtins.__import__(name, fromlist=fromlist)
        with self._loading:
            for member in getattr(module, "__all__", ()) if "*" in fromlist else fromlist:
                if not hasattr(module, member):
                    self._submodule(module, member)
        return module

    def _by_name(self, name: str, package: str | None = None) -> ModuleType:
        name = util.resolve_name(name, package).removeprefix(f"{self._root}.")
        if name == self._root:  # as in “from . import helper”, in a module beside the file
            raise ImportError("attempted relative import with no known parent package")  # not words
        top, *inner = name.split(".")
        if top not in self._installed:
            with self._loading:  # two of the file's solvers may import at once
                if module := self._top_module(top):
                    return reduce(self._required_submodule, inner, module)
        module = self._stand_ins.get(name) or importlib.import_module(name)
        self._installed.add(top)
        return module

    def _top_module(self, name: str) -> ModuleType | None:
        """Return the user's module of this name, unless Python would take an installed one."""
        if module := self._modules.get(f"{self._root}.{name}"):
            return module
        if name in sys.builtin_module_names or machinery.FrozenImporter.find_spec(name):
            return None
        entries, beside = self._stand_ins["sys"].path, self._path.parent
        folders = [beside / entry for entry in entries if entry not in self._hosts_path]
        spec = _find(f"{self._root}.{name}", folders)
        if spec is None:
            self.sources.setdefault(beside / f"{name}.py", None)
            return None
        is_itself = spec.origin == str(self._path)
        if spec.origin and not is_itself and self._is_ahead(spec, entries):
            return self._load(spec)
        with suppress(ValueError):
            if (installed := util.find_spec(name)) and installed.origin not in (None, spec.origin):
                return None
        return self._modules[self._root] if is_itself else self._load(spec)

    def _is_ahead(self, spec: machinery.ModuleSpec, entries: Sequence[str]) -> bool:
        """Say whether a module lies beside the file, or in a folder that was put before that."""
        beside = self._path.parent
        first = entries[: entries.index(str(beside))] if str(beside) in entries else []
        location = (spec.submodule_search_locations or [str(spec.origin)])[0]
        return Path(location).parent in (beside, *(beside / entry for entry in first))

    def _submodule(self, package: ModuleType, name: str) -> ModuleType | None:
        whole = f"{package.__name__}.{name}"
        if whole not in self._modules:
            folders = [Path(folder) for folder in getattr(package, "__path__", ())]
            if (spec := _find(whole, folders)) is None:
                return None
            setattr(package, name, self._load(spec))
        return self._modules[whole]

    def _required_submodule(self, package: ModuleType, name: str) -> ModuleType:
        if module := self._submodule(package, name):
            return module
        raise ModuleNotFoundError(f"No module named '{package.__name__}.{name}'")  # not words

    def _load(self, spec: machinery.ModuleSpec) -> ModuleType:
        module = self._modules[spec.name] = sys.modules[spec.name] = util.module_from_spec(spec)
        try:
            if isinstance(spec.loader, machinery.SourceFileLoader):
                # The loader's cached bytecode can't tell two saves in one second apart.
                path = Path(spec.loader.path)
                source = self.sources[path] = source_of(path)
                code = compile(_decoded(source, path), str(path), "exec", dont_inherit=True)
                vars(module)["__builtins__"] = self._builtins
                exec(code, vars(module))
            elif spec.loader:
                spec.loader.exec_module(module)
        except BaseException:
            del self._modules[spec.name], sys.modules[spec.name]
            raise
        return module

    def _reload(self, module: ModuleType) -> ModuleType:
        return module if module.__name__ in self._modules else importlib.reload(module)


def _find(name: str, folders: Sequence[Path]) -> machinery.ModuleSpec | None:
    """Find a module or package in the first folder that has it, or else a bare folder."""
    specs = (machinery.FileFinder(str(folder), *_LOADERS).find_spec(name) for folder in folders)
    return min(filter(None, specs), key=lambda spec: spec.loader is None, default=None)


def _stand_in(module: ModuleType, **own: object) -> Any:
    """Return what acts as a module, but for these attributes."""

    class StandIn(ModuleType):
        @override
        def __getattr__(self, name: str) -> Any:
            return own[name] if name in own else getattr(module, name)

        @override
        def __setattr__(self, name: str, value: object) -> None:
            (own if name in own else vars(module))[name] = value

    return StandIn(module.__name__)


def _refuse_input(prompt: object = "") -> NoReturn:
    raise EOFError(tr("There is no terminal to ask. Make this a keyword of the function."))
