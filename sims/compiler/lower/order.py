"""Finds where the rules make no use of the order of a list or a dict, as in `sum(hand)` or `pile.add(discards)`.

A hand that is only added up and counted can be kept as so many of each card. Hands that were drawn in different orders
are then one state, and need no limit on their length.
"""

import ast
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from sims.compiler.bindings import Formula, Function, Table
from sims.compiler.lower.context import Context
from sims.compiler.lower.names import assignments, may_act, parents_in, read_in, set_in
from sims.engine.model.expressions.syntax import children, nodes_in

_ORDER_BLIND = {"sum", "len", "min", "max", "sorted", "any", "all", "bool", "deck", "by_face", "subsets", "pick"}
_METHODS = {"append", "extend", "count", "remove"}


class _Holder(NamedTuple):
    """A variable of one function or, with no function, a field of any record."""

    name: str
    rule: Function | Formula | None


def ignores_order(cx: Context) -> bool:
    """Whether the dict that the present part of the rules goes through may be given in any order."""
    match node := cx.node:
        case ast.Name() | ast.Call(func=ast.Attribute(attr="keys" | "values" | "items")):
            return is_read_in_any_order(cx, node)
        case ast.Call(args=[items]):
            return _Uses(cx.function).is_blind_call(node) and not isinstance(items, ast.Starred)
    return False


def is_read_in_any_order(cx: Context, items: ast.expr) -> bool:
    """Whether nothing that these items go on to reads their order."""
    uses = _Uses(cx.function)
    return uses.is_blind_to(items) and _order(cx).holds_for(uses.needs)


def is_unordered(cx: Context, held: ast.expr | str) -> bool:
    """Whether a variable or a field only ever holds lists that were made for it, and whose order nothing reads.

    A field can also be given by its name.
    """
    holder = _Holder(held, None) if isinstance(held, str) else _holder(held, cx.function)
    return holder is not None and not _is_argument(holder) and _order(cx).holds_for([holder])


def _holder(node: ast.AST, rule: Function | Formula) -> _Holder | None:
    if isinstance(node, ast.Name):
        return _Holder(node.id, rule)
    return _Holder(node.attr, None) if isinstance(node, ast.Attribute) else None


def _is_argument(holder: _Holder) -> bool:
    return isinstance(holder.rule, Function) and holder.name in holder.rule.arguments


def _order(cx: Context) -> "_Order":
    return _order_of(cx.procedure, frozenset(cx.policy_names))


class _Order:
    """For one procedure. `typed` are the words of its policies, which may read anything that they name."""

    def __init__(self, procedure: Function, typed: frozenset[str]) -> None:
        self._procedure, self._typed = procedure, typed
        self._needs: dict[_Holder, list[_Holder] | None] = {}

    def holds_for(self, holders: Iterable[_Holder]) -> bool:
        """Whether no order is read in these, or in any that their items go on to."""
        found = list(dict.fromkeys(holders))
        for holder in found:
            if holder not in self._needs:
                self._needs[holder] = self._needed_by(holder)
            if (needs := self._needs[holder]) is None:
                return False
            found += [one for one in dict.fromkeys(needs) if one not in found]
        return True

    def _needed_by(self, holder: _Holder) -> list[_Holder] | None:
        """Where its items go on to. None if their order may be read on the way."""
        if holder.name.casefold() in self._typed or not (holder.rule or self._is_kept_within_the_rules(holder.name)):
            return None
        needs = []
        for rule in [holder.rule] if holder.rule else self._rules:
            uses = _Uses(rule)
            if not all(uses.is_blind_use(node) for node in uses.parents if _holder(node, rule) == holder):
                return None
            needs += uses.needs
        return needs

    def _is_kept_within_the_rules(self, field: str) -> bool:
        """Whether a field is read only in the rules, and is given its first list only as `record(field=[])`."""
        for rule in self._rules:
            names, declared = rule.module.names, isinstance(rule, Function) and rule.declared
            if declared and field in re.findall(r"\w+", declared.objective or ""):
                return False
            if any(isinstance(names[name], Function | Formula) for name in names if name.casefold() in self._typed):
                return False
            for node, parent in parents_in(rule.tree).items():
                if isinstance(node, ast.Constant) and node.value == field:
                    return False
                if isinstance(node, ast.keyword) and node.arg == field:
                    of_record = getattr(getattr(parent, "func", None), "id", "") == "record" and "record" not in names
                    if not (of_record and _Uses(rule).is_new_list(node.value)):
                        return False
        return True

    @cached_property
    def _rules(self) -> list[Function | Formula]:
        """The procedure, and all that it uses."""
        found: list[Function | Formula] = [self._procedure]
        for rule in found:
            for used in rule.uses.bindings:
                inner = used.formulas if isinstance(used, Table) else [used]
                found += [one for one in inner if isinstance(one, Function | Formula) and one not in found]
        return found


_order_of = lru_cache(256)(_Order)


class _Uses:
    """Judges the uses of lists in one function. What it says holds only if no order is read in those it `needs`."""

    def __init__(self, rule: Function | Formula) -> None:
        self.rule, self.module, self.parents = rule, rule.module, parents_in(rule.tree)
        self.own = set_in(rule.tree).union(rule.arguments if isinstance(rule, Function) else ())
        self.needs: list[_Holder] = []

    def is_blind_use(self, use: ast.AST) -> bool:
        match parent := self.parents[use]:
            case ast.AugAssign(op=ast.Add(), target=target) if target is use:
                return True
            case ast.Attribute(attr=method):
                return method in _METHODS or (method == "pop" and self._empties(parent))
        if isinstance(getattr(use, "ctx", None), ast.Load):
            return self.is_blind_to(use)
        return any(target is use and self.is_new_list(value) for target, value in self._assigned(use))

    def _assigned(self, part: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
        """The `assignments` of the line of which this is a whole target or a whole value."""
        line = self.parents.get(part)
        return assignments(self.parents.get(line) if isinstance(line, ast.Tuple) else line)

    def is_new_list(self, value: ast.expr) -> bool:
        return isinstance(value, ast.List | ast.ListComp | ast.BinOp) or self._word(value) == "list"

    def _word(self, call: ast.AST | None) -> str:
        """The function of the language that this calls, if any."""
        word = call.func.id if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) else ""
        return "" if word in self.module.names or word in self.own else word

    def is_blind_call(self, call: ast.Call) -> bool:
        return self._word(call) in _ORDER_BLIND and not any(one.arg in ("key", None) for one in call.keywords)

    def is_blind_to(self, node: ast.AST) -> bool:
        """Whether what takes this list does not read its order, and keeps it only where that does not either."""
        match parent := self.parents.get(node):
            case ast.Call(args=[only]) if only is node and self.is_blind_call(parent):
                return True
            case ast.Call(args=[only]) if only is node and self._word(parent) == "list":
                return self.is_blind_to(parent)
            case ast.Call(func=ast.Attribute(attr="add" | "extend") as method, args=[only]) if only is node:
                return self._is_blind_addition(method)
            case ast.Call(func=ast.Name(id=called), args=args) if node in args and called not in self.own:
                return self._is_blind_argument(called, args, args.index(node))
            case ast.AugAssign(op=ast.Add(), value=value) if value is node:
                return self._joins(parent.target)
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[items]):
                return items is node
            case ast.If(test=test) | ast.While(test=test) | ast.IfExp(test=test) | ast.UnaryOp(operand=test):
                return test is node
            case ast.BoolOp() | ast.BinOp(op=ast.Add()):
                return self.is_blind_to(parent)
            case ast.comprehension(iter=items) if items is node:
                made = self.parents[parent]
                parts = [part for part in children(made) if part is not parent] + parent.ifs
                return not any(may_act(part, self.module) for part in parts) and self.is_blind_to(made)
            case ast.For(iter=items) if items is node:
                return self._only_adds_up(parent) or self._only_moves(parent)
        holders = [_holder(target, self.rule) for target, value in self._assigned(node) if value is node]
        self.needs += filter(None, holders)
        return bool(holders) and all(holders)

    def _is_blind_addition(self, method: ast.Attribute) -> bool:
        """Only a deck has `add`, but a game that is imported may have a function of any name."""
        if isinstance(method.value, ast.Name) and method.value.id not in self.own:
            return False
        return method.attr == "add" or self._joins(method.value)

    def _joins(self, owner: ast.expr) -> bool:
        """For items that are put in another list. If that is an argument, the caller may read its order."""
        holder = _holder(owner, self.rule)
        self.needs += [holder] if holder else []
        return holder is not None and not _is_argument(holder) and (not holder.rule or holder.name in self.own)

    def _is_blind_argument(self, called: str, args: list[ast.expr], place: int) -> bool:
        function = self.module.names.get(called)
        if not isinstance(function, Function) or any(isinstance(one, ast.Starred) for one in args):
            return False
        if (function.declared and function.declared.objective) or place >= len(function.arguments):
            return False
        self.needs.append(_Holder(function.arguments[place], function))
        return True

    def _empties(self, pop: ast.Attribute) -> bool:
        """Whether this is `while discards: pile.add(discards.pop())`."""
        line: ast.AST | None = pop
        while line is not None and not isinstance(line, ast.stmt):
            line = self.parents.get(line)
        match self.parents.get(line) if line else None:
            case ast.While(test=test, body=[ast.Expr(ast.Call(ast.Attribute(attr="add") as add, [taken]))]):
                held = ast.unparse(pop.value)
                whole = ast.unparse(test) in (held, f"len({held}) > 0") and ast.unparse(taken) == f"{held}.pop()"
                return whole and self._is_blind_addition(add) and not may_act(add.value, self.module)
        return False

    def _is_read_later(self, loop: ast.For) -> bool:
        inside, own = set(nodes_in(loop)), set_in(loop.target)
        return any(isinstance(one, ast.Name) and one.id in own and one not in inside for one in self.parents)

    def _only_moves(self, loop: ast.For) -> bool:
        """Whether a loop only puts its items in decks, or in lists without order, by tests of each item alone."""
        parts: list[ast.expr] = []
        for line in _lines_in(loop):
            match line:
                case ast.If(test=test):
                    parts.append(test)
                case ast.Expr(value=ast.Call(func=ast.Attribute(attr="add" | "append") as method, args=[item])):
                    if not self._is_blind_addition(method) or may_act(method.value, self.module):
                        return False
                    parts.append(item)
                case _:
                    return False
        others = self.own - set_in(loop.target)
        alone = all(others.isdisjoint(read_in(part)) and not may_act(part, self.module) for part in parts)
        return alone and not loop.orelse and not self._is_read_later(loop)

    def _only_adds_up(self, loop: ast.For) -> bool:
        """Whether a loop only adds to numbers that it does not read."""
        statements = _lines_in(loop)
        adding = [one for one in statements if isinstance(one, ast.AugAssign) and isinstance(one.op, ast.Add | ast.Sub)]
        if loop.orelse or not all(
            one in adding or isinstance(one, ast.If | ast.Pass | ast.Continue) for one in statements
        ):
            return False
        changed = frozenset().union(*map(set_in, loop.body))
        if self._is_read_later(loop) or any(may_act(line, self.module) for line in loop.body):
            return False
        return changed.isdisjoint(read_in(loop)) and all(map(self._is_number, changed))

    def _is_number(self, name: str) -> bool:
        """Whether a variable starts as a number, and so is not a word or a list that `+=` would put in order."""
        return any(
            isinstance(one, ast.Assign) and name in set_in(one) and _gives_number(one, name) for one in self.parents
        )


def _lines_in(loop: ast.For) -> list[ast.stmt]:
    return [part for line in loop.body for part in nodes_in(line) if isinstance(part, ast.stmt)]


def _gives_number(line: ast.Assign, name: str) -> bool:
    value = next((value for target, value in assignments(line) if name in set_in(target)), line.value)
    return isinstance(value, ast.Constant) and isinstance(value.value, int | float)
