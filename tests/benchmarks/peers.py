"""Oddsmith against other tools, side by side. Every timed run starts from the parameters, with nothing cached."""

import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from analysis import sweep
from sims import load, simulate, solve, soulshards, tote
from sims.dice.notation import parse
from sims.engine.workers import Workers, using
from tests.benchmarks.storm import GAMES
from tests.benchmarks.timing import duration, race, times, verdict
from tests.peers import icepool_models, numba_fights, numba_models, numba_tabletop, numpy_models, storm_models
from tests.samples import rule_file

# The settings that the peers' models are written for.
working = partial(tote.Working, spend="always")
journey = partial(soulshards.Journey, terrain_roll="always")

GRID = {"skill": range(1, 6), "stag": range(1, 6), "wealth": range(16), "bonus": range(4)}
CELLS = list(itertools.product(*GRID.values()))
SPREAD = range(0, len(CELLS), 53)  # 53 shares no factor with the grid, so every value of each parameter comes up


def row(work, peer, needed, ours, theirs, agree=None, scale=1):
    (our_time, our_answer), (their_time, their_answer) = race(ours, theirs)
    if not (agree or exactly)(our_answer, their_answer):
        sys.exit(f"{work}: Oddsmith gives {our_answer}, and {peer} gives {their_answer}.")
    ratio = their_time * scale / our_time
    return [
        work,
        peer,
        duration(our_time),
        duration(their_time * scale),
        times(ratio),
        f"{needed:g}×",
        verdict(ratio >= needed),
    ]


def exactly(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-9, atol=0)


def within_error(ours, theirs):
    mean, stderr = ours
    return np.all(np.abs(np.subtract(mean, theirs)) < 5 * np.sqrt(2) * np.array(stderr))


def sampled(procedure, trials, *metrics):
    with using(Workers(jobs=1)):
        result = simulate(procedure, trials)
        return [result[name].mean for name in metrics], [result[name].stderr for name in metrics]


def fresh(icepool_job):
    def job():
        icepool_models.clear_caches()
        return icepool_job()

    return job


def scene(**values):
    return solve(working(**values))["completed"].mean


def swept():
    return sweep(working(), GRID, "completed", jobs=1)["completed"].to_numpy()


def cell_by_cell(model):
    return lambda: [model(**dict(zip(GRID, CELLS[place], strict=True))) for place in SPREAD]


def working_rows():
    scaled = {"agree": lambda ours, theirs: exactly(ours[SPREAD], theirs), "scale": len(CELLS) / len(SPREAD)}
    yield row(
        "10 million sampled scenes",
        "numba",
        20,
        lambda: sampled(working(), 10**7, "completed"),
        lambda: numba_models.working_completed(10**7),
        within_error,
    )
    yield row("One exact scene", "Storm", 5, scene, storm_models.working_completed)
    yield row("One exact scene", "icepool", 10, scene, fresh(icepool_models.working_completed))
    yield row(
        "Sweep of 1,600 scenes",
        "Storm, a model a cell (scaled)",
        100,
        swept,
        cell_by_cell(storm_models.working_completed),
        **scaled,
    )
    yield row(
        "Sweep of 1,600 scenes", "Storm, one parametric model", 10, swept, lambda: storm_models.working_sweep(CELLS)
    )
    yield row(
        "Sweep of 1,600 scenes, reading and compiling a rule file",
        "Storm, one parametric model",
        10,
        lambda: sweep(afresh(GAMES / "scene.py"), GRID, "completed", jobs=1)["completed"].to_numpy(),
        lambda: storm_models.working_sweep(CELLS),
    )
    yield row(
        "Sweep of 1,600 scenes",
        "icepool (scaled)",
        200,
        swept,
        fresh(cell_by_cell(icepool_models.working_completed)),
        **scaled,
    )
    yield row("Best play of a scene", "Storm", 2, lambda: scene(spend="optimal"), storm_models.working_best_play)
    file = load(Path(__file__).parents[1] / "sims" / "compiler" / "toml" / "working.toml")
    yield row(
        "A scene as a procedure file", "the built-in scene", 0.5, lambda: solve(file.replace())["completed"].mean, scene
    )


def soulshards_rows():
    yield row(
        "Exact journey of 100 miles",
        "Storm",
        5,
        lambda: solve(journey(miles=100, tier=3))["hours"].mean,
        storm_models.journey_hours,
    )
    yield row(
        "Exact journey of 100 miles, reading and compiling a rule file",
        "Storm",
        5,
        lambda: solve(afresh(GAMES / "journey.py"))["hours"].mean,
        storm_models.journey_hours,
    )
    for tier in (3, 2):
        yield row(
            f"A million sampled journeys, Tier {tier}",
            "numba",
            2,
            lambda tier=tier: sampled(journey(tier=tier), 10**6, "hours"),
            lambda tier=tier: numba_models.journey_hours(10**6, tier=tier),
            within_error,
        )

    def crafting():
        return solve(soulshards.Crafting(progress=2000))["hours"]

    def distribution():
        hours = crafting()
        return dict(zip(hours.values.tolist(), hours.probabilities, strict=True))

    yield row(
        "Crafting 2,000 Progress, mean",
        "icepool",
        50,
        lambda: crafting().mean,
        fresh(lambda: icepool_models.crafting_mean_hours(progress=2000)),
    )
    yield row(
        "Crafting 2,000 Progress, distribution",
        "icepool",
        50,
        distribution,
        fresh(lambda: icepool_models.crafting_hours(progress=2000)),
        same_chances,
    )


def same_chances(ours, theirs):
    return max(abs(ours.get(value, 0) - theirs.get(value, 0)) for value in ours | theirs) < 1e-12


def scattered_rows(folder):
    for name, text, plain in (
        ("duels", numpy_models.DUEL, numpy_models.duel),
        ("trading runs", numpy_models.TRADING, numpy_models.trading),
    ):
        (folder / "file.toml").write_text(text)
        file, metrics = load(folder / "file.toml"), list(plain(10))
        for trials in (10**5, 10**6):
            yield row(
                f"{trials:,} sampled {name} (a procedure file)",
                "plain numpy",
                2,
                lambda file=file, trials=trials, metrics=metrics: sampled(file.replace(), trials, *metrics),
                lambda plain=plain, trials=trials: [one.mean() for one in plain(trials).values()],
                within_error,
            )


def afresh(path):
    """A game is remembered by its text, so each reading gets a copy that differs."""
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, path.name)).write_text(f"{path.read_text('utf-8')}\n# {folder!r}\n", "utf-8")
        return load(copy)


def fight_rows(trials=2_000_000):
    """Reading and compiling the file are timed too."""
    for work, file, metrics, peer in (
        ("fights of four against four, as a procedure file", "party.toml", ["won"], numba_fights.party_won),
        ("fights of four against four", "party.py", ["won"], numba_fights.party_won),
        ("fights in order of initiative", "skirmish.py", ["won", "rounds"], numba_fights.skirmish),
        ("delves of three fights", "dungeon.py", ["survivors", "hp_left"], numba_fights.delve),
        ("treks with encounters", "wilds.py", ["arrived", "days", "fights"], numba_fights.trek),
        ("fights of five against five, with conditions", "warbands.py", ["won", "rounds"], numba_fights.warbands),
        ("games of a deck-builder", "deck_builder.py", ["turns", "size"], numba_fights.deck_builder),
        ("card battles", "tower.py", ["won", "turns"], numba_fights.tower),
        ("football seasons", "league.py", ["favourite_wins", "top", "gap"], numba_tabletop.league),
        ("duels with a market row", "star_traders.py", ["first_wins", "rounds"], numba_tabletop.star_traders),
        ("nights at a gate", "gatehouse.py", ["held", "kills", "waiting"], numba_tabletop.gatehouse),
        ("raids on a lich", "boss_raid.py", ["won", "rounds", "standing"], numba_tabletop.boss_raid),
        ("floods of a town", "flood.py", ["saved", "water", "breaches"], numba_tabletop.flood),
        ("games of buying streets", "landlord.py", ["bankrupt", "richest", "first_cash"], numba_tabletop.landlord),
    ):
        path = rule_file(file)
        yield row(
            f"{trials:,} sampled {work}",
            "numba",
            2,
            lambda path=path, metrics=metrics: sampled(afresh(path), trials, *metrics),
            partial(peer, trials),
            within_error,
        )


def dice_rows():
    def agree(draw, die):
        theirs = {value: count / die.denominator() for value, count in die.items()}
        return same_chances(dict(zip(draw.values.tolist(), draw.chances, strict=True)), theirs)

    for text, pool in icepool_models.POOLS:
        yield row(f"Dice {text}", "icepool", 2, lambda text=text: parse(text).draw(), fresh(pool), agree)


def table():
    with tempfile.TemporaryDirectory() as folder:
        rows = [*working_rows(), *soulshards_rows(), *scattered_rows(Path(folder)), *fight_rows(), *dice_rows()]
    return [["Work", "Peer", "Oddsmith", "The peer", "Ratio", "Goal", "Met"], *rows]
