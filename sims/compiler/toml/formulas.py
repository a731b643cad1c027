"""The expressions of a procedure file, each with its place, its kind, and what its names stand for."""

import ast
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from sims.engine.model.expressions.expression import Expression, no_names
from sims.engine.model.expressions.syntax import children, pool_reading
from sims.errors import OddsmithError, suggestion

CHANCE, NUMBER, DICE = "chance", "number", "dice"
Kind: TypeAlias = str | tuple[str, ...]  # one of those, or the words of a category


@dataclass(eq=False)
class Name:
    """What a name stands for at one place in a file. A line that sets a name makes a new one."""

    text: str
    role: str  # parameter, state, roll, choice, temporary, total or metric
    kind: Kind = NUMBER
    formula: "Formula | None" = None  # without one, it is a parameter, a roll, a choice or a state that is remembered
    source: "Name | None" = None  # in a metric, the name in the only step that it stands for
    percentage: bool = False  # whether it is a parameter whose default was written as one


@dataclass(eq=False)
class Formula:
    place: str
    expression: Expression
    names: dict[str, Name]  # by how they are written
    kind: Kind = field(init=False)

    def __post_init__(self) -> None:
        self.kind = self._kind(self.expression.tree)

    def constant(self) -> Any:
        """Its value, if it has no names; otherwise None."""
        return None if self.names else self.expression(no_names)

    def _kind(self, node: ast.expr) -> Kind:
        match node:
            case ast.Name():
                return self.names[node.id].kind if node.id in self.names else CHANCE
            case ast.Constant():
                value = node.value
                return (value,) if isinstance(value, str) else CHANCE if isinstance(value, bool) else NUMBER
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                self._numeric(test)
                yes, no = self._kind(body), self._kind(otherwise)
                if isinstance(yes, tuple) and isinstance(no, tuple):
                    return tuple(dict.fromkeys(yes + no))
                if isinstance(yes, tuple) or isinstance(no, tuple):
                    raise OddsmithError("One branch gives text and the other a number.")
                return yes if yes == no else NUMBER
            case ast.Compare():
                self._check_comparison(node)
                return CHANCE
            case ast.Call(args=arguments):
                for argument in () if pool_reading(node) else arguments:
                    self._numeric(argument)
                return NUMBER
        kinds = {self._numeric(child) for child in children(node) if isinstance(child, ast.expr)}
        is_not = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        return CHANCE if is_not or (isinstance(node, ast.BoolOp) and kinds == {CHANCE}) else NUMBER

    def _numeric(self, node: ast.expr) -> Kind:
        if isinstance(kind := self._kind(node), tuple):
            raise OddsmithError(f"{ast.unparse(node)} is text, which cannot be used as a number or as a yes or no.")
        return kind

    def _check_comparison(self, node: ast.Compare) -> None:
        """A misspelt word would otherwise never match, and text would be ordered by the alphabet."""
        left = self._kind(node.left)
        for right in (item for side in node.comparators for item in getattr(side, "elts", [side])):
            kind = self._kind(right)
            if isinstance(left, str) and isinstance(kind, str):
                self._check_percentage(node.left, right)
                continue
            if isinstance(left, str) or isinstance(kind, str):
                raise OddsmithError(f"{ast.unparse(node)} compares text with a number.")
            if not all(isinstance(test, ast.Eq | ast.NotEq | ast.In | ast.NotIn) for test in node.ops):
                raise OddsmithError(f"{ast.unparse(node)} puts text in order; text can only be equal or not.")
            if not set(left) & set(kind):
                hint = suggestion(kind[0], list(left))
                raise OddsmithError(f"{ast.unparse(node.left)} is never {ast.unparse(right)}. {hint}")

    def _check_percentage(self, *sides: ast.expr) -> None:
        """A die would otherwise never be as low as 60%, which is 0.6."""
        names = [self.names[side.id] for side in sides if isinstance(side, ast.Name) and side.id in self.names]
        for share in (name.text for name in names if name.percentage and any(one.role == "roll" for one in names)):
            raise OddsmithError(f"{share} is a percentage, so 60% is 0.6. Compare a d100 with 100 * {share}.")
