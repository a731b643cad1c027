"""Which variables from outside a part of a program may go into what it leaves behind."""

from sims.engine.model.arithmetic.nodes import Node, Number, Var, variables_in, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution, assuming
from sims.engine.model.blocks import each_round, has_any, read_in, set_in, walk
from sims.engine.model.program import Block, If, Loop


class Exits:
    """A variable that only says where a loop starts is best forgotten there, so that all starts share the loop's
    states.

    `lasting` are the others: those that the part sets, or that it must remember to its end anyway.
    """

    def __init__(self, block: Block) -> None:
        loops = [one for one in walk(block) if isinstance(one, Loop)]
        read = (node for loop in loops for node in each_round(loop)) if loops else read_in(block)
        self.lasting = set_in(block) | variables_in(read)
        self._once_played = Substitution()
        for branch in (one for one in walk(block) if isinstance(one, If)) if loops else ():
            if isinstance(branch.test, Node) and (then := has_any(branch.then, Loop)) != has_any(
                branch.otherwise, Loop
            ):
                self._once_played.values |= assuming(branch.test, then).values

    def variables(self, number: Number) -> frozenset[Var]:
        """Those that an expression reads once the loops have been played. Where they are not, play has just begun."""
        return variables_of(self._once_played(number))
