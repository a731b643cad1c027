"""`@procedure` in a script or a notebook: gathers a function and what it uses into a rule file, and loads that."""

import ast
import inspect
import linecache
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from textwrap import dedent
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from sims.compiler.files import GAMES, RuleFile
from sims.compiler.game import built_in_game, game_in
from sims.compiler.language import DECLARATIONS, WORDS
from sims.compiler.procedure import FromRules
from sims.errors import OddsmithError


def procedure_of(function: Callable[..., Any]) -> type[FromRules]:
    """The procedure that a function with `@procedure` states, with the constants and tables that it now sees."""
    declared = getattr(function, "declared", None)
    if not isinstance(function, FunctionType) or not declared:
        raise OddsmithError(f"{getattr(function, '__name__', function)!r} is not a procedure: put @procedure above it.")
    package, game = [*(function.__module__ or "").split("."), ""][:2]
    if package == "sims" and game in GAMES:
        return built_in_game(game).procedure(declared.name or function.__name__)
    gathered = _Gathered()
    gathered.add(function.__name__, function, {}, "")
    places = tuple((number, place) for number, (_, place) in enumerate(gathered.lines, 1))
    text = "".join(f"{line}\n" for line, _ in gathered.lines)
    file = RuleFile(function.__name__, Path(f"<{function.__name__}>").absolute(), text=text, places=places)
    return game_in(file).procedure(declared.name or function.__name__)


class _Gathered:
    """The lines of the rule file, each with its place. A name comes after all that it uses."""

    def __init__(self) -> None:
        self.lines: list[tuple[str, str]] = []
        self._values: dict[str, Any] = {}

    def add(self, name: str, value: Any, scope: Mapping[str, Any], file: str) -> None:
        """`scope` holds the other names that are in sight in `file`."""
        if name in self._values:
            if self._values[name] is not value:
                raise OddsmithError(f"These rules use two different things that are called {name}. Rename one.")
            return
        self._values[name] = value
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
        package, game = [*home.split("."), ""][:2]
        game = game if package == "sims" and game in GAMES else ""
        if isinstance(value, ModuleType):
            self._write(f"from sims import {game} as {name}" if game else "", name)
        elif isinstance(value, FunctionType) and game:
            self._write(f"from sims.{game} import {value.__name__} as {name}", name)
        elif isinstance(value, FunctionType) and value.__name__ != "<lambda>" and package != "sims":
            self._function(name, value)
        elif (name not in WORDS and name not in DECLARATIONS) or not callable(value):
            self._value(name, value, scope, file)

    def _write(self, text: str, place: str) -> None:
        self.lines += [(line, place) for line in text.splitlines()]

    def _function(self, name: str, function: FunctionType) -> None:
        try:
            lines, first = inspect.getsourcelines(function)
            text = dedent("".join(lines))
            (tree,) = ast.parse(text).body
        except (OSError, SyntaxError):
            raise OddsmithError(f"The text of {name} cannot be read. Put it in a file, or a notebook's cell.") from None
        assert isinstance(tree, ast.FunctionDef)
        file = function.__code__.co_filename
        # A default has been worked out already, so a name in it may be gone.
        defaults = zip(tree.args.defaults, function.__defaults__ or (), strict=False)
        gone = {node.id: value for node, value in defaults if isinstance(node, ast.Name)}
        scope = ChainMap(dict(inspect.getclosurevars(function).nonlocals), function.__globals__, gone)
        own = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        around = [*tree.decorator_list, *tree.args.defaults, *filter(None, tree.args.kw_defaults)]
        for used in [*_names_in(*around), *(one for one in _names_in(*tree.body) if one not in own)]:
            if used in scope:
                self.add(used, scope[used], scope, file)
        shown = Path(file).name if Path(file).is_file() and "ipykernel" not in file else f"the cell with {name}"
        if name == function.__name__ or self._values.setdefault(function.__name__, self) is self:
            self._values[function.__name__] = function
            self.lines += [(line, f"{shown}, line {number}") for number, line in enumerate(text.splitlines(), first)]
        if name != function.__name__:
            self._write(f"{name} = {function.__name__}", name)

    def _value(self, name: str, value: Any, scope: Mapping[str, Any], file: str) -> None:
        """As it was written, if that still holds, so that a constant keeps its limits and a formula follows it."""
        tree = _assigned(name, scope, file)
        if tree and name not in _names_in(tree) and _still_gives(tree, value, scope):
            for used in _names_in(tree):
                if used in scope:
                    self.add(used, scope[used], scope, file)
            self._write(f"{name} = {ast.unparse(tree)}", name)
        else:
            self._write(f"{name} = {self._spelt(name, value, scope, file)}", name)

    def _spelt(self, name: str, value: Any, scope: Mapping[str, Any], file: str) -> str:
        def inner(part: Any) -> str:
            return self._spelt(name, part, scope, file)

        kind = type(value).__name__ if type(value).__module__.startswith("sims.rules") else ""
        if isinstance(value, np.generic | np.ndarray | range):
            return inner(list(value) if isinstance(value, range) else value.tolist())
        if value is None or type(value) in (bool, int, float, str):
            return repr(value)
        if type(value) in (list, tuple):
            items = "".join(f"{inner(item)}, " for item in value)
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{inner(key)}: {inner(item)}" for key, item in value.items()) + "}"
        if kind == "Table":
            rows = {key: dict(row._cells) for key, row in value._rows.items()}
            if all(cells["name"] == key for key, cells in rows.items()):
                rows = {key: {at: cell for at, cell in cells.items() if at != "name"} for key, cells in rows.items()}
            return f"table({inner(rows)})"
        if kind == "Record":
            return f"record(**{inner(vars(value))})"
        for other, table in list(scope.items()) if kind == "Row" else ():
            for key, row in table._rows.items() if type(table).__name__ == "Table" and other[0] != "_" else ():
                if row is value:
                    self.add(other, table, scope, file)
                    return f"{other}[{key!r}]"
        raise OddsmithError(f"Rules cannot use {name}: it is not a number, a word, a list, a table or a function.")


def _names_in(*trees: ast.AST) -> Iterator[str]:
    return (node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name))


def _assigned(name: str, scope: Mapping[str, Any], file: str) -> ast.expr | None:
    """What the script, or the latest cell of the notebook that does so, sets this name to."""
    cells = scope.get("_ih", ())
    for text in [*reversed(cells), "".join(linecache.getlines(file))]:
        with suppress(SyntaxError):
            for line in reversed(ast.parse(text).body) if name in text else ():
                match line:
                    case ast.Assign(targets=[ast.Name(id=target)]) | ast.AnnAssign(target=ast.Name(id=target)):
                        if target == name:
                            return line.value
    return None


def _still_gives(tree: ast.expr, value: Any, scope: Mapping[str, Any]) -> bool:
    """It is worked out again only if it calls nothing but the language's words, and so can have no other effect."""
    harmless = {*WORDS, "constant", "reading", "situation"}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) not in harmless:
            return False
        if isinstance(node, ast.Name) and isinstance(scope.get(node.id), ModuleType | np.ndarray):
            return False
    try:
        again = eval(compile(ast.Expression(tree), "<rules>", "eval"), dict(scope))
        return type(again) is type(value) and bool(again == value)
    except Exception:
        return False
