"""Digests of an objective's code, to tell the user when results from two versions are mixed.

A digest cannot see every change, such as one to the data, so nothing is decided by it. It leaves
out what changes from run to run: comments, layout, and the values that variables have come to hold.
"""

import ast
import dis
import functools
import hashlib
import inspect
import linecache
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_MAX_FILES = 500  # of a script's own modules; those beyond are not looked at
_LONG_TUPLE = 100  # from this length on it is data, not settings
_MAX_ITEMS = 100  # of a tuple or dict; a longer one is data
_SECONDS_IN_A_YEAR = 365 * 86_400
_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)
_LAYOUT = ("NOP", "EXTENDED_ARG")  # instructions that come and go with line breaks
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def source_digest(objective: Any) -> str | None:
    """Of the objective, and of the user's own functions, classes and constants that it uses."""
    try:
        if isinstance(given := getattr(objective, "source_digest", False), str | None):
            return given
        pieces = _CodeReader().read(objective)
    except Exception:  # proxies and mocks may do anything when looked at, and the search must run
        return None
    return _digest(pieces, sys.implementation.cache_tag or "") if pieces else None


def digest_of_files(paths: Iterable[Path]) -> str | None:
    """Of scripts, and of the modules beside them that those in Python import."""
    pieces = _read_files(paths)
    return _digest(pieces, "files") if pieces else None


def differ(first: str | None, second: str | None) -> bool:
    """Whether two digests show an edit. Those from two versions of Python do not compare."""
    if first is None or second is None:
        return False
    return first != second and first.rpartition(":")[0] == second.rpartition(":")[0]


def _digest(pieces: Iterable[str], method: str) -> str:
    return f"{method}:{hashlib.sha256(ascii(sorted(pieces)).encode()).hexdigest()[:16]}"


class _CodeReader:
    """Follows names from a function to the rest of the user's code."""

    def __init__(self) -> None:
        self._pieces: set[str] = set()
        self._constants: set[tuple[str, str]] = set()  # by name
        self._counters: set[str] = set()  # names that the code assigns, so they are no constants
        self._seen: dict[int, Any] = {}
        self._followed: set[tuple[int, str]] = set()
        self._waiting: list[Any] = []

    def read(self, root: Any) -> set[str]:
        self._waiting.append(root)
        while self._waiting:
            value = self._waiting.pop()
            if id(value) not in self._seen:
                self._seen[id(value)] = value
                self._read_object(value, is_root=value is root)
        kept = (pair for pair in self._constants if pair[0] not in self._counters)
        return self._pieces | {f"{name} = {text}" for name, text in kept}

    def _read_object(self, value: Any, is_root: bool) -> None:
        if isinstance(value, FunctionType):
            if _is_users(value.__code__.co_filename):
                self._read_function(value)
            self._waiting.append(vars(value).get("__wrapped__"))
        elif isinstance(value, functools.partial):
            self._waiting.append(value.func)
            self._read_members(dict(enumerate(value.args)) | value.keywords)
        elif inspect.ismethod(value):
            self._waiting += [value.__func__, value.__self__]
        elif isinstance(value, staticmethod | classmethod):
            self._waiting.append(value.__func__)
        elif isinstance(value, property):
            self._waiting.append(value.fget)
        elif isinstance(value, functools.cached_property):
            self._waiting.append(value.func)
        elif isinstance(value, ModuleType):
            if _is_users(file := vars(value).get("__file__")):
                self._pieces.update(_read_files([Path(str(file))]))
        elif isinstance(value, type):
            if _is_users_class(value):
                self._waiting += value.__bases__
                self._read_members(vars(value))
        elif type(value) is dict and len(value) <= _MAX_ITEMS:  # such as a registry of models
            self._waiting += filter(callable, value.values())
        else:
            self._waiting.append(type(value))
            if is_root and _is_users_class(type(value)):
                self._read_members(getattr(value, "__dict__", {}))
            elif callable(value):
                self._waiting += filter(inspect.isroutine, getattr(value, "__dict__", {}).values())

    def _read_members(self, members: Mapping[Any, Any]) -> None:
        for name, value in members.items():
            self._waiting.append(value)
            if _is_constant(value) and not str(name).startswith("_"):
                self._constants.add((str(name), repr(value)))

    def _read_function(self, function: FunctionType) -> None:
        code = function.__code__
        instructions = list(_instructions(code))
        self._pieces.add(repr(instructions))
        self._read_members(dict(enumerate(function.__defaults__ or ())))
        self._read_members(function.__kwdefaults__ or {})
        names = list(code.co_freevars)
        for operation, name in instructions:
            if operation == "LOAD_GLOBAL":
                names.append(name)
            elif operation in ("STORE_GLOBAL", "STORE_ATTR") and code.co_name != "__init__":
                self._counters.add(name)
            elif operation == "IMPORT_NAME" and (own := _module_beside(name, code.co_filename)):
                self._pieces.update(_read_files(own))
        values = dict(function.__globals__)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            try:
                values[name] = cell.cell_contents
            except ValueError:  # it is assigned later
                values[name] = None
        source = "".join(linecache.getlines(code.co_filename, function.__globals__))
        while names:
            name = names.pop()
            if name in values and (id(function), name) not in self._followed:
                self._followed.add((id(function), name))
                names += self._read_variable(name, values[name], source, code.co_firstlineno)

    def _read_variable(self, name: str, value: Any, source: str, line: int) -> list[str]:
        """By the statements that assign it, if there are any. Returns the names that they use."""
        statements = _assignments(source, line).get(name, [])
        if not statements:
            self._read_members({name: value})
            return []
        self._waiting.append(value)
        self._pieces.update(map(ast.unparse, statements))
        nodes = (node for statement in statements for node in ast.walk(statement))
        return [node.id for node in nodes if isinstance(node, ast.Name)]


def _instructions(code: CodeType) -> Iterator[tuple[str, str]]:
    for instruction in dis.get_instructions(code):
        argument = instruction.argval
        if isinstance(argument, CodeType):
            yield from _instructions(argument)
        elif isinstance(argument, frozenset):  # its order changes with the hash seed
            yield instruction.opname, str(sorted(map(repr, argument)))
        elif instruction.opname not in _LAYOUT:
            yield instruction.opname, "" if instruction.opcode in _JUMPS else str(argument)


def _is_constant(value: Any) -> bool:
    """A list may be a run's own log, a temporary path its folder, and a time its start."""
    if type(value) is tuple:
        return len(value) <= _MAX_ITEMS and all(map(_is_constant, value))
    if type(value) is str:
        return not value.startswith(tempfile.gettempdir())
    if type(value) is float:
        return not abs(value - time.time()) < _SECONDS_IN_A_YEAR
    return type(value) in (bool, int)


def _module_beside(name: str, script: str) -> list[Path]:
    place = Path(script).parent.joinpath(*name.split("."))
    return [path for path in (Path(f"{place}.py"), place / "__init__.py") if path.is_file()]


def _is_users_class(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return kind.__module__ == "__main__" or _is_users(file)


@functools.lru_cache(maxsize=64)
def _assignments(source: str, line: int) -> dict[str, list[ast.stmt]]:
    """The statements that assign each name which the function at `line` can see."""
    found: dict[str, list[ast.stmt]] = defaultdict(list)
    waiting: list[ast.AST] = [_parsed(source) or ast.Module([], [])]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                for part in ast.walk(target):
                    if isinstance(part, ast.Name):
                        found[part.id].append(node)
        elif not isinstance(node, _SCOPES) or node.lineno < line <= (node.end_lineno or 0):
            children = ast.iter_child_nodes(node)
            waiting += [child for child in children if not isinstance(child, ast.expr)]
    return dict(found)


@functools.lru_cache(maxsize=8)
def _parsed(source: str | bytes) -> ast.Module | None:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
    for node in ast.walk(tree):
        if isinstance(node, _SCOPES | ast.Module) and ast.get_docstring(node) is not None:
            del node.body[0]
    return tree


def _read_files(paths: Iterable[Path]) -> list[str]:
    waiting = [(path.resolve(), path.resolve().parent) for path in paths]
    texts: dict[Path, str] = {}
    while waiting and len(texts) < _MAX_FILES:
        path, root = waiting.pop()
        if path in texts or not path.is_file():
            continue
        content = path.read_bytes()
        if path.suffix == ".py" and (tree := _parsed(content)):
            texts[path] = ast.unparse(tree)
            waiting += [(module, root) for module in _imported(tree, path, root)]
        else:
            texts[path] = hashlib.sha256(content).hexdigest()
    return list(texts.values())


def _imported(tree: ast.Module, path: Path, root: Path) -> Iterator[Path]:
    """Where the modules that a file imports would be, if they were the user's own."""
    for node in ast.walk(tree):
        folders = [root, Path.cwd()]
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            if node.level:
                folders = list(path.parents)[node.level - 1 : node.level]
        else:
            continue
        for name in names:
            for place in folders:
                for part in filter(None, name.split(".")):
                    place = place / part
                    yield from (place.with_name(f"{part}.py"), place / "__init__.py")


def _is_users(file: str | None) -> bool:
    """Libraries are left out: an upgrade is no edit."""
    if not file or file.startswith("<frozen"):
        return False
    is_installed = "site-packages" in file or "dist-packages" in file
    return not (is_installed or file.startswith(_library_folders()))


@functools.cache
def _library_folders() -> tuple[str, ...]:
    return sysconfig.get_path("stdlib"), str(Path(__file__).parents[1])
