"""The dice of a designer's rules in words, so that they can check that each means what they thought."""

import ast
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from sims.compiler.bindings import Binding, Constant, Function
from sims.engine.model.dice import parsed
from sims.engine.model.expressions.syntax import nodes_in
from sims.errors import OddsmithError


def rolls_in_words(procedure: Function, reach: Iterable[Binding], values: Mapping[str, Any]) -> dict[str, str]:
    """By their notation, those that are known before play from these values of the parameters."""
    found = {}
    for function in (one for one in reach if isinstance(one, Function) and one.uses.dice):
        if function.module.source.name.startswith("sims/"):
            continue  # the manual explains the built-in games' dice
        names = (node for node in nodes_in(function.tree) if isinstance(node, ast.Name))
        assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        bound = function.module.names.items()
        known = {name: values.get(one.key) for name, one in bound if isinstance(one, Constant)}
        known |= {name: values.get(name) if function is procedure else None for name in function.arguments}
        known |= dict.fromkeys(assigned)
        calls = (node for node in nodes_in(function.tree) if isinstance(node, ast.Call))
        pools = [call.args[0] for call in calls if call.args and getattr(call.func, "id", "") == "pool"]
        # The words say how the dice are added up, which a pool's are not.
        for text in (_text(dice, known) for dice in function.uses.dice if dice not in pools):
            with suppress(OddsmithError):
                if isinstance(text, str):
                    found[parsed(text).text] = parsed(text).words
    return found


def _text(node: ast.expr, known: Mapping[str, Any]) -> Any:
    """None if it rests on play."""
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name) | ast.FormattedValue(value=ast.Name(id=name), format_spec=None):
            return known.get(name)
        case ast.JoinedStr(values=parts):
            texts = [_text(part, known) for part in parts]
            return None if None in texts else "".join(map(str, texts))
    return None
