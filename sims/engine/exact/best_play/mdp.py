"""Best play for one player: the policy with the highest mean total reward in a Markov decision process.

Most games are settled by `induction`. Where that has no proof, Howard's policy iteration goes on from its
guess. Each policy is solved exactly, so the last one is optimal, not merely close. Options that seem tied are
compared again to about 27 digits, since a long loop adds up tiny gains; of those that really are tied, the first
listed that still leads to an end is taken. A round costs one solve of a Markov chain, and few rounds are needed.

Play that never ends. The player may not go round in circles for ever while an end is still possible, but may risk a
dead end, from which none is. Play that stays there is worth as little as the worst end, and no more than 0, beside
what it has gained; if it must go on paying for ever, it is worth minus infinity.
"""

from contextlib import suppress
from functools import cached_property

import numpy as np

from sims.engine.exact.best_play.bellman import TIE
from sims.engine.exact.best_play.induction import GUESSING, PROVING, Induction, lingering
from sims.engine.exact.best_play.play import FINE_TIE, Options, Play
from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import CHANCE, PLAYER, Graph, linked
from sims.engine.exact.graphs.scc import Components, attractor, likeliest_way, reachable, reaching
from sims.engine.exact.linear.equations import TooLong
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array

MAX_ROUNDS = 1000
SWEEPS = 30  # of a small loop between two solves, which they cost less than
PLAIN_ROUNDS = 6  # that go without sweeps of a large loop, if those would cost more than solving its policy does
# Sweeps in which play may be shown to get past all ties: at first, and where that would save solves that are slow.
FIRST_SWEEPS, BRIEF = 3, 50
PAYING = 10  # ties need no closer look if costs show that play comes to them at most some 100 · PAYING times


class Unbounded(OddsmithError):
    """Play that never ends makes the objective infinite."""


def best_play(
    graph: Graph, chances: Array, final: Array, reward: Array, start: Array, guess: Induction | None = None
) -> Play:
    """The best policy, given what each end is worth (`final`, by state) and what each transition adds (`reward`).

    It holds wherever play can come to from the states in which `start` is not 0.
    `guess` is the induction, if that has been done.
    """
    if graph.mover is not None:
        guess = guess or first_pass(graph, Coded.each(chances), Coded.each(reward), final * graph.ended)
        if guess.proved:
            return Play.proved(guess)
    play = DecisionProcess(graph, chances, final, reward, start).solve(guess)
    if np.isinf(play.values[start != 0]).any():
        raise Unbounded(
            "There is no best play: whatever the player picks, play can get stuck for ever while the objective goes "
            "on counting, so all options are endlessly bad. Let the rules end that stalemate, or aim at something "
            "that stops counting there."
        )
    return play


def first_pass(graph: Graph, odds: Coded, reward: Coded, final: Array) -> Induction:
    """The induction that `best_play` begins with. It overwrites `final`.

    An option that changes nothing is tied with the best for ever, which spoils the proof. But unless the game has dead
    ends the player may not take it, so a proof without such options will do.
    """
    guess = Induction(graph, odds, reward, final, GUESSING)
    if guess.proved:
        return guess
    assert graph.mover is not None
    idle = np.flatnonzero(graph.target == graph.source)
    idle = idle[(graph.mover[graph.source[idle]] != CHANCE) & (reward.at(idle) == 0)]
    first = graph.first - np.bincount(graph.source[idle] + 1, minlength=len(graph) + 1).cumsum()
    if len(idle) and (np.diff(first)[graph.source[idle]] > 0).all():
        kept = np.delete(np.arange(len(graph.target), dtype=np.uint32), idle)
        busy = Graph(first, graph.target[kept], np.zeros(0), graph.odds, [], mover=graph.mover)
        other = Induction(busy, odds.without(idle), reward.without(idle), final * graph.ended, PROVING)
        if other.proved:
            guess.values, guess.picks, guess.proved = other.values, kept.take(other.picks, mode="clip"), True
    return guess


def within_reach(graph: Graph, chances: Array, final: Array, reward: Array, start: Array) -> tuple[Array, Array]:
    """`final` and `reward`, but 0 where play cannot come, since a loop that pays for ever does no harm there."""
    final, reward = np.where(graph.ended, final, 0.0), np.ascontiguousarray(reward, float)
    if (reached := reachable(graph, chances, start)).all() or Components(graph, chances).acyclic:
        return final, reward
    return final * reached, reward * reached[graph.source]


class DecisionProcess:
    """If `may_stall`, the player is free to go round in circles for ever, which is then worth 0."""

    def __init__(
        self, graph: Graph, chances: Array, final: Array, reward: Array, start: Array, may_stall: bool = False
    ) -> None:
        self.graph, self.chances, self.may_stall = graph, np.ascontiguousarray(chances, float), may_stall
        self.deciding = np.zeros(len(graph), bool) if graph.mover is None else graph.mover != CHANCE
        self.final, self.reward = within_reach(graph, self.chances, final, reward, start)
        if self.reward is not reward:  # costs out of reach are kept: they steer the guess out of loops
            self.reward = np.minimum(self.reward, reward)
        self.endless = 0.0 if may_stall else min(self.final.min(), 0.0)
        self.doomed = np.zeros(len(graph), bool)
        self._order: Array | None = None

    @cached_property
    def components(self) -> Components:
        return Components(self.graph, self.chances)

    @cached_property
    def options(self) -> Options:
        return Options(self.graph, self.deciding)

    def solve(self, guess: Induction | None = None) -> Play:
        if not self.deciding.any():
            return self._play(self.chances)
        guess = guess or Induction(
            self.graph, Coded.each(self.chances), Coded.each(self.reward), self.final.copy(), GUESSING
        )
        if guess.proved:
            return Play.proved(guess)
        reward, self._order = self.reward, guess.order
        plain_rounds = PLAIN_ROUNDS if 2 * guess.largest_loop > len(self.graph) else 0
        play = self._improved(self._opening(self._play(guess.played()), guess.values), plain_rounds)
        play.values, play.reward = np.where(self.doomed, -np.inf, play.values), reward
        return play

    def _play(self, chances: Array) -> Play:
        return Play(self.graph, chances, self.final, self.reward, self.endless)

    # Policy iteration

    def _opening(self, guess: Play, hoped: Array) -> Play:
        """The guess, unless it is blind to a distant end, and drifts away from it for an astronomical time."""
        if guess.components.trap is not None:
            guess = self._heading(guess, hoped, self.graph.ended)
        with suppress(TooLong, TooLarge):
            play = self._proper(guess)
            if play.values.min() >= -1e9 * np.abs(hoped).max():
                return play
        graph, options = self.graph, self.options
        ahead = likeliest_way(graph, self.chances, graph.ended)
        onward = options.first(options.target == ahead[options.source])
        picks = np.where(onward < len(options.target), onward, options.picks(guess.chances))
        return self._proper(self._play(options.taking(guess.chances, picks)))

    def _proper(self, play: Play) -> Play:
        if play.components.trap is not None or self.doomed.any():
            play = self._made_proper(play)
        return self._idling_where_better(play) if play.components.trap is not None or self.may_stall else play

    def _improved(self, play: Play, plain_rounds: int) -> Play:
        sweeps = FIRST_SWEEPS
        for turn in range(MAX_ROUNDS):
            if play.is_clearly_best:
                return play
            options = self.options
            advantages, margin = options.advantages(play)
            better = play
            if (advantages > margin).any():
                swept = None if turn < plain_rounds and play.equations.is_easy else self._swept(play)
                better = swept or self._switching(play, options.better(play.chances, advantages, margin))
            tied = advantages >= -margin
            if better is play and (doubtful := self._doubtful(play, tied, sweeps)).any():
                if sweeps == FIRST_SWEEPS and play.equations.iterates and (first := self._first_if_brief(play, tied)):
                    return first
                advantages, sweeps = options.fine_advantages(play), min(4 * sweeps, 200)
                margin = np.where(doubtful, options.fine_margin(play), margin)
                better = self._switching(play, options.better(play.chances, advantages, margin))
                if better is play:
                    better = self._on_trial(play, options.better(play.chances, advantages, margin * ~doubtful))
                if better is play:
                    self._check_resolved(play, doubtful)
            if better is play:
                return self._first_of_ties(play, advantages, margin)
            play = better
        raise TooLarge(f"best play was still improving after {MAX_ROUNDS:,} rounds")

    def _swept(self, play: Play) -> Play | None:
        """A better policy from sweeps, which see further than one switch does. None if they give none that is safe."""
        options, swept = self.options, play.swept(self.chances, SWEEPS)
        picks = options.transitions.searchsorted(swept.picks[options.states])
        if (picks == options.picks(play.chances)).all():
            return None
        better = self._play(options.taking(play.chances, picks))
        if not self._closing(play, better).any():
            return better
        better = self._heading(better, swept.values, play.components.last)
        with suppress(TooLong, TooLarge):
            if not self._closing(play, better).any() and better.beats(play) and not play.beats(better):
                return better
        return None

    def _heading(self, play: Play, swept: Array, goal: Array) -> Play:
        """The policy, steered to the goal. By swept values, idle circles are tied with the way on that gave them."""
        options = self.options
        ahead, here = swept[options.target], swept[options.source]
        tied = self.reward[options.transitions] + ahead - here >= -TIE * np.maximum(abs(ahead), abs(here))
        return self._play(options.steered(play, tied, goal)[1])

    def _closing(self, play: Play, other: Play) -> Array:
        """Which decisions the other policy has switched, and is trapped in."""
        options, trap = self.options, other.components.trap
        if trap is None:
            return np.zeros(len(options.states), bool)
        return (trap[options.states] >= 0) & (options.picks(other.chances) != options.picks(play.chances))

    def _doubtful(self, play: Play, tied: Array, sweeps: int) -> Array:
        """Which options only seem tied, in that play may come to them so often that a tiny gain adds up."""
        options = self.options
        several, chances = options.several(tied), self.chances
        if several.any() and self.reward.max() <= 0:  # nothing beats the best end
            several &= (play.values < max(self.final.max(), self.endless) - 10 * TIE * play.stakes)[options.source]
            if (most := play.stakes.max()) > 0:
                # Tied options pay no more in all than is at stake, so paying counts as a chance of leaving.
                chances = chances * (1 + self.reward.clip(-most) / most * (PAYING / sweeps)).clip(0)
        return self._lingering(several, tied, chances, sweeps)

    def _lingering(self, among: Array, tied: Array, chances: Array, sweeps: int) -> Array:
        """Which of some options are in a loop in which the tied ones could keep play for long."""
        if not among.any():
            return among
        near, options = np.zeros(len(self.chances), bool), self.options
        near[options.transitions] = tied
        order = self.components.order.view(np.uint32) if self._order is None else self._order
        return among & lingering(self.graph, self.components, order, chances, near, sweeps)[options.source]

    def _on_trial(self, play: Play, switched: Array) -> Play:
        """Switches whose advantages may be only rounding stand if solving the new policy shows a real gain."""
        with suppress(TooLong, TooLarge):
            other = self._switching(play, switched)
            if other.beats(play) and not play.beats(other):
                return other
        return play

    def _check_resolved(self, play: Play, tied: Array) -> None:
        """Refuses where even twice the digits cannot show a gain that the length of play would make large."""
        options = self.options
        taken = options.picks(play.chances).repeat(options.counts)
        rewards = self.reward[options.transitions]
        rivals = tied & ((options.target != options.target[taken]) | (rewards != rewards[taken]))
        rivals &= (play.stakes > 0)[options.source]
        if rivals.any():
            times = play.equations.values(np.bincount(options.source[rivals], minlength=len(self.graph)))
            if times.max() * FINE_TIE > 1e-6:
                raise OddsmithError(
                    "Best play cannot be worked out: play comes to the same choice more than 1e21 times on average, "
                    "which is too often to tell the options apart. State a policy to play instead."
                )

    def _switching(self, play: Play, switched: Array) -> Play:
        """Switches for the better can close a loop only if it pays on average, or else through rounding."""
        picks = self.options.picks(play.chances)
        while (switched != picks).any():
            better = self._play(self.options.taking(play.chances, switched))
            trap = better.components.trap
            if trap is None or not (closing := self._closing(play, better)).any():
                return better
            advantages, margin = self.options.advantages(play)
            inside = (trap[self.graph.source] >= 0) & (better.chances > 0)
            if (self.reward[inside] > 0).any() and (
                (advantages > margin)[switched[closing]].any() or (self.reward[inside] >= 0).all()
            ):
                raise Unbounded("There is no best play: by never ending, the player can always do better.")
            switched = np.where(closing, picks, switched)
        return play

    def _first_of_ties(self, play: Play, advantages: Array, margin: Array) -> Play:
        """Takes the first of tied options, if solving that policy shows that nothing is lost by it."""
        options, picks = self.options, self.options.picks(play.chances)
        for slack in (options.advantages(play)[1], margin):
            tied = advantages >= -slack
            tied[picks] = True
            if tied.sum() == len(picks):
                break
            with suppress(TooLong, TooLarge):
                other = self._ending(play, tied)
                if other is play or not play.beats(other):
                    return other
        return play

    def _first_if_brief(self, play: Play, tied: Array) -> Play | None:
        """Takes the first of tied options without a solve, if none can keep play for long, so that no loss adds up."""
        options, tied = self.options, tied.copy()
        tied[options.picks(play.chances)] = True
        if play.components.trap is not None or self._lingering(options.several(tied), tied, self.chances, BRIEF).any():
            return None
        first = self._ending(play, tied)
        first.values, first.stakes = play.values, play.stakes
        return first

    def _ending(self, play: Play, allowed: Array) -> Play:
        """The first of the allowed options, or later ones where play would otherwise not end."""
        options, picks = self.options, self.options.picks(play.chances)
        if ((firsts := options.first(allowed)) == picks).all() and play.components.trap is None:
            return play
        other = self._play(options.taking(play.chances, firsts))
        if other.components.trap is None:
            return other
        ends, chances = options.steered(other, allowed, self.graph.ended)
        stays = play.components.last & ~ends
        chances = np.where(stays[self.graph.source], play.chances, chances)
        return self._play(options.steered(self._play(chances), allowed, ends | stays)[1])

    # Dead ends

    @cached_property
    def _dead(self) -> Array:
        """From where no end can be reached."""
        return ~reaching(self.graph, self.chances, self.graph.ended, self.components)

    @cached_property
    def _idle(self) -> Array:
        """Where the player can, and may, go on for ever without gaining or losing."""
        graph = self.graph
        barred = graph.ended if self.may_stall else ~self._dead
        return ~self._forced(barred, (self.reward != 0) & (self.chances > 0))

    def _forced(self, goal: Array, counting: Array) -> Array:
        """Where the player cannot be sure to keep clear of the goal and of the transitions that count as it."""
        graph = self.graph
        needed = np.where(self.deciding, graph.degree, 1) - np.bincount(graph.source[counting], minlength=len(graph))
        return attractor(graph, np.flatnonzero((self.chances > 0) & ~counting), goal, needed)[0]

    def _idling(self, play: Play, where: Array) -> Play:
        options = self.options
        stays = options.first(self._idle[options.target] & (self.reward[options.transitions] == 0))
        picks = np.where((where & self._idle)[options.states], stays, options.picks(play.chances))
        return self._play(options.taking(play.chances, picks))

    def _idling_where_better(self, play: Play) -> Play:
        """Policy iteration never closes a loop for nothing, so this is done first."""
        worse = play.values < self.endless - TIE * play.stakes
        return self._idling(play, worse) if worse.any() and (worse & self._idle).any() else play

    def _made_proper(self, play: Play) -> Play:
        """A policy that is sure to come to an end or to idle, wherever any is. Options that risk neither are barred."""
        graph, options = self.graph, self.options
        if self.components.trap is None and not self.may_stall:  # an end is always possible
            return self._play(options.steered(play, np.ones(len(options.target), bool), graph.ended)[1])
        self._check_dead_ends()
        goal, nothing = graph.ended | self._idle, np.zeros(len(self.reward), bool)
        while not (safe := reaching(graph, self.chances * ~self.doomed[graph.source], goal))[~self.doomed].all():
            self.doomed = self._forced(~safe, nothing) & ~goal
        allowed = ~self.doomed[options.target] | self.doomed[options.source]
        self.reward = self.reward * ~self.doomed[graph.source]
        self.reward[options.transitions[~allowed]] = -np.inf
        picks = options.picks(play.chances)
        play = self._play(options.taking(play.chances, np.where(allowed[picks], picks, options.first(allowed))))
        play = self._idling(play, ~reaching(graph, play.chances, graph.ended, play.components))
        return self._play(options.steered(play, allowed, graph.ended | (self._idle & play.components.last))[1])

    def _check_dead_ends(self) -> None:
        """Refuses a dead end that pays for ever. With a way to quit after each gain, policy iteration finds it."""
        graph, dead = self.graph, self._dead[self.graph.source]
        gains = np.flatnonzero(dead & (self.reward > 0) & (self.chances > 0))
        if not len(gains):
            return
        size, count = len(graph), len(gains)
        offers = size + np.arange(count)
        source = np.concatenate([graph.source, offers, offers])
        target = np.concatenate([graph.target, graph.target[gains], np.full(count, size + count)])
        target[gains] = offers
        mover = np.where(np.concatenate([self.deciding, [True] * count, [False]]), PLAYER, CHANCE)
        quitting, order = linked(len(mover), source, target, mover)
        chances, reward = (
            np.append(self.chances, np.ones(2 * count)),
            np.pad(np.where(dead, self.reward, 0), (0, 2 * count)),
        )
        DecisionProcess(quitting, chances[order], np.zeros(len(mover)), reward[order], np.ones(len(mover))).solve()
