"""Finds the game or the procedure that a name stands for: a built-in one, a file, or dice notation."""

import re
from collections.abc import Callable
from functools import wraps
from os.path import isfile
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

from sims.built_in import BUILT_IN as BUILT_IN
from sims.compiler.bindings import Formula, Function
from sims.compiler.definitions import Definition
from sims.compiler.files import GAMES as GAMES
from sims.compiler.game import Game, InGame, built_in_game, load_game
from sims.compiler.notation import dice_class
from sims.compiler.procedure import FromRules
from sims.compiler.toml.procedure import file_class
from sims.dice.text import looks_like_dice
from sims.engine.garbage import seldom_sought
from sims.engine.model.procedure import Procedure
from sims.errors import OddsmithError, find_name, plain

Question = TypeVar("Question", bound=Callable[..., Any])

_IN_A_FILE = re.compile(r"(.+?\.py)(?:\s*:\s*([^:/\\]*))?", re.IGNORECASE)


def find(name: str, folder: Path | None = None, amend: Callable[[Game], Game] | None = None) -> type[Procedure]:
    """A file's path is relative to `folder`. `amend` gives a game under house rules, which may add procedures."""
    name, folder = name.strip(), folder or Path()
    path = folder / name
    if name in BUILT_IN and not amend:
        return BUILT_IN[name]
    if found := _IN_A_FILE.fullmatch(name):
        return _in_game(load_game(folder / found[1], found[1]), found[2] or None, amend)
    if name.lower().endswith(".toml"):
        return file_class(name, path)
    first, *rest = re.split("[.:]", name, maxsplit=1)
    if plain(first) in GAMES and not isfile(path):
        return _in_game(built_in_game(first), next(iter(rest), None), amend)
    if isfile(folder / f"{first}.py") and not isfile(path) and not looks_like_dice(name):
        meant = ":".join([f"{first}.py", *rest])
        raise OddsmithError(f"There is no procedure called {name!r}. Did you mean {meant}?")
    if looks_like_dice(name):
        return dice_class(name)
    if isfile(path) or "/" in name or "\\" in name:
        return file_class(name, path)
    if isfile(f"{path}.toml"):
        raise OddsmithError(f"There is no procedure called {name!r}. Did you mean {name}.toml?")
    return BUILT_IN[find_name(name, BUILT_IN, "procedure")]


def _in_game(game: Game, name: str | None, amend: Callable[[Game], Game] | None) -> type[Procedure]:
    amended = amend(game) if amend else game
    if name is None:
        name = game.only() if game.functions else amended.only()
    elif game.is_built_in:
        names = {amended.full_name(short): short for short in amended.functions}
        name = names[find_name(game.full_name(name), names, "procedure")]
    name = find_name(name, amended.functions, f"procedure of {game.name}")
    return under(game.procedure(name), amended) if name in game.functions else amended.procedure(name)


def find_game(name: str | Path, folder: Path | None = None) -> Game | None:
    """The built-in game or the rule file with this name; None if it names anything else, such as one procedure."""
    name = str(name).strip()
    if plain(name) in GAMES:
        return built_in_game(name)
    return load_game((folder or Path()) / name, name) if is_rule_file(name) else None


def is_rule_file(name: object) -> bool:
    return isinstance(name, str | Path) and str(name).strip().lower().endswith(".py")


def procedures_of(game: Game, names: list[str] | None = None) -> list[type[Procedure]]:
    """Those with these short names; by default, all."""
    return [game.procedure(name) for name in (game.functions if names is None else names)]


def built_in_of(kind: type[Procedure]) -> str | None:
    """The name of the game, if this is a built-in procedure, with or without house rules."""
    return kind.game.root.game or None if issubclass(kind, InGame) else None


def game_of(kind: type[Procedure]) -> Game | None:
    """None for a TOML procedure, for dice notation and for a class written in Python."""
    return kind.game if issubclass(kind, InGame) and kind.game.files[0].quotable else None


def short_name(kind: type[Procedure]) -> str:
    """What a procedure is called within its game, such as `duel`."""
    declared = kind.function.declared if issubclass(kind, FromRules) else None
    return declared.name if declared else kind.name.partition(".")[2]


def rules_of(kind: type[Procedure]) -> list[Definition]:
    """A game's procedure as it is written, and then all that it uses."""
    if not (game := game_of(kind)):
        return []
    written = {one.binding: one for one in game.definitions}
    return [written[binding] for binding in game.procedure(short_name(kind)).reach if binding in written]


def under(kind: type[Procedure], amended: Game) -> type[Procedure]:
    """The procedure in its game as amended; or itself, if the amendments do not reach it."""
    game = game_of(kind)
    if game is None or amended is game:
        return kind
    name = short_name(kind)
    return (
        kind if _fingerprint(amended.procedure(name)) == _fingerprint(game.procedure(name)) else amended.procedure(name)
    )


def _fingerprint(kind: type[FromRules]) -> tuple[Any, ...]:
    """Equal for two procedures only if they play alike. Games share the trees of the files that they share."""
    trees = {one.tree for one in kind.reach if isinstance(one, Function | Formula)}
    return trees, [(name, one.default, one.allowed) for name, one in kind.parameters.items()]


@seldom_sought()
def load(source: str | Path | Callable[..., Any]) -> Procedure:
    """A procedure with its default parameters: from a file, by its name, or from a function with `@procedure`.

    `load("ironwood.py:duel")`, `load("duel.toml")`, or `load("ironwood.py")` if that has just one procedure.
    """
    if callable(source):
        from sims.compiler.live import procedure_of

        return procedure_of(source)()
    name = str(source)
    if name in BUILT_IN or _IN_A_FILE.fullmatch(name.strip()):
        return find(name)()
    return file_class(name, Path(name))()


def taking_functions(question: Question) -> Question:
    """The same question, which can also be asked of a function with `@procedure`."""

    @wraps(question)
    def ask(procedure: Any, *more: Any, **named: Any) -> Any:
        return question(load(procedure) if isinstance(procedure, FunctionType) else procedure, *more, **named)

    return cast(Question, ask)
