"""A game: the constants and procedures of a rule file, with those of the files that it imports or amends."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import ClassVar

from sims.compiler.bindings import Constant, Function
from sims.compiler.definitions import Definition, definitions_in
from sims.compiler.files import GAMES, Contents, RuleFile
from sims.compiler.linker import Linker
from sims.compiler.procedure import FromRules, procedure_class
from sims.compiler.situations import parameters_of
from sims.engine.model.parameters import Parameter
from sims.errors import OddsmithError, find_name

_KEPT, _VERSIONS = 200, 20  # games that are remembered, and how many states of each one's files
_games: dict[tuple[RuleFile, ...], list["Game"]] = {}  # the latest last
_lock = RLock()


class InGame(FromRules):
    """One of the procedures of a game."""

    game: ClassVar["Game"]


class Game:
    """It is a value: loading the same files with the same contents gives the same game, and so the same classes.

    `files` are the one that was loaded and then any house rules that were applied to it.
    """

    def __init__(self, files: tuple[RuleFile, ...], contents: Contents) -> None:
        self.files, self.contents = files, contents
        self._linker = linker = Linker(contents)
        self.module, *house_rules = (linker.load(file, amending=place > 0) for place, file in enumerate(files))
        linker.declarations.match_case()
        linker.check()
        assert linker.root
        self.name = files[0].name
        self.root: RuleFile = linker.root  # the game that house rules are for, and otherwise the first file
        self.constants: Mapping[str, Parameter] = linker.declarations.constants
        self.tables = linker.declarations.tables
        self.modules = list(dict.fromkeys(part for one in [self.module, *house_rules] for part in linker.parts(one)))
        title, _, more = (linker.docs[self.module] or linker.docs[linker.modules[self.root.path]]).partition("\n")
        self.title = title.strip().removesuffix(".") or Path(self.name).stem
        self.description = more.strip()
        self.functions = self._find_procedures()
        self._classes: dict[str, type[InGame]] = {}
        for name, function in self.functions.items():
            if not linker.files[function.module].game:
                self.procedure(name)

    def _find_procedures(self) -> dict[str, Function]:
        """Those of the file itself come first. Those that it takes from a built-in game stay that game's."""
        linker, found = self._linker, dict[str, Function]()
        root = linker.modules[self.root.path]
        for module, replaced in [(root, ()), *((reader.module, reader.kept) for reader in linker.amendments)]:
            for name, function in module.names.items():
                if not (isinstance(function, Function) and function.declared) or name in replaced:
                    continue
                if linker.files[function.module].game not in ("", self.root.game):
                    continue
                if found.setdefault(function.declared.name, function) is not function:
                    raise function.module.source.error(
                        function.tree, f"Two procedures are called {function.declared.name}."
                    )
        return (
            found if self.root.game else dict(sorted(found.items(), key=lambda one: _origin(one[1]).module is not root))
        )

    @cached_property
    def procedures(self) -> dict[str, type[InGame]]:
        """By their short names, such as `duel`."""
        return {name: self.procedure(name) for name in self.functions}

    def procedure(self, name: str | None = None) -> type[InGame]:
        """The one with this short name. With no name, the only one."""
        with _lock:
            name = self.only() if name is None else find_name(name, self.functions, f"procedure of {self.name}")
            if name not in self._classes:
                function = self.functions[name]
                reach = self._linker.checker.reach([function])
                parameters = parameters_of(function, reach, self._linker.declarations)
                recipe = Game.procedure, (self, name)
                self._classes[name] = procedure_class(
                    InGame, self.full_name(name), function, reach, parameters, game=self, recipe=recipe
                )
            return self._classes[name]

    def full_name(self, name: str) -> str:
        """A procedure's name in a command: ironwood.py:duel or tote.working."""
        first = self.files[0]
        if first.text is not None and first.places:
            return first.name if not first.quotable else name
        return f"{self.name}{'.' if first.game else ':'}{name}"

    def only(self) -> str:
        """The short name of the procedure that the game's name alone stands for."""
        own = [name for name, function in self.functions.items() if function.module is self.module]
        if len(self.functions) == 1 or len(own) == 1:
            return next(iter(own or self.functions))
        if not self.functions:
            raise OddsmithError(f"{self.name} has no procedure. Put @procedure on the line above the def to analyse.")
        names = ", ".join(map(self.full_name, self.functions))
        raise OddsmithError(f"{self.name} has several procedures. Choose from: {names}.")

    @property
    def is_built_in(self) -> bool:
        """And not amended."""
        return len(self.files) == 1 and self.files[0].is_package

    @property
    def is_amendment(self) -> bool:
        """Whether the file that was loaded is house rules."""
        return self.files[0].path != self.root.path

    @property
    def unamended(self) -> "Game":
        """Without the house rules that were applied to it."""
        return game_in(self.files[0]) if len(self.files) > 1 else self

    @cached_property
    def definitions(self) -> list[Definition]:
        return list(definitions_in(self._linker))

    @property
    def replaceable(self) -> list[Definition]:
        """What an amendment of this game can replace."""
        in_sight = {binding for module in self.modules for binding in module.names.values()}
        return [one for one in self.definitions if one.binding in in_sight]

    @cached_property
    def topics(self) -> dict[str, list[Parameter]]:
        """The constants and readings by the title of their file, and the cells of each table by its name."""
        found: dict[str, list[Parameter]] = {}
        for one in self.definitions:
            if isinstance(one.binding, Constant):
                found.setdefault(one.topic, []).append(self.constants[one.binding.key])
        for name, table in self.tables.items():
            cells = (cell for row in table.rows.values() for cell in row.cells.values() if isinstance(cell, str))
            found.setdefault(name, []).extend(self.constants[cell] for cell in cells)
        return found

    def amended(self, path: str | Path, name: str | None = None) -> "Game":
        """The game under the house rules in this file, which messages call `name`. Its procedures keep their names."""
        file = RuleFile.at(path, name)
        if file.path in self._linker.modules:
            return self
        return _game((*self.files, file), self.contents.copy, lambda known: _extends(known, self.contents))

    def includes(self, file: RuleFile) -> bool:
        """Whether this file, or built-in game, is among those that make up the game."""
        return file.path in self._linker.modules

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (self.files, self.contents)

    def __repr__(self) -> str:
        return f"<game {' amended by '.join(file.name for file in self.files)}>"


def _origin(function: Function) -> Function:
    return _origin(function.replaces) if function.replaces else function


def _game(files: tuple[RuleFile, ...], start: Callable[[], Contents], fits: Callable[[Contents], bool]) -> Game:
    """A remembered game whose contents fit, or else a new one that reads what `start` does not already hold."""
    with _lock:
        versions = _games.get(files, [])
        game = next((game for game in reversed(versions) if fits(game.contents)), None) or Game(files, start())
        _games.pop(files, None)
        _games[files] = [*(other for other in versions if other is not game), game][-_VERSIONS:]
        if len(_games) > _KEPT:  # a built-in game stays, since its classes are held under public names
            del _games[next(old for old in _games if not old[-1].game)]
        return game


def _extends(known: Contents, base: Contents) -> bool:
    """Whether it holds all that `base` does, and otherwise what is on the disk."""
    texts = {path: text for path, text in known.texts.items() if base.texts.get(path) != text}
    workbooks = {path: held for path, held in known.workbooks.items() if base.workbooks.get(path) != held}
    differs = texts.keys() & base.texts.keys() or workbooks.keys() & base.workbooks.keys()
    return not differs and Contents(texts, workbooks).is_current()


def _unpickled(files: tuple[RuleFile, ...], contents: Contents) -> Game:
    return _game(files, contents.copy, lambda known: known == contents)


def game_in(file: RuleFile) -> Game:
    return _game((file,), Contents, Contents.is_current)


def load_game(path: str | Path, name: str | None = None) -> Game:
    """The game in a rule file, which messages and results call `name`. House rules give the game that they amend.

    `load_game("ironwood.py").procedures["duel"](potions=3)` is one procedure in one situation.
    """
    return game_in(RuleFile.at(path, name))


def built_in_game(name: str) -> Game:
    """The game that comes with Oddsmith under this name, such as "tote"."""
    return game_in(RuleFile.built_in(find_name(name, GAMES, "game")))
