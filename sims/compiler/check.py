"""Refuses whatever in a function or a formula is outside the language, and notes what each one uses."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sims.compiler.bindings import Binding, Formula, Function, Module, Table, Uses
from sims.compiler.language import CHANGING_METHODS, refusal
from sims.compiler.names import Mentions, resolve
from sims.engine.model.arithmetic.nodes import MAX_NUMBER
from sims.engine.model.expressions.syntax import nodes_in
from sims.errors import TooLarge

MAX_DEPTH = 120  # of statements and expressions within one another; each elif is one more
MAX_CALLS = 40  # of functions and formulas that each use the next

_OPERATORS = {ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.UAdd, ast.USub, ast.Not}


class Checker:
    """Checks each function and formula of a game once, with all that it uses."""

    def __init__(self) -> None:
        self._depths: dict[Function | Formula, int] = {}
        self._playing: set[Function | Formula] = set()
        self._open: list[Function | Formula] = []

    def check(self, rule: Function | Formula) -> None:
        if rule in self._depths:
            return
        source = rule.module.source
        rule.uses = uses = uses_of(rule)
        self._open.append(rule)
        depth, play = 0, uses.play
        try:
            for used, node in _rules_in(uses):
                if used in self._open:
                    raise source.error(node, _circle(self._open[self._open.index(used) :]))
                if len(self._open) <= MAX_CALLS:
                    self.check(used)
                depth = max(depth, 1 + self._depths.get(used, MAX_CALLS))
                if depth > MAX_CALLS:
                    raise source.error(node, f"Functions and formulas use one another over {MAX_CALLS} deep.", TooLarge)
                play = play or (node if used in self._playing else None)
        finally:
            self._open.pop()
        if play and isinstance(rule, Formula):
            raise source.error(
                play,
                "Dice are rolled, and choices made, only in the body of a function. Here, name the dice in quotes, "
                'as in damage = "2d6", and then write roll(damage) where they are thrown.',
            )
        if play:
            self._playing.add(rule)
        self._depths[rule] = depth

    def reach(self, rules: Iterable[Binding]) -> dict[Binding, None]:
        """These, and all that they use, directly or not."""
        found = dict.fromkeys(rules)
        waiting = list(found)
        for binding in waiting:
            inner: Iterable[Binding] = binding.formulas if isinstance(binding, Table) else ()
            if isinstance(binding, Function | Formula):
                self.check(binding)
                inner = binding.uses.bindings
            for used in inner:
                if used not in found:
                    found[used] = None
                    waiting.append(used)
        return found


def _rules_in(uses: Uses) -> Iterator[tuple[Function | Formula, ast.AST]]:
    for used, node in uses.bindings.items():
        if isinstance(used, Function | Formula):
            yield used, node
        elif isinstance(used, Table):
            yield from ((cell, node) for cell in used.formulas)


def _circle(rules: list[Function | Formula]) -> str:
    names = [rule.name for rule in rules if rule.name]
    way = f", by way of {' and '.join(names[1:])}" if names[1:] else ""
    if not isinstance(rules[0], Function):
        return f"{names[0]} is worked out from itself{way}."
    if not way and (old := rules[0].replaces):
        file = old.module.source.name.removesuffix(".py").replace("\\", "/")
        module = file.replace("/", ".") if file.startswith("sims/") else file.rpartition("/")[2]
        return f"{old.name} calls itself. To use the one it replaces: from {module} import {old.name} as old_{old.name}"
    return f"{names[0]} calls itself{way}. A function cannot: repeat with a while loop."


def uses_of(rule: Function | Formula) -> Uses:
    walk = _Walk(rule.module)
    if isinstance(rule, Function):
        walk.plain_arguments(rule.tree.args)
        walk.sure = set(rule.arguments)
        walk.seen.assigned = dict.fromkeys(rule.arguments)
        walk.block(rule.tree.body)
        walk.uses.bindings |= {default: default.tree for default in rule.defaults.values()}
    else:
        walk.visit(rule.tree)
    resolve(walk.seen, rule.module, walk.uses)
    return walk.uses


class _Walk:
    """One pass over a tree, in the order of play. Which names are local is known only at its end."""

    def __init__(self, module: Module) -> None:
        self.error = module.source.error
        self.uses, self.seen = Uses(), Mentions()
        self.sure: set[str] = set()  # assigned on every way to here
        self.inner: frozenset[str] = frozenset()  # of the comprehensions and lambdas around here
        self.ended = False  # by return, break, continue or refuse
        self.depth = self.loops = 0

    def visit(self, node: Any) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.error(node, f"This nests more than {MAX_DEPTH} deep. Split it up, or use a table.", TooLarge)
        if not (method := _METHODS.get(type(node))):
            raise self.error(node, refusal(node))
        method(self, node)
        self.depth -= 1

    def block(self, nodes: Iterable[Any]) -> None:
        for node in nodes:
            if node is not None:
                self.visit(node)

    def plain_arguments(self, arguments: ast.arguments) -> None:
        if starred := arguments.vararg or arguments.kwarg:
            raise self.error(starred, "Name each argument. For any number of values, take one list.")
        every = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        if len({one.arg for one in every}) < len(every):
            raise self.error(every[-1], "Two arguments have the same name.")

    # Statements.

    def on_Pass(self, node: ast.Pass) -> None:
        pass

    def on_Expr(self, node: ast.Expr) -> None:
        value = node.value
        if isinstance(value, ast.Constant) and (value.value is ... or isinstance(value.value, str)):
            return
        self.visit(value)
        if isinstance(value, ast.Call):
            self.seen.discarded.add(value)
            self.ended |= isinstance(value.func, ast.Name) and value.func.id == "refuse"
        elif not (isinstance(value, ast.BoolOp | ast.IfExp | ast.ListComp) and _has_call(value)):
            self.seen.idle.append(value)

    def on_Assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        if node.value is None:
            raise self.error(node, "Give it a value with =, as in hp = 10.")
        self.visit(node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            self.store(target)
            self.name_choice(node.value, target)
            if isinstance(target, ast.Name):
                self.seen.set_alone.append(target)

    def on_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value is not None or not isinstance(node.annotation, ast.Name | ast.Subscript | ast.BinOp):
            self.on_Assign(node)

    def on_AugAssign(self, node: ast.AugAssign) -> None:
        self.operator(node)
        if isinstance(node.target, ast.Name):
            self.on_Name(node.target)
        self.visit(node.value)
        self.store(node.target, afresh=False)

    def store(self, target: ast.expr, afresh: bool = True) -> None:
        if isinstance(target, ast.Name):
            self.sure.add(target.id)
            self.seen.assigned.setdefault(target.id, target)
            if afresh:
                self.seen.started.add(target.id)
        elif isinstance(target, ast.Tuple | ast.List):
            for part in target.elts:
                self.store(part.value if isinstance(part, ast.Starred) else part)
        else:
            self.visit(target)
            self.changes(target)

    def changes(self, node: ast.expr) -> None:
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        if isinstance(node, ast.Name) and node.id not in self.inner:
            self.seen.changed.append(node)

    def name_choice(self, value: ast.expr, target: ast.expr) -> None:
        if isinstance(value, ast.IfExp):
            self.name_choice(value.body, target)
            self.name_choice(value.orelse, target)
        elif isinstance(value, ast.Call):
            self.seen.targets.setdefault(value, target)

    def on_Return(self, node: ast.Return) -> None:
        self.block([node.value])
        self.ended = True

    def on_Break(self, node: ast.Break | ast.Continue) -> None:
        if not self.loops:
            raise self.error(node, "This belongs inside a while or a for loop. To leave a function, write return.")
        self.ended = True

    on_Continue = on_Break

    def on_If(self, node: ast.If) -> None:
        self.visit(node.test)
        before, had_ended, going_on = self.sure, self.ended, []
        for branch in node.body, node.orelse:
            self.sure, self.ended = set(before), False
            self.block(branch)
            going_on += [] if self.ended else [self.sure]
        self.sure, self.ended = set.intersection(*going_on or [before]), had_ended or not going_on

    def on_While(self, node: ast.While | ast.For) -> None:
        if isinstance(node, ast.For):
            self.visit(node.iter)
        before, had_ended = set(self.sure), self.ended
        self.loops += 1
        if isinstance(node, ast.For):
            self.store(node.target)
        else:
            self.visit(node.test)
        self.block(node.body)
        self.loops -= 1
        # A loop that is sure to be entered leaves its names set.
        entered = self.sure if isinstance(node, ast.For) or isinstance(node.test, ast.Constant) else before
        self.sure = set(entered)
        self.block(node.orelse)
        self.sure, self.ended = entered, had_ended

    on_For = on_While

    # Expressions.

    def on_Constant(self, node: ast.Constant) -> None:
        value = node.value
        if type(value) in (int, float):
            if not abs(value) <= MAX_NUMBER:  # type: ignore[arg-type]
                raise self.error(node, f"This number passes the limit of {MAX_NUMBER:,}.", TooLarge)
        elif value is not None and not isinstance(value, str | bool):
            raise self.error(node, refusal(node))

    def on_Name(self, node: ast.Name) -> None:
        if node.id in self.inner:
            return
        self.seen.read.add(node.id)
        if node.id not in self.sure:
            self.seen.unsure.append((node, node.id in self.seen.assigned, self.loops > 0))

    def on_Attribute(self, node: ast.Attribute) -> None:
        if node.attr.startswith("_"):
            raise self.error(node, "The name of a field cannot start with _.")
        self.visit(node.value)
        self.part_of(node)

    def on_Subscript(self, node: ast.Subscript) -> None:
        self.visit(node.value)
        self.visit(node.slice)
        self.part_of(node)

    def part_of(self, node: ast.Attribute | ast.Subscript) -> None:
        if isinstance(node.value, ast.Name) and node.value.id not in self.inner and node.value.id not in self.sure:
            self.seen.parts.append((node.value.id, node))

    def on_Slice(self, node: ast.Slice) -> None:
        self.block([node.lower, node.upper, node.step])

    def on_Call(self, node: ast.Call) -> None:
        self.visit(node.func)
        self.block(node.args)
        for keyword in node.keywords:
            self.visit(keyword.value)
        if len(node.keywords) > 1:
            named = [keyword.arg for keyword in node.keywords if keyword.arg]
            if len(set(named)) < len(named):
                raise self.error(node.keywords[-1], "The same name is given twice.")
        if isinstance(node.func, ast.Attribute) and node.func.attr in CHANGING_METHODS:
            self.changes(node.func)
        if not (isinstance(node.func, ast.Name) and node.func.id in self.inner):
            self.seen.calls.append(node)

    def operator(self, node: ast.BinOp | ast.UnaryOp | ast.AugAssign) -> None:
        if type(node.op) not in _OPERATORS:
            raise self.error(node, refusal(node.op))

    def on_BinOp(self, node: ast.BinOp) -> None:
        self.operator(node)
        self.visit(node.left)
        self.visit(node.right)

    def on_UnaryOp(self, node: ast.UnaryOp) -> None:
        self.operator(node)
        self.visit(node.operand)

    def on_BoolOp(self, node: ast.BoolOp | ast.JoinedStr) -> None:
        self.block(node.values)
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
            self.both_compared(*node.values[-2:])

    on_JoinedStr = on_BoolOp

    def both_compared(self, left: ast.expr, right: ast.expr) -> None:
        """`die == 5 or 6` is always true."""
        match left, right:
            case ast.Compare(ops=[ast.Eq()], comparators=[ast.Constant() as one]), ast.Constant(value=value) if (
                value and type(value) is type(one.value) is not bool
            ):
                meant = f"{ast.unparse(left.left)} in [{one.value!r}, {value!r}]"
                raise self.error(right, f"{value!r} alone always counts as yes. Write {meant}.")

    def on_Compare(self, node: ast.Compare) -> None:
        self.visit(node.left)
        self.block(node.comparators)

    def on_IfExp(self, node: ast.IfExp) -> None:
        self.block([node.test, node.body, node.orelse])

    def on_List(self, node: ast.List | ast.Tuple) -> None:
        self.block(node.elts)

    on_Tuple = on_List

    def on_Dict(self, node: ast.Dict) -> None:
        self.block(node.keys)
        self.block(node.values)
        keys = set()
        for key in node.keys:
            if isinstance(key, ast.Constant):
                if key.value in keys:
                    raise self.error(key, f"{key.value!r} is given twice.")
                keys.add(key.value)

    def on_Starred(self, node: ast.Starred) -> None:
        self.visit(node.value)

    def on_FormattedValue(self, node: ast.FormattedValue) -> None:
        self.block([node.value, node.format_spec])

    def on_Lambda(self, node: ast.Lambda) -> None:
        self.plain_arguments(node.args)
        self.block([*node.args.defaults, *node.args.kw_defaults])
        outer = self.inner
        self.inner |= {one.arg for one in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)}
        self.visit(node.body)
        self.inner = outer

    def on_ListComp(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> None:
        outer = self.inner
        for loop in node.generators:
            self.visit(loop.iter)
            parts = list(nodes_in(loop.target))
            if loop.is_async or any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts):
                raise self.error(loop.target, "Write a plain name after for.")
            self.inner |= {part.id for part in parts if isinstance(part, ast.Name)}
            self.block(loop.ifs)
        self.block([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt])
        self.inner = outer

    on_GeneratorExp = on_DictComp = on_ListComp


_METHODS: dict[type, Callable[[_Walk, Any], None]] = {
    getattr(ast, name[3:]): method for name, method in vars(_Walk).items() if name.startswith("on_")
}


def _has_call(tree: ast.expr) -> bool:
    return any(isinstance(node, ast.Call) for node in nodes_in(tree))
