"""Tracked values by sampling: tick by tick, and in the long run."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from sims.engine.exact.policies.policy import out_of_reach
from sims.engine.exact.solving.tables import Tables
from sims.engine.exact.ticks.forward import Forward
from sims.engine.exact.ticks.timeline import PLAYING, Tick
from sims.engine.model.arithmetic.evaluation import as_kind
from sims.engine.model.arithmetic.nodes import Var
from sims.engine.model.compiled import Wanted
from sims.engine.model.program import If, Loop, Model, Named, Pick, Statement, Track
from sims.engine.sample.flowing import padded
from sims.engine.sample.game import Game, outcomes_in, stream
from sims.engine.sample.memories import TICKS, last
from sims.engine.sample.pile import Pile, counted
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array, Columns, merge, stack, take

GROUPS = 20  # of independent trials, by whose spread the error of a long-run figure is judged
_GROUP = "the group"


def sampled_timeline(game: Game, names: Sequence[str], ticks: int, trials: int, seed: int) -> list[Tick]:
    """As `exact.timeline.timeline`, for the first so many ticks. The weights are counts of trials."""
    if game.compiled.in_sight:
        try:
            return list(islice(_AtBest(game, names, seed).ticks(trials), ticks))
        except TooLarge as reason:
            raise out_of_reach(game.procedure, reason) from None
    (columns, counts), (ended, ended_counts) = _watched(game, names, ticks, 0, trials, seed)
    found, kept = [], (take(ended, slice(0)), ended_counts[:0])
    for tick in range(1, ticks + 1):
        now, over = slice(*columns[TICKS].searchsorted([tick, tick + 1])), ended[TICKS] == tick
        values, weights = _joined(names, kept, (take(columns, now), counts[now]))
        found.append(Tick(float(counts[now].sum() / trials), values, weights))
        kept = _joined(names, kept, (take(ended, over), ended_counts[over]))
    return found


def sampled_long_run(game: Game, names: Sequence[str], ticks: int, trials: int, seed: int) -> list[Tick]:
    """For each of `GROUPS` groups of trials, the values at the later half of so many ticks, all counted together.

    Play that has ended keeps its last values. It is the long run only if play has forgotten its start by then.
    """
    if game.compiled.in_sight:
        raise OddsmithError("The long run of best play cannot be sampled. State a policy, or ask for some ticks.")
    found, skipped, names = [], ticks // 2, [*names, _GROUP]
    seen, (ended, counts) = _watched(game, names, ticks, skipped, trials, seed)
    rest = counts * (ticks - np.maximum(ended[TICKS], skipped)) * (ended[TICKS] > 0)
    values, weights = _joined(names, seen, (take(ended, rest > 0), rest[rest > 0]))
    groups = values.pop(_GROUP)
    for rows in (groups == number for number in range(GROUPS)):
        found.append(Tick(1 - float(counts.sum() / trials), take(values, rows), weights[rows]))
    return found


def _in_groups(model: Model) -> Model:
    """Each trial is first dealt to a group, which is tracked with its values."""
    group = Var(_GROUP, "i", (0, GROUPS - 1))

    def marked(one: Statement) -> Statement:
        if isinstance(one, Loop):
            return replace(one, body=tuple(map(marked, one.body)))
        if isinstance(one, If):
            return If(one.test, tuple(map(marked, one.then)), tuple(map(marked, one.otherwise)))
        return Track({**one.values, _GROUP: Named(group)}) if isinstance(one, Track) else one

    return replace(model, body=(Pick(group, (1,) * GROUPS), *map(marked, model.body)))


class _AtBest(Forward):
    """Trials that share a state move together, and look up each choice."""

    def __init__(self, game: Game, names: Sequence[str], seed: int) -> None:
        super().__init__(game.procedure, names, game.budget)
        self._rng = stream(game.procedure, seed)

    def shares(self, weights: Array, first: Array, count: Array, chances: Array) -> tuple[Array, Array, Array]:
        places, odds = padded(first, count, chances)
        drawn = self._rng.multinomial(weights, odds)
        rows, outcomes = drawn.nonzero()
        return rows, places[rows, outcomes], drawn[rows, outcomes]


def _joined(names: Sequence[str], *parts: tuple[Columns, Array]) -> tuple[Columns, Array]:
    tables = [{name: columns[name] for name in (*names, PLAYING)} for columns, _ in parts]
    return merge(stack(tables), np.concatenate([counts for _, counts in parts]))


def _marked(columns: Columns, counts: Array, playing: bool) -> tuple[Columns, Array]:
    return columns | {PLAYING: np.full(len(counts), playing)}, counts


def _watched(
    game: Game, names: Sequence[str], ticks: int, skipped: int, trials: int, seed: int
) -> tuple[tuple[Columns, Array], tuple[Columns, Array]]:
    """The tick and the values at each tick, and the same where play ended early. If any are skipped, the rest are all
    counted as one tick."""
    from sims.engine.sample.lanes.player import Player

    def watch(model: Model, tables: Tables) -> tuple[tuple[Columns, Array], tuple[Columns, Array]]:
        model = _in_groups(model) if _GROUP in names else model
        memories = [TICKS, *map(last, names)]
        player = Player(replace(model, ends={}), partial(outcomes_in, tables), game.horizon + ticks, memories, ticks)
        empty = {
            name: as_kind(np.zeros(0), player.kinds[kept]) for name, kept in zip([TICKS, *names], memories, strict=True)
        }
        seen, ended = Pile(empty), Pile(empty)

        def note(memory: Columns, rows: Array, pile: Pile, pooled: bool) -> None:
            columns = {name: memory[kept][rows] for name, kept in zip(empty, memories, strict=True)}
            size = len(columns[TICKS])
            pile.add(*counted(columns | ({TICKS: np.zeros(size, bool)} if pooled else {}), size))

        def tick(memory: Columns) -> None:
            note(memory, memory[TICKS] > skipped, seen, pooled=skipped > 0)

        for cut, memory in player.batches(trials, stream(game.procedure, seed), tick):
            early = memory[TICKS] < ticks
            if (cut & early).any():
                raise OddsmithError(
                    f"Some trials of {game.procedure.name} were cut off before tick {ticks:,}, in a loop that goes on "
                    "without ticking. Raise the horizon, or ask for fewer ticks."
                )
            note(memory, early, ended, pooled=False)
        return _marked(*seen.whole(), playing=True), _marked(*ended.whole(), playing=False)

    return game.with_either_model(Wanted(purpose="trials", tracked=frozenset(names) - {_GROUP}), watch)
