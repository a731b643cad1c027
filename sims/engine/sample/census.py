"""Tells that a question is too large to solve before any search, from the states of some trials that do not count.

They are played by the sampler's own program, so a game that is then sampled has lost next to nothing. They have their
own random numbers, so the seed has no say in the choice of method, and the choice cannot bias the sample.
"""

from collections.abc import Container
from contextlib import suppress
from functools import cached_property
from math import inf, prod

from sims.engine.exact.budget import FarTooLarge
from sims.engine.exact.search.size import WALKS
from sims.engine.exact.solving.tables import Tables
from sims.engine.model.arithmetic.algebra import subtract
from sims.engine.model.arithmetic.nodes import Node, Var, bounds_of, in_order, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import has_any, walk
from sims.engine.model.compiled import Wanted
from sims.engine.model.program import Block, Choose, Loop, Model, Pick, Roll
from sims.engine.sample.game import Game, stream
from sims.engine.sample.loop_size import DOUBTFUL, FEWEST_VARIABLES, LoopSize
from sims.engine.sample.marks import marks, size_if_fixed
from sims.errors import OddsmithError

BREADTH = 30  # values that a variable is guessed to take, at the least, if it has no bounds and does not end its loop
ROUNDS = 10  # that a loop is guessed to last, unless it counts them
SLOW = 100  # a loop must seem this many times larger to be worth a look, if its rolls need a table for each key
# Times that the trials are looked at, and how many budgets a game must then seem to fill. Each longer look is taken
# only while the game is `DOUBTFUL`, and so costs little beside a search.
LOOKS = {18: 1.5, 60: 1.3, 200: 1.2}


class Census:
    """Trials are played only if the rules leave `room` for more states than the budget has."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._verdicts: dict[Wanted, FarTooLarge | None] = {}
        self._sizes: dict[int, list[LoopSize]] = {}  # by the number of looks

    def __reduce__(self) -> tuple[object, ...]:
        return Census, (self.game,)

    def __call__(self, wanted: Wanted) -> FarTooLarge | None:
        """Why no graph for what is wanted would fit the game's budget, if that is plain."""
        if wanted not in self._verdicts:
            self._verdicts[wanted] = self._verdict(wanted) if self.room > 1 else None
        return self._verdicts[wanted]

    def of_every_metric(self) -> FarTooLarge | None:
        """Why none of the metrics that need play could be solved, if that is plain."""
        game, reasons = self.game, []
        for names in filter(None, game.read_by_metrics()) if self.room > 1 else ():
            if not (reason := self(Wanted(names & game.everything.ends, names & game.everything.tallies))):
                return None
            reasons.append(reason)
        return next(iter(reasons), None)

    @cached_property
    def room(self) -> float:
        """A guess from the rules alone, and on the high side, at how many budgets the states could fill."""
        game, rules = self.game, self.game.compiled.play
        known = Substitution({variable: game.inputs[name] for name, variable in game.compiled.inputs.items()})
        states, tallies = game.budget.states, game.compiled.tallies
        room = max((_room(loop, known, tallies, states) for loop in _loops(rules)), default=0) / states
        return 0 if room > 1 and has_any(rules, Choose) else room  # best play cannot be sampled instead

    def _verdict(self, wanted: Wanted) -> FarTooLarge | None:
        # A trial of several loops takes about as long to see through as the second look does.
        for looks, enough in list(LOOKS.items())[len(_loops(self.game.compiled.play)) > 1 :]:
            most = 0.0
            for size in self.sizes(looks):
                if (most := max(most, self._budgets(size, wanted))) > enough:
                    states = self.game.budget.states
                    return FarTooLarge(f"it seems to have more than {states:,} states{size.blamed(wanted)}")
            if most < DOUBTFUL:
                break
        return None

    def _budgets(self, size: LoopSize, wanted: Wanted) -> float:
        """Without a count that is only for a limit which the solver may leave out."""
        compiled, budgets = self.game.compiled, size.budgets(wanted)
        if budgets >= DOUBTFUL and size.far_counters and compiled.unlimited(compiled.least_model(wanted)):
            return size.budgets(wanted, size.far_counters)
        return budgets

    def sizes(self, looks: int) -> list[LoopSize]:
        """Of each loop that is worth a look."""
        game = self.game

        def looked_at(model: Model, tables: Tables) -> list[LoopSize]:
            loops = sorted(_loops(model.body), key=lambda loop: -len(loop.carried))
            rng = stream(game.procedure, 0, -3)
            seen = game.player(model, tables).looks(rng, loops, WALKS, looks) if loops else []
            return [LoopSize(model, loop, one, game.budget) for loop, one in zip(loops, seen, strict=False)]

        if looks not in self._sizes:
            self._sizes[looks] = []
            with suppress(OddsmithError):  # that is for the solver or the sampler to report
                self._sizes[looks] = game.with_either_model(game.everything, looked_at)
        return self._sizes[looks]


def _loops(block: Block) -> list[Loop]:
    """Those worth a look. Each is judged by its own variables, since one inside another may be solved on its own."""
    loops = (one for one in walk(block) if isinstance(one, Loop))
    return [loop for loop in loops if len(loop.carried) >= FEWEST_VARIABLES and has_any(loop.body, Roll, Pick)]


def _room(loop: Loop, known: Substitution, tallies: Container[str], enough: float) -> float:
    """A guess at its states, made smaller if trials would be slow, since each key of a roll needs its own table.

    One that is far short of `enough` is left rough.
    """
    rolls = [one for one in walk(loop.body) if isinstance(one, Roll | Pick)]
    is_slow = any(isinstance(known(key), Node) for one in rolls if isinstance(one, Roll) for key in one.keys)
    stops, ending = len(rolls) / (SLOW if is_slow else 1), marks(in_order([known(loop.again)]))
    carried = [
        one for one in loop.carried if one.variable.name not in tallies or one.variable in variables_of(loop.again)
    ]
    ways = {one: max(size_if_fixed(known(one.first)), ending.get(one.variable, 0)) for one in carried}
    breadths = {one: _breadth(one.variable, way, one.variable in ending) for one, way in ways.items()}
    if (room := stops * prod(breadths.values())) < enough / BREADTH:
        return room
    steps = {one: bounds_of(subtract(one.next, one.variable)) for one in carried}
    counted = [breadths[one] for one, (least, most) in steps.items() if least == most and one.variable in ending]
    rounds = min(counted, default=ROUNDS)
    for one, (least, most) in steps.items():
        if one.variable.kind == "i" and not isinstance(known(one.first), Node):
            reach = ways[one] if most <= 0 <= one.variable.low else max(ways[one], rounds * (most - least))
            if counted and reach == inf:  # it may drift by 1 in each round
                breadths[one] = _breadth(one.variable, max(ways[one], rounds), False)
            is_sure = counted and reach < inf and one.variable not in ending
            breadths[one] = min(one.variable.high - one.variable.low + 1 if is_sure else breadths[one], reach + 1)
    return stops * prod(breadths.values())


def _breadth(variable: Var, way: float, ends_its_loop: bool) -> float:
    """A guess at how many values it takes, from how far from 0 it starts or is tested."""
    is_known = ends_its_loop and way > 1 and variable.kind == "i"
    return float(min(variable.high - variable.low + 1, way + 1 if is_known else max(way + 1, BREADTH)))
