"""The numbers that variables are compared with, which hint at how far those go."""

from collections.abc import Sequence

from sims.engine.model.arithmetic.nodes import Node, Number, Var

_COMPARING, _PASSING = ("ge", "eq", "min", "max"), ("sum", "select", "min", "max")


def size_if_fixed(number: Number) -> float:
    """How far a plain number is from 0; and 0 for a node."""
    return 0 if isinstance(number, Node) else abs(number)


def marks(nodes: Sequence[Node]) -> dict[Var, int]:
    """For each variable, the size of the largest whole number that it is compared with, alone or as a term of a sum.

    Each of the nodes comes after its arguments.
    """
    reaching: dict[Node, int] = {}
    for node in reversed(nodes):
        size = reaching.get(node, -1) if node.op in _PASSING else -1
        if node.op in _COMPARING and type(node.args[1]) is int:
            size = max(size, abs(node.args[1]))
        if size >= 0:
            for place, arg in enumerate(node.args):
                if isinstance(arg, Node) and arg.kind == "i" and (node.op != "sum" or abs(node.data[0][place]) == 1):
                    reaching[arg] = max(reaching.get(arg, 0), size + abs(node.data[1]) if node.op == "sum" else size)
    return {node: size for node, size in reaching.items() if isinstance(node, Var)}
