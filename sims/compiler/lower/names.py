"""What the text of a function says about its names, without following it."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from sims.compiler.bindings import Formula, Function, Module
from sims.compiler.language import CHANGING_METHODS, PLAY, WORDS
from sims.engine.model.expressions.syntax import PARTS, children, nodes_in


class _Text:
    """What some rules mention."""

    read: frozenset[str]
    stored: frozenset[str]

    def __init__(self, node: ast.AST) -> None:
        read: set[str] = set()
        stored: set[str] = set()
        self.marked: list[ast.AST] = []  # the parts that bear on `Effects`
        waiting = [node]
        for part in waiting:
            if type(part) is ast.Name:
                (stored if type(part.ctx) is ast.Store else read).add(part.id)
            elif part is not node and isinstance(part, ast.stmt):  # loops and branches ask of the same lines again
                inner = _text(part)
                read |= inner.read
                stored |= inner.stored
                self.marked += inner.marked
            elif part is not node and isinstance(part, _SCOPES):  # its own names are neither read nor set out here
                read |= _read_from_outside(part)
                self.marked += _text(part).marked
            elif type(part) is not ast.Constant:
                waiting += children(part)
                if type(part) in _MARKED:
                    self.marked.append(part)
        if isinstance(node, ast.AugAssign):  # `x += 1` reads x too
            read |= stored
        self.read, self.stored = frozenset(read), frozenset(stored)


def _read_from_outside(scope: Any) -> frozenset[str]:
    if isinstance(scope, ast.Lambda):
        return read_in(scope) - {one.arg for one in scope.args.args}
    return read_in(scope) - set_in(scope) | read_in(scope.generators[0].iter)


_SCOPES = ast.Lambda, ast.GeneratorExp, ast.ListComp, ast.DictComp
_MARKED = {ast.Attribute, ast.Subscript, ast.AugAssign, ast.While, ast.Call, ast.Assign, ast.Compare}
_LENGTHENING, _LISTED = ("append", "extend", "insert"), (ast.List, ast.Tuple)
_text = lru_cache(8192)(_Text)


def read_in(node: ast.AST) -> frozenset[str]:
    return _text(node).read


def set_in(node: ast.AST) -> frozenset[str]:
    return _text(node).stored


@lru_cache(1024)
def parents_in(tree: ast.AST) -> dict[ast.AST, ast.AST]:
    """Each node inside it, with the one just outside that."""
    found: dict[ast.AST, ast.AST] = {}
    waiting = [tree]
    for parent in waiting:
        for child in children(parent):
            found[child] = parent
            waiting += [child] if PARTS.get(type(child)) else ()
    return found


@lru_cache(256)
def live_at_loops(function: ast.FunctionDef) -> dict[ast.stmt, frozenset[str]]:
    """For each loop, the names whose values may be read after a round of it begins."""
    found: dict[ast.stmt, frozenset[str]] = {}
    _live_before(function.body, frozenset(), frozenset(), found)
    return found


def _live_before(
    block: Sequence[ast.stmt],
    live: frozenset[str],
    at_loop: frozenset[str],
    found: dict[ast.stmt, frozenset[str]] | None,
) -> frozenset[str]:
    for statement in reversed(block):
        if isinstance(statement, ast.If):
            sides = (_live_before(side, live, at_loop, found) for side in (statement.body, statement.orelse))
            live = read_in(statement.test).union(*sides)
        elif isinstance(statement, ast.While | ast.For):
            inside = _live_before(statement.body, frozenset(), frozenset(), None)
            own = read_in(statement.test) if isinstance(statement, ast.While) else frozenset()
            inside -= frozenset() if isinstance(statement, ast.While) else set_in(statement.target)
            head = live | _live_before(statement.orelse, live, at_loop, found) | inside | own
            if found is not None:
                found[statement] = head
                _live_before(statement.body, head, head, found)
            live = head | (read_in(statement.iter) if isinstance(statement, ast.For) else frozenset())
        elif isinstance(statement, ast.Break | ast.Continue):
            live = frozenset(at_loop)
        elif isinstance(statement, ast.Return):
            live = read_in(statement)
        elif isinstance(statement, ast.Assign):
            live = live.difference(*map(_assigned, statement.targets)) | read_in(statement)
        elif isinstance(statement, ast.AnnAssign) and statement.value:
            live = live - set_in(statement.target) | read_in(statement.value) | read_in(statement.target)
        else:
            live = live | read_in(statement)
    return live


def _assigned(target: ast.expr) -> Iterable[str]:
    return (target.id,) if type(target) is ast.Name else set_in(target)


@dataclass
class Effects:
    """What following some rules may do."""

    plays: bool = False  # a roll, a choice or a tick
    changes: bool = False  # a list, a deck, a dict or a record
    stores: bool = False  # a field or an item
    loops: bool = False  # with `while`
    grows: bool = False  # a list or a deck
    fields: set[str] = field(default_factory=set)  # that it sets
    filled: set[str] = field(default_factory=set)  # the fields of which it sets any item, as in `player.stock[kind]`
    limits: dict[str, int] = field(default_factory=dict)  # for a list's name, the 4 of any `len(name) < 4`


@lru_cache(4096)
def effects_of(node: ast.AST, module: Module) -> Effects:
    """Those of the functions that it may call count too."""
    called = [one for one in map(module.names.get, read_in(node)) if isinstance(one, Function)]
    if not called:
        return _own_effects(node, module)
    for function in called:
        called += [one for one in function.uses.bindings if isinstance(one, Function) and one not in called]
    each = [_own_effects(node, module), *(_own_effects(one.tree, one.module) for one in called)]
    return Effects(
        any(one.plays for one in each),
        any(one.changes for one in each),
        any(one.stores for one in each),
        any(one.loops for one in each),
        any(one.grows for one in each),
        set().union(*(one.fields for one in each)),
        set().union(*(one.filled for one in each)),
        {name: most for one in each for name, most in one.limits.items()},
    )


@lru_cache(4096)
def _own_effects(node: ast.AST, module: Module) -> Effects:
    text = _text(node)
    found = Effects(plays=any(name not in module.names for name in (text.read | text.stored) & PLAY.keys()))
    for part in text.marked:
        match part:
            case ast.Call():
                if _is_unknown(part.func, module):
                    found.plays = found.changes = True
            case ast.AugAssign():
                found.changes |= isinstance(part.value, ast.List)
            case ast.While():
                found.loops = True
            case ast.Attribute(attr=name, ctx=ast.Store()):
                found.changes = found.stores = True
                found.fields.add(name)
            case ast.Subscript(ctx=ast.Store()):
                found.changes = found.stores = True
                found.filled |= {whole.attr} if isinstance(whole := _indexed(part), ast.Attribute) else set()
            case ast.Compare(ast.Call(ast.Name("len"), [ast.Name(name) | ast.Attribute(_, name)]), [ast.Lt()], [most]):
                if isinstance(most, ast.Constant) and isinstance(most.value, int):
                    found.limits[name] = most.value
            case ast.Attribute(attr=name, value=owner):
                of_game = isinstance(owner, ast.Name) and isinstance(module.names.get(owner.id), Module)
                found.plays |= name == "draw" or of_game
                found.changes |= name in CHANGING_METHODS
                found.grows |= name in ("add", "append", "extend")
    return found


def _is_unknown(called: ast.expr, module: Module) -> bool:
    """Whether the text does not say which function this is, as when one is passed as an argument."""
    if isinstance(called, ast.Name):
        return isinstance(module.names.get(called.id), Formula) or not (called.id in module.names or called.id in WORDS)
    return not isinstance(called, ast.Attribute)


def assignments(line: ast.AST | None) -> list[tuple[ast.expr, ast.expr]]:
    """Each target of a line such as `hp = 10` or `pile, discards = deck(cards), []`, with its value."""
    match line:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            plain = len(targets) == len(values) and ast.Starred not in map(type, (*targets, *values))
            return list(zip(targets, values, strict=True)) if plain else []
        case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
            return [(target, value)]
    return []


def are_whole_lines(calls: Iterable[tuple[ast.AST, Function, Function]]) -> bool:
    """Whether no expression waits for any of these calls, with a list or a record in hand."""
    return all(_is_all_of_its_line(*call) for call in calls)


def _is_all_of_its_line(call: ast.AST, caller: Function, called: Function) -> bool:
    """Whether the caller has nothing in hand but its variables during this call, as in `won = fight(foes)`."""
    is_direct = isinstance(call, ast.Call) and caller.module.names.get(getattr(call.func, "id", "")) is called
    if not is_direct or (called.declared and called.declared.objective):  # which is read from the arguments afterwards
        return False
    parents = parents_in(caller.tree)
    line = parents.get(call)
    while isinstance(line, ast.UnaryOp) or (isinstance(line, ast.Dict) and len(line.values) == 1):
        line = parents[line]
    if isinstance(line, ast.AugAssign):
        return isinstance(line.target, ast.Name)
    return isinstance(line, ast.Expr | ast.Assign | ast.Return | ast.If | ast.While)


def changed_lists(loop: ast.AST) -> tuple[set[str], dict[str, bool]]:
    """The names of the lists and decks that a loop itself takes items from, and of those whose items it sets.

    Each of the latter says whether it sets their own items, and not only those of their rows.
    """
    shrinking, stored = set(), dict[str, bool]()
    for part in _text(loop).marked:
        match part:
            case ast.Attribute(attr="draw" | "remove", value=ast.Name(id=name)):
                shrinking.add(name)
            case ast.Subscript(ctx=ast.Store()) if isinstance(whole := _indexed(part), ast.Name):
                stored[whole.id] = stored.get(whole.id, False) or whole is part.value
            case ast.Assign(value=ast.ListComp(elt=ast.Name(), generators=[source]), targets=[ast.Name(id=name)]):
                if source.ifs and getattr(source.iter, "id", None) == name:
                    shrinking.add(name)
    return shrinking, stored


def _indexed(item: ast.expr) -> ast.expr:
    """The `board` of `board[x][y]`. A fixed index leads no further."""
    return _indexed(item.value) if isinstance(item, ast.Subscript) and type(item.slice) is not ast.Constant else item


def may_play(node: ast.AST, module: Module) -> bool:
    return effects_of(node, module).plays


def may_choose(node: ast.AST, module: Module) -> bool:
    """Whether it has a choice, or calls a function by name that may."""
    names = read_in(node)
    called = (one for name in names if isinstance(one := module.names.get(name), Function))
    return not names.isdisjoint(("choose", "choose_together")) or any(
        one.tree is not node and may_choose(one.tree, one.module) for one in called
    )


def may_change(node: ast.AST, module: Module) -> bool:
    return effects_of(node, module).changes


def may_act(node: ast.AST, module: Module) -> bool:
    effects = effects_of(node, module)
    return effects.plays or effects.changes


def plays_without_dice(node: ast.expr, module: Module) -> bool:
    """Whether it itself picks, draws or chooses, which leaves no faces to show."""
    return any(
        (isinstance(part, ast.Attribute) and part.attr == "draw")
        or (isinstance(part, ast.Name) and part.id in PLAY.keys() - {"roll", "pool"} and part.id not in module.names)
        for part in nodes_in(node)
    )


class Lengthened(NamedTuple):
    """A list that a loop makes longer."""

    list: ast.expr
    afresh: bool  # whether the loop also sets it to a new list
    shortened: bool  # or takes items from it


@lru_cache(1024)
def lengthened_in(loop: ast.For | ast.While) -> list[Lengthened]:
    parts = [part for statement in loop.body for part in _text(statement).marked]
    lists = [part.value for part in parts if isinstance(part, ast.Attribute) and part.attr in _LENGTHENING]
    lists += [part.target for part in parts if isinstance(part, ast.AugAssign) and isinstance(part.value, _LISTED)]
    afresh = {ast.unparse(target) for part in parts for target, _ in assignments(part)} if lists else ()
    taking = (part for part in parts if isinstance(part, ast.Attribute) and part.attr in ("pop", "remove"))
    shortened = {ast.unparse(part.value) for part in taking} if lists else ()
    return [Lengthened(one, (text := ast.unparse(one)) in afresh, text in shortened) for one in lists]


@lru_cache(1024)
def indexes_by_its_variable(loop: ast.For) -> bool:
    own, parts = set_in(loop.target), (part for statement in loop.body for part in _text(statement).marked)
    return any(isinstance(part, ast.Subscript) and own & read_in(part.slice) for part in parts)
