"""The text of a question, such as `won and rounds < 4`. It is checked and turned into nodes, so it never runs code."""

import ast
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

from sims.engine.model.arithmetic.evaluation import within_limit
from sims.engine.model.arithmetic.nodes import MAX_NUMBER
from sims.engine.model.arithmetic.operators import SIGNS
from sims.engine.model.expressions.code import COMPARISONS, OF_ONE, OF_SEVERAL, ExpressionCode, Lookup, Shape, shape_of
from sims.engine.model.expressions.syntax import OF_POOL, nodes_in, pool_reading, syntax_tree
from sims.errors import OddsmithError, find_name

MAX_DEPTH = 100
MAX_KEPT = 1000  # shapes of its names for which an expression keeps its code


def no_names(name: str) -> Any:
    """The look-up for an expression of numbers alone."""
    raise KeyError(name)


class Expression:
    """Python's arithmetic, comparisons, `and or not`, `x if c else y` and a few functions. True counts as 1."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self.names: list[str] = []
        self.words: list[tuple[str, str]] = []  # each name that is compared with a text, and that text
        self.readings: dict[str, tuple[str, str, str]] = {}  # the names that read a pool: how, which, and for what
        self.tree = syntax_tree(text)
        if len(text) > MAX_DEPTH and len(nodes_in(self.tree)) > MAX_DEPTH and _depth(self.tree) > MAX_DEPTH:
            raise OddsmithError(f"An expression nests at most {MAX_DEPTH} deep.")
        self._plain = self._checked(self.tree)
        # By the shapes of the names read so far: the next name to read or, if there is none, the code.
        self._next: dict[tuple[Shape, ...], str | ExpressionCode] = {}

    @cached_property
    def _shape_of(self) -> Callable[[str, Any], Shape]:
        parts = {type(part) for part in ast.walk(self._plain)}
        # A plain number may rule out a branch, or settle whether a power is whole.
        exact = bool(parts & {ast.IfExp, ast.BoolOp, ast.Pow})
        return partial(shape_of, sized=bool(parts & {ast.Mult, ast.Pow}), exact=exact)

    def __call__(self, lookup: Lookup) -> Any:
        """Its value, given that of each name. Raises `Fault` for a row in which it has none.

        A name is not looked up if plain numbers alone rule out its branch.
        """
        if isinstance(self._plain, ast.Constant):
            return self._plain.value
        values: dict[str, Any] = {}
        shapes: tuple[Shape, ...] = ()
        while isinstance(step := self._next.get(shapes), str):
            values[step] = lookup(step)
            shapes += (self._shape_of(step, values[step]),)
        return within_limit((step or self._compile(lookup, values))(values))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text,)

    def _compile(self, lookup: Lookup, values: dict[str, Any]) -> ExpressionCode:
        """Adds to `values` the further names that it needs."""
        if len(self._next) > MAX_KEPT:
            self._next.clear()
        shapes: list[Shape] = []

        @cache
        def shape(name: str) -> Shape:
            self._next[tuple(shapes)] = name
            values[name] = values[name] if name in values else lookup(name)
            shapes.append(self._shape_of(name, values[name]))
            return shapes[-1]

        code = ExpressionCode(self._plain, shape)
        self._next[tuple(shapes)] = code
        return code

    def _checked(self, node: ast.expr) -> ast.expr:
        """The same in the few forms that `ExpressionCode` takes. Notes its names and words on the way."""
        inner = self._checked
        match node:
            case ast.Name():
                if node.id.lower() in ("true", "false"):
                    return ast.Constant(node.id.lower() == "true")
                self.names += [] if node.id in self.names else [node.id]
                return node
            case ast.Constant(value=bool() | int() | float() | str() as value):
                if not isinstance(value, str) and not abs(value) <= MAX_NUMBER:
                    raise OddsmithError(f"A number in {self.text!r} passes the limit of {MAX_NUMBER:,}.")
                return node
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return ast.UnaryOp(node.op, inner(operand))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return ast.BinOp(
                    ast.Constant(0), ast.Sub() if isinstance(sign, ast.USub) else ast.Add(), inner(operand)
                )
            case ast.BinOp(left=left, op=op, right=right) if type(op) in SIGNS:
                plain = ast.BinOp(inner(left), op, inner(right))
                if isinstance(op, ast.Pow) and not any(isinstance(part, ast.Name) for part in ast.walk(plain)):
                    return ast.Constant(within_limit(ExpressionCode(plain, no_names)({})))
                return plain
            case ast.Compare(left=left, ops=tests, comparators=rest) if all(type(one) in COMPARISONS for one in tests):
                if len(rest) == 1:
                    self._note_word(left, rest[0])
                    self._note_word(rest[0], left)
                return ast.Compare(inner(left), tests, [inner(one) for one in rest])
            case ast.Compare(
                left=left, ops=[ast.In() | ast.NotIn()], comparators=[ast.List(elts=items) | ast.Tuple(elts=items)]
            ) if items:
                for item in items:
                    self._note_word(left, item)
                return ast.Compare(inner(left), node.ops, [ast.Tuple([inner(item) for item in items])])
            case ast.BoolOp(op=joiner, values=values):
                return ast.BoolOp(joiner, [inner(one) for one in values])
            case ast.Call(func=ast.Name(id=how), args=arguments, keywords=keywords) if read := pool_reading(node):
                self.readings[read] = _reading(how.lower(), [] if keywords else arguments)
                return inner(ast.Name(read))
            case ast.IfExp(test=condition, body=body, orelse=otherwise):
                return ast.IfExp(inner(condition), inner(body), inner(otherwise))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return _called(name, [inner(argument) for argument in arguments])
        hints = {"^": " For a power, write **.", "&": " Write and as a word.", "|": " Write or as a word."}
        hint = next((hint for sign, hint in hints.items() if sign in self.text), "")
        raise OddsmithError(f"{ast.unparse(node)!r} is not something that an expression can use.{hint}")

    def _note_word(self, name: ast.expr, word: ast.expr) -> None:
        if isinstance(name, ast.Name) and isinstance(word, ast.Constant) and isinstance(word.value, str):
            self.words.append((name.id, word.value))


def _called(name: str, arguments: list[ast.expr]) -> ast.expr:
    name = find_name(name, [*OF_SEVERAL, *OF_ONE, *OF_POOL], "function")
    if (name in OF_ONE and len(arguments) == 1) or (name in OF_SEVERAL and len(arguments) > 1):
        return ast.Call(ast.Name(name), arguments, [])
    raise OddsmithError(f"{name}() takes {'one number' if name in OF_ONE else 'two or more numbers'}.")


def _depth(tree: ast.expr) -> int:
    deepest = 0
    waiting: list[tuple[ast.AST, int]] = [(tree, 0)]
    while waiting:
        node, depth = waiting.pop()
        deepest = max(deepest, depth)
        inner = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr | ast.keyword)]
        # Each part of "a and b and c" is worked out within the one before.
        waiting += [(child, depth + (len(inner) - 1 if isinstance(node, ast.BoolOp) else 1)) for child in inner]
    return deepest


def _reading(how: str, arguments: list[ast.expr]) -> tuple[str, str, str]:
    match arguments:
        case [ast.Name(id=pool), which]:
            return how, pool, ast.unparse(which)
        case [ast.Name(id=pool)] if how != "count":
            return how, pool, "1"
    raise OddsmithError(f"{how}() takes the name of a roll and a number, as in {how}(pool, 1).")
