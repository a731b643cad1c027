"""Best play for two sides with opposed aims: a zero-sum stochastic game, played in turn or in secret at once.

The player makes the mean total reward as high as it can be and the opponent as low; play that never ends is worth 0,
beside what it has gained. Most games are settled by `induction` (minimax, with a matrix game at each secret choice).
Where that has no proof, Shapley's value iteration gives a first guess, and Newton's method (Pollatschek and Avi-Itzhak)
sharpens it. The answer is then proved: either every other option is strictly worse, or the best response to each
side's strategy is solved exactly, and the two guarantees must meet to 10 digits. Until they do, each side improves its
own by Hoffman and Karp's strategy iteration. Each round costs a few solves of a Markov chain.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from sims.engine.exact.best_play import mdp
from sims.engine.exact.best_play.bellman import TIE
from sims.engine.exact.best_play.induction import FROM_VALUES, GUESS_SWEEPS, PROVING, Induction
from sims.engine.exact.best_play.matrix_games import matrix_widths
from sims.engine.exact.best_play.mdp import DecisionProcess, Unbounded, within_reach
from sims.engine.exact.best_play.play import Options, Play
from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER, TOGETHER, Graph, linked
from sims.engine.exact.graphs.scc import attractor, reachable
from sims.errors import OddsmithError
from sims.rows import Array, runs

GAP = 1e-10  # between the two sides' guarantees, as a share of the stakes
NEWTON_STEPS = 12
MAX_ROUNDS = 300
LONG_PLAY = 1e9  # steps
STALLING = (
    "There is no best play: one side can keep the game going for ever while the objective goes on counting. Let the "
    "rules end such a game, or aim at something that is settled at the end, such as who won."
)


def first_pass(graph: Graph, odds: Coded, reward: Coded, final: Array) -> Induction:
    """The induction that `best_play` begins with. It overwrites `final`."""
    assert graph.mover is not None
    if graph.mover.max() <= PLAYER:
        return mdp.first_pass(graph, odds, reward, final)
    return Induction(graph, odds, reward, final, PROVING)


def best_play(
    graph: Graph, chances: Array, final: Array, reward: Array, start: Array, first: Induction | None = None
) -> Play:
    """Like `mdp.best_play`, for a graph with any movers. Neither side can do better against the other's play."""
    if graph.mover is None or graph.mover.max() <= PLAYER:
        return mdp.best_play(graph, chances, final, reward, start, first)
    first = first or first_pass(graph, Coded.each(chances), Coded.each(reward), final * graph.ended)
    if first.proved:
        return Play.proved(first)
    # The cells of a sweep share one graph. One that never meets the opponent is played as it would be on its own.
    if graph.mover[reachable(graph, chances, start)].max() <= PLAYER:
        return mdp.best_play(replace(graph, mover=np.minimum(graph.mover, PLAYER)), chances, final, reward, start)
    return _Game(graph, chances, final, reward, start).solve()


def mixes(graph: Graph, played: Array) -> tuple[Array, Array]:
    """For each transition, the probability that the player picks its option, and that the opponent does.

    It is 1 where that side has no say.
    """
    secrets = _Secrets(graph)
    return secrets.strategy(played, PLAYER), secrets.strategy(played, OPPONENT)


class _Secrets:
    """The matrix games of a graph. Each side's options in all of them are numbered in one series."""

    def __init__(self, graph: Graph) -> None:
        assert graph.mover is not None
        self.graph, self.mover, self.states = graph, graph.mover, np.flatnonzero(graph.mover == TOGETHER)
        cells, widths = graph.degree[self.states], matrix_widths(graph, self.states)
        self.transitions = runs(graph.first[self.states], cells)
        rows, columns = np.divmod(self.transitions - graph.first[self.states].repeat(cells), widths.repeat(cells))
        counts = {PLAYER: cells // widths, OPPONENT: widths}
        self.owner = {side: self.states.repeat(count) for side, count in counts.items()}  # of each option
        self.option = {  # of each transition
            side: (counts[side].cumsum() - counts[side]).repeat(cells) + own
            for side, own in ((PLAYER, rows), (OPPONENT, columns))
        }

    def strategy(self, played: Array, side: int) -> Array:
        strategy = np.where((self.mover == side).repeat(self.graph.degree), played, 1.0)
        strategy[self.transitions] = np.bincount(self.option[side], played[self.transitions])[self.option[side]]
        return strategy


class _Game:
    def __init__(self, graph: Graph, chances: Array, final: Array, reward: Array, start: Array) -> None:
        assert graph.mover is not None
        self.graph, self.mover, self.chances = graph, graph.mover, np.ascontiguousarray(chances, float)
        self.start = start
        self.final, self.reward = within_reach(graph, self.chances, final, reward, start)
        self.in_turn = not (self.mover == TOGETHER).any()

    @cached_property
    def secrets(self) -> _Secrets:
        return _Secrets(self.graph)

    @cached_property
    def options(self) -> Options:
        """Of both sides' turns."""
        return Options(self.graph, (self.mover == PLAYER) | (self.mover == OPPONENT))

    @cached_property
    def signs(self) -> Array:
        return np.where(self.mover[self.options.source] == PLAYER, 1.0, -1.0)

    def _play(self, chances: Array) -> Play:
        return Play(self.graph, chances, self.final, self.reward)

    def solve(self) -> Play:
        values = self.final.copy()
        for sweeps in (GUESS_SWEEPS, 30 * GUESS_SWEEPS):  # a first guess may not yet see that a loop costs for ever
            swept = Induction(
                self.graph, Coded.each(self.chances), Coded.each(self.reward), values, FROM_VALUES, sweeps
            )
            guess = self._heading(self._play(swept.played()), values)
            play, proved = self._by_newton(guess)
            if proved:
                return play
            # Unless play is so long that its ties are in doubt, they can be broken first, and one proof will do.
            is_brief = play.equations.values(np.ones(len(self.graph))).max() < LONG_PLAY
            found = self._with_first_of_ties(play) if is_brief else None
            for candidate in dict.fromkeys((play, guess)):
                found = found or self._by_strategy_iteration(candidate)
            if found:
                return self._with_first_of_ties(found) or found
        raise Unbounded(STALLING)

    def _heading(self, guess: Play, swept: Array) -> Play:
        """By swept values, a pass is tied with the move that gave them. The side that is ahead must make that move."""
        if guess.components.trap is None:
            return guess
        guess.values, guess.stakes = swept, np.abs(swept)
        return self._play(self._first_of_ties(guess).chances)

    def _by_newton(self, play: Play) -> tuple[Play, bool]:
        """Both sides switch at once, which is quick but need not converge. Also says if the result is proved best."""
        for _ in range(NEWTON_STEPS):
            if self.in_turn:
                if play.is_clearly_best:
                    return play, play.components.trap is None
                advantages, margin = self.options.advantages(play)
                if not (advantages * self.signs > margin).any():
                    return play, False
            values, chances = self._swept(play)
            settled = (np.abs(values - play.values) <= TIE * play.stakes).all()
            if settled:
                break
            play = self._play(chances)
        return play, False

    def _swept(self, play: Play) -> tuple[Array, Array]:
        swept = play.swept(self.chances, 1)
        return swept.values, swept.played()

    def _by_strategy_iteration(self, play: Play) -> Play | None:
        """None if one side's strategy lets the other gain for ever."""
        strategies = {side: self.secrets.strategy(play.chances, side) for side in (PLAYER, OPPONENT)}
        for _ in range(MAX_ROUNDS):
            try:
                answers = {side: self.response(side, strategy) for side, strategy in strategies.items()}
            except Unbounded:
                return None
            gap = answers[OPPONENT].values - answers[PLAYER].values
            stakes = np.maximum(answers[OPPONENT].stakes, answers[PLAYER].stakes)
            if (gap <= GAP * stakes).all():
                break
            better = {side: self._improved(side, strategies[side], answers[side]) for side in strategies}
            if all((better[side] == strategies[side]).all() for side in strategies):
                break
            strategies = better
        if (gap > GAP * stakes.max())[self.start != 0].any():
            low, high = (self.start @ answers[side].values / self.start.sum() for side in (PLAYER, OPPONENT))
            raise OddsmithError(
                f"Best play did not settle: the value of the game lies between {low:.11g} and {high:.11g}. This "
                "happens when a side gains by waiting ever longer for its moment. Limit the number of rounds."
            )
        return self._play(self.chances * strategies[PLAYER] * strategies[OPPONENT])

    def response(self, side: int, strategy: Array) -> Play:
        """A secret choice becomes a decision of the other side, and then a chance node for this side's mix."""
        graph, secrets, other = self.graph, self.secrets, PLAYER + OPPONENT - side
        size, count, sign = len(graph), len(secrets.owner[other]), 1.0 if other == PLAYER else -1.0
        source = np.append(graph.source, secrets.owner[other])
        source[secrets.transitions] = size + secrets.option[other]
        mover = np.pad(np.where((self.mover == other) | (self.mover == TOGETHER), PLAYER, CHANCE), (0, count))
        alone, order = linked(size + count, source, np.append(graph.target, size + np.arange(count)), mover)
        chances, reward = np.append(self.chances * strategy, np.ones(count)), np.pad(sign * self.reward, (0, count))
        final, everywhere = np.pad(sign * self.final, (0, count)), np.ones(size + count)
        best = DecisionProcess(alone, chances[order], final, reward[order], everywhere, may_stall=True).solve()
        if np.isinf(best.values).any():
            raise Unbounded(STALLING)
        chances[order] = best.chances
        chances[secrets.transitions] *= chances[len(strategy) + secrets.option[other]]
        play = self._play(chances[: len(strategy)])
        play.values, play.stakes = sign * best.values[:size], best.stakes[:size]
        return play

    def _improved(self, side: int, strategy: Array, answer: Play) -> Array:
        """A strategy that guarantees more than this one does against its best response, if any is found."""
        sign, options = 1.0 if side == PLAYER else -1.0, self.options
        values, chances = self._swept(answer)
        gains = sign * (values - answer.values) > TIE * answer.stakes
        better = np.where(gains[self.graph.source], self.secrets.strategy(chances, side), strategy)
        if (better != strategy).any() or not len(options.states):
            return better
        margin = options.fine_margin(answer)
        advantages = options.fine_advantages(answer, self.signs)
        own, picks = self.signs == sign, options.picks(answer.chances)
        switched = options.better(answer.chances, advantages * own, margin)
        if (switched == picks).all():
            switched = self._stalling(side, strategy, answer, advantages >= -margin)
        return np.where(self.mover[self.graph.source] == side, options.taking(strategy, switched), strategy)

    def _stalling(self, side: int, strategy: Array, answer: Play, tied: Array) -> Array:
        """Picks by which a side that is losing holds play in a loop, unless the other side gives something up."""
        graph, options = self.graph, self.options
        possible = self.chances * strategy > 0
        possible[options.transitions] = tied
        content = graph.ended | ((answer.values if side == PLAYER else -answer.values) >= -TIE * answer.stakes)
        needed = np.where(self.mover == side, np.bincount(graph.source[possible], minlength=len(graph)), 1)
        held = ~attractor(graph, np.flatnonzero(possible), content, needed)[0]
        stays, picks = tied & held[options.target], options.picks(answer.chances)
        return np.where(held[options.states] & ~stays[picks], options.first(stays), picks)

    def _with_first_of_ties(self, play: Play) -> Play | None:
        """Best play from there, if that is another play and can be proved. In a stiff loop a tie may only seem one."""
        if (usual := self._first_of_ties(play)) is not play:
            with suppress(OddsmithError):
                return self._by_strategy_iteration(usual)
        return None

    def _first_of_ties(self, play: Play) -> Play:
        """Each side takes the first of its tied options, unless a later one is needed to bring the game to an end.

        The side that is ahead must make headway whatever the other does, or it would have only a draw. Where neither
        is ahead, both help to end the game.
        """
        graph, options = self.graph, self.options
        if not len(options.states):
            return play
        (advantages, margin), picks = options.advantages(play), options.picks(play.chances)
        tied, level = np.abs(advantages) <= margin, np.abs(play.values) <= TIE * play.stakes
        tied[picks] = True
        behind = self.signs[options.begins] * play.values[options.states] < 0
        firsts = self._play(options.taking(play.chances, options.first(tied)))
        chances = options.steered(firsts, tied, graph.ended | level, loath=behind)[1]
        if (other := self._play(chances)).components.trap is not None:
            chances = options.steered(other, tied & level[options.source], graph.ended)[1]
        return play if (chances == play.chances).all() else self._play(chances)
