"""Finds where the rules make no use of the order of a list or a dict, as in `sum(hand)`.

A hand that is only added up and counted can be kept as so many of each card. Hands that were drawn in different orders
are then one state, and need no limit on their length.
"""

import ast
from functools import lru_cache

from sims.compiler.bindings import Function
from sims.compiler.lower.names import may_act, read_in, set_in
from sims.engine.model.expressions.syntax import children, nodes_in

_ORDER_BLIND = {"sum", "len", "min", "max", "sorted", "any", "all", "bool", "deck", "by_face", "subsets", "pick"}
_METHODS = {"append", "extend", "count", "remove"}


def ignores_order(node: ast.AST, function: Function) -> bool:
    """Whether the dict that this part of a function goes through may be given in any order."""
    reader = _reader(function)
    match node:
        case ast.Name() | ast.Call(func=ast.Attribute(attr="keys" | "values" | "items")):
            return reader.is_blind_to(node)
        case ast.Call(args=[items]):
            return reader.is_blind_call(node) and not isinstance(items, ast.Starred)
    return False


@lru_cache(1024)
def is_unordered(name: str, function: Function) -> bool:
    """Whether a variable only ever holds lists that were made for it, and whose order nothing reads."""
    return name not in function.arguments and _reader(function).never_reads_order(name)


class _Reader:
    def __init__(self, function: Function) -> None:
        self.tree, self.module = function.tree, function.module
        self.parents = {child: parent for parent in nodes_in(self.tree) for child in children(parent)}
        self.own = set_in(self.tree).union(function.arguments)
        self._known: dict[str, bool] = {}

    def never_reads_order(self, name: str) -> bool:
        if name not in self._known:
            uses = [node for node in self.parents if isinstance(node, ast.Name) and node.id == name]
            self._known[name] = all(map(self._is_blind_use, uses))
        return self._known[name]

    def _is_blind_use(self, use: ast.Name) -> bool:
        match self.parents[use]:
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=value) if target is use:
                return isinstance(value, ast.List | ast.ListComp | ast.BinOp)
            case ast.AugAssign(op=ast.Add(), target=target) if target is use:
                return True
            case ast.Attribute(attr=method):
                return method in _METHODS
        return isinstance(use.ctx, ast.Load) and self.is_blind_to(use, use.id)

    def is_blind_call(self, call: ast.Call) -> bool:
        word = call.func.id if isinstance(call.func, ast.Name) else ""
        own = word in self.module.names or word in self.own
        return word in _ORDER_BLIND and not own and not any(one.arg in ("key", None) for one in call.keywords)

    def is_blind_to(self, node: ast.AST, name: str = "") -> bool:
        """Whether what takes this list neither reads its order nor keeps it, except as the variable `name`."""
        match parent := self.parents.get(node):
            case ast.Call(args=[only]) if only is node and self.is_blind_call(parent):
                return True
            case ast.Call(func=ast.Name(id=called), args=args) if node in args and called not in self.own:
                return self._is_blind_argument(called, args, args.index(node))
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[items]):
                return items is node
            case ast.If(test=test) | ast.While(test=test) | ast.IfExp(test=test) | ast.UnaryOp(operand=test):
                return test is node
            case ast.BoolOp() | ast.BinOp(op=ast.Add()):
                return self.is_blind_to(parent, name)
            case ast.Assign(targets=[ast.Name(id=target)]):
                return target == name
            case ast.comprehension(iter=items) if items is node:
                made = self.parents[parent]
                parts = [part for part in children(made) if part is not parent] + parent.ifs
                return not any(may_act(part, self.module) for part in parts) and self.is_blind_to(made, name)
            case ast.For(iter=items) if items is node:
                return self._only_adds_up(parent)
        return False

    def _is_blind_argument(self, called: str, args: list[ast.expr], place: int) -> bool:
        function = self.module.names.get(called)
        if not isinstance(function, Function) or any(isinstance(one, ast.Starred) for one in args):
            return False
        aimed = function.declared and function.declared.objective
        return (
            not aimed
            and place < len(function.arguments)
            and _reader(function).never_reads_order(function.arguments[place])
        )

    def _only_adds_up(self, loop: ast.For) -> bool:
        """Whether a loop only adds to numbers that it does not read."""
        statements = [part for line in loop.body for part in nodes_in(line) if isinstance(part, ast.stmt)]
        adding = [one for one in statements if isinstance(one, ast.AugAssign) and isinstance(one.op, ast.Add | ast.Sub)]
        if loop.orelse or not all(
            one in adding or isinstance(one, ast.If | ast.Pass | ast.Continue) for one in statements
        ):
            return False
        inside, own = set(nodes_in(loop)), set_in(loop.target)
        read_later = any(isinstance(one, ast.Name) and one.id in own and one not in inside for one in self.parents)
        changed = frozenset().union(*map(set_in, loop.body))
        acts = any(may_act(line, self.module) for line in loop.body)
        return not read_later and not acts and changed.isdisjoint(read_in(loop)) and all(map(self._is_number, changed))

    def _is_number(self, name: str) -> bool:
        """Whether a variable starts as a number, and so is not a word or a list that `+=` would put in order."""
        return any(
            isinstance(one, ast.Assign) and name in set_in(one) and _is_numeral(one.value) for one in self.parents
        )


def _is_numeral(node: ast.expr) -> bool:
    if isinstance(node, ast.Tuple):
        return all(map(_is_numeral, node.elts))
    return isinstance(node, ast.Constant) and isinstance(node.value, int | float)


_reader = lru_cache(256)(_Reader)
