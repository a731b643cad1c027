"""A policy and what it leads to: its Markov chain, its values, and how much better each other option would be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sims.engine.exact.best_play.bellman import TIE
from sims.engine.exact.best_play.induction import FROM_VALUES, Induction
from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import OPPONENT, PLAYER, Graph
from sims.engine.exact.graphs.scc import Components, attractor, reaching, unsigned
from sims.engine.exact.linear.equations import Equations, TooLong
from sims.engine.kernels.arrays import Floats, Int8s, Int32s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.kernels.rounding import two_product, two_sum
from sims.rows import Array, runs

FINE_TIE = 1e-27  # like TIE, for advantages that are worked out to twice the digits


@dataclass(eq=False)
class Play:
    """Every decision is made, so this is a plain Markov chain. More is better for the player."""

    graph: Graph
    chances: Array  # for each transition; 0 for an option that is not taken, and its share for one in a mix
    final: Array  # what each end is worth
    reward: Array  # what each transition adds
    endless: float = 0.0  # what play that never ends is worth, beside what it has gained on the way

    @staticmethod
    def proved(best: Induction) -> "Play":
        reward = best.reward.numbers[best.reward.codes] if len(best.reward.codes) else np.zeros(len(best.graph.target))
        play = Play(best.graph, best.played(), best.values * best.graph.ended, reward)
        play.values = best.values
        return play

    @cached_property
    def components(self) -> Components:
        return Components(self.graph, self.chances)

    @cached_property
    def equations(self) -> Equations:
        return Equations(self.graph, self.chances, components=self.components, later=True)

    @cached_property
    def values(self) -> Array:
        """From each state. What is gained inside a trap is not counted."""
        return self._sums(self.final, self.reward, self.endless)

    @cached_property
    def stakes(self) -> Array:
        """From each state, gains and losses added up without their signs: the scale of a value's rounding error."""
        parts = self.final, self.reward
        if min(self.endless, *(part.min(initial=0) for part in parts)) >= 0 or all(part.max() <= 0 for part in parts):
            return np.abs(self.values)
        return self._sums(np.abs(self.final), np.abs(self.reward), abs(self.endless))

    @property
    def option_values(self) -> Array:
        """For each transition, the value of taking it and then playing on like this."""
        return self.reward + self.values[self.graph.target]

    @property
    def is_clearly_best(self) -> bool:
        """Whether every option that a side does not take on its turn is worse for it, by more than a tie."""
        graph = self.graph
        assert graph.mover is not None
        game = *unsigned(graph), graph.mover.astype(np.int8, copy=False), self.chances, self.reward
        return bool(_all_worse(len(self.chances), *game, self.values, self.stakes))

    def beats(self, other: "Play") -> bool:
        """Whether it is better from any state, by more than rounding."""
        return bool((self.values - other.values > 10 * TIE * np.maximum(self.stakes, other.stakes)).any())

    def swept(self, chances: Array, sweeps: int) -> Induction:
        """Better values and picks, given the graph's own probabilities. A sweep passes each gain on at once."""
        # Sweeps may shrink a value by many digits, so its own share of the margin is left to them.
        values, margin = self.values.copy(), TIE * (self.stakes - np.abs(self.values)).clip(0)
        return Induction(
            self.graph, Coded.each(chances), Coded.each(self.reward), values, FROM_VALUES, sweeps, self.chances, margin
        )

    def _sums(self, final: Array, reward: Array, endless: float) -> Array:
        graph, trap, each = self.graph, self.components.trap, final.astype(float)
        _mean_rewards(len(reward), graph.first, self.chances, reward, each)
        if trap is not None:
            each[trap >= 0] = endless
        sums = self.equations.values(each)
        if not np.isfinite(sums).all():
            raise TooLong
        return sums


@Kernel
def _mean_rewards(first: Int32s, chances: Floats, reward: Floats, each: Floats) -> None:
    for state in range(len(each)):
        if first[state] < first[state + 1]:
            total = 0.0
            for edge in range(first[state], first[state + 1]):
                if chances[edge] > 0:
                    total += chances[edge] * reward[edge]
            each[state] = total


@Kernel
def _all_worse(
    first: UInt32s, target: UInt32s, mover: Int8s, chances: Floats, reward: Floats, values: Floats, stakes: Floats
) -> bool:
    for state in range(len(values)):
        if PLAYER <= mover[state] <= OPPONENT:
            sign = 1.0 if mover[state] == PLAYER else -1.0
            for edge in range(first[state], first[state + 1]):
                advantage = sign * (reward[edge] + values[target[edge]] - values[state])
                if chances[edge] == 0 and advantage >= -TIE * max(stakes[state], stakes[target[edge]]):
                    return False
    return True


class Options:
    """The transitions of some decisions. Arrays here have a row for each of those transitions, or each decision."""

    def __init__(self, graph: Graph, deciding: Array) -> None:
        self.graph, self.states = graph, np.flatnonzero(deciding & ~graph.ended)
        self.counts = graph.degree[self.states]
        self.transitions = runs(graph.first[self.states], self.counts)
        self.begins = self.counts.cumsum() - self.counts
        self.source, self.target = self.states.repeat(self.counts), graph.target[self.transitions]

    def first(self, marked: Array) -> Array:
        """Each decision's first marked row; past the last row if it has none."""
        return np.minimum.reduceat(np.where(marked, np.arange(len(marked)), len(marked)), self.begins)

    def several(self, marked: Array) -> Array:
        """The marked rows of the decisions that have more than one."""
        return marked & (np.add.reduceat(marked, self.begins, dtype=np.int32) > 1).repeat(self.counts)

    def rank(self, marked: Array) -> Array:
        """How many marked rows of its decision come before each row."""
        before = marked.cumsum() - marked
        return before - before[self.begins].repeat(self.counts)

    def better(self, chances: Array, advantages: Array, margin: Array) -> Array:
        """Each decision's best row if its advantage is past the margin, and otherwise the row that it takes."""
        gains = np.where(advantages > margin, advantages, 0)
        most = np.maximum.reduceat(gains, self.begins)
        return np.where(most > 0, self.first(gains == most.repeat(self.counts)), self.picks(chances))

    def picks(self, chances: Array) -> Array:
        """The row that each decision takes."""
        return np.flatnonzero(chances[self.transitions])

    def taking(self, chances: Array, picks: Array) -> Array:
        """The same probabilities, but with these rows taken."""
        chances = chances.copy()
        chances[self.transitions] = 0
        chances[self.transitions[picks]] = 1
        return chances

    def steered(self, play: Play, allowed: Array, goal: Array, loath: Array | None = None) -> tuple[Array, Array]:
        """From where the goal can be reached, and a policy that then can, which switches only where it must.

        The `loath` decisions keep their picks, and the goal must be in reach whichever allowed option they take.
        The switches are a fact of the game: they do not depend on the order of its states, or on those out of reach.
        """
        graph, picks, needed = self.graph, self.picks(play.chances), np.ones(len(self.graph), np.int32)
        taken = play.chances > 0
        if loath is None:
            goal = reaching(graph, play.chances, goal, play.components)
        else:
            taken[self.transitions] |= allowed & loath.repeat(self.counts)
            needed[self.states[loath]] = np.add.reduceat(taken[self.transitions], self.begins, dtype=np.int32)[loath]
        others, possible = np.flatnonzero(allowed & ~taken[self.transitions] & ~goal[self.source]), taken.copy()
        possible[self.transitions[others]] = True
        # Later loops switch before earlier ones; in each, traps first, and second choices before third ones.
        states, loops = self.source[others], Components(graph, 1.0 * possible).label.astype(np.int64)
        tiers = (2 * loops[states] + ~play.components.last[states]) * len(allowed) + self.rank(allowed)[others]
        order = tiers.argsort()
        transitions = np.append(np.flatnonzero(taken & ~goal[graph.source]), self.transitions[others[order]])
        members, via = attractor(graph, transitions, goal, needed, tiers[order])
        via = via[self.states] if loath is None else np.where(loath, -1, via[self.states])
        return members, self.taking(play.chances, np.where(via >= 0, self.transitions.searchsorted(via), picks))

    def advantages(self, play: Play) -> tuple[Array, Array]:
        """How much better than the option taken each one is, and the margin within which that is a tie."""
        reward = play.reward[self.transitions]
        stakes = np.maximum(play.stakes[self.source], play.stakes[self.target])
        return reward + play.values[self.target] - play.values[self.source], TIE * stakes

    def fine_margin(self, play: Play) -> Array:
        """For fine advantages. It grows with the length of play, as their errors do, while that can hide no gain."""
        steps = play.equations.values(np.ones(len(self.graph))).clip(1, 1e20)[self.source]
        return self.advantages(play)[1] / TIE * np.minimum(FINE_TIE * steps**2, TIE / steps).clip(FINE_TIE)

    def fine_advantages(self, play: Play, signs: Array | float = 1.0) -> Array:
        """The same to about 30 digits of the stakes: in a loop of 1e12 steps, each step holds 1e-12 of the gain.

        This is one step of iterative refinement. The residual of the values is summed in double-double arithmetic,
        and solving for it gives the digits that the values lack. `signs` is -1 in the rows of an opponent.
        """
        graph, values = self.graph, play.values
        residual = np.zeros(len(graph))
        _residuals(10 * len(play.reward), graph.first, graph.target, play.chances, play.reward, values, residual)
        lacking = play.equations.values(residual * ~play.components.last)
        reward = play.reward[self.transitions]
        allowed = np.isfinite(reward)
        rise, error = two_sum(values[self.target], -values[self.source])
        rise, more = two_sum(rise, np.where(allowed, reward, 0))
        advantages = signs * (rise + (lacking[self.target] - lacking[self.source] + (error + more)))
        return np.where(allowed, advantages - advantages[self.picks(play.chances)].repeat(self.counts), -np.inf)


@Kernel
def _residuals(
    first: Int32s, target: Int32s, chances: Floats, reward: Floats, values: Floats, residual: Floats
) -> None:
    """Σ p · (r + v(t) − v(s)) for each state s, with the rounding error of every operation carried along."""
    for state in range(len(residual)):
        total, errors = 0.0, 0.0
        for edge in range(first[state], first[state + 1]):
            if chances[edge] > 0:
                rise, error = two_sum(values[target[edge]], -values[state])
                rise, more = two_sum(rise, reward[edge])
                term, lost = two_product(chances[edge], rise)
                total, dropped = two_sum(total, term)
                errors += chances[edge] * (error + more) + lost + dropped
        residual[state] = total + errors
