"""Designers' games beside Storm. Each timed run reads and compiles a file that Oddsmith has not seen."""

import sys
import tempfile
from itertools import count
from pathlib import Path

from tests.benchmarks.timing import duration, process, race, times, verdict

GAMES = Path(__file__).with_name("games")
DUEL = Path(__file__).parents[2] / "sims" / "cookbook" / "duel.toml"
# The work, its file, the metric, and the settings. The model for Storm has the file's name.
JOBS = [
    ("Risk, 100 against 100", GAMES / "risk.toml", "won", {"attackers": 100, "defenders": 100}),
    ("Risk, 1,000 against 1,100", GAMES / "risk.toml", "won", {"attackers": 1000, "defenders": 1100}),
    ("Pig alone, best play", GAMES / "pig-alone.toml", "turns", {}),
    ("A duel, 100 hit points each", DUEL, "won", {"hp": 100, "foe_hp": 100}),
    ("A duel, 200 hit points each", DUEL, "won", {"hp": 200, "foe_hp": 200}),
    ("40,000 states in one loop", GAMES / "tug_of_war.py", "won", {}),
    ("A road of 30,000 squares", GAMES / "long_road.py", "turns", {}),
    ("Pools of 45 dice against 45", GAMES / "mass_battle.py", "won", {}),
    ("A wandering market", GAMES / "market.py", "rich", {}),
    ("A duel with potions, best play", GAMES / "potions.py", "won", {}),
    ("Forty cards to an exact sum", GAMES / "exact_sum.py", "exact", {}),
    ("Red and black cards, best play", GAMES / "red_and_black.py", "coins", {}),
    ("Any stake, best play", GAMES / "bold_play.py", "won", {"goal": 400}),
    ("Three clocks", GAMES / "three_clocks.py", "done", {}),
    ("A siege", GAMES / "siege.py", "breached", {}),
    ("A delve, best play", GAMES / "delve.py", "gold", {}),
    ("Venom against healing", GAMES / "venom.py", "won", {}),
    ("A sticker album", GAMES / "album.py", "bought", {"stickers": 1500}),
    ("A race with knock-backs", GAMES / "chase.py", "won", {}),
    ("Building farms, best play", GAMES / "farms.py", "grain", {}),
    ("A windy moor, best play", GAMES / "moor.py", "home", {}),
    ("One slow loop, best play", GAMES / "voyage.py", "hours", {}),
    ("A shop's orders, best play", GAMES / "shop.py", "profit", {}),
    ("A ranked ladder", GAMES / "ladder.py", "games", {}),
    ("A match of sets", GAMES / "rally.py", "won", {}),
    ("Robbing a tomb, best play", GAMES / "tomb.py", "loot", {}),
    ("A town on fire", GAMES / "blaze.py", "razed", {}),
    ("A smithy: one loop in three dimensions", GAMES / "smithy.py", "days", {}),
    ("A maze in a cube", GAMES / "maze.py", "steps", {}),
    ("Enchanting with set-backs, best play", GAMES / "upgrade.py", "gold", {}),
    ("A map of 8,100 hexes", GAMES / "hexes.py", "out", {}),
    ("A pilgrimage", GAMES / "pilgrim.py", "days", {}),
    ("Broadsides, with saves", GAMES / "broadside.py", "won", {}),
    ("A hunt round a ring, best play", GAMES / "hunt.py", "hours", {}),
    ("Two packs of cards, best play", GAMES / "suits.py", "score", {}),
    ("A colony's winters", GAMES / "colony.toml", "thriving", {}),
    ("Two heirs: one loop of long play", GAMES / "heirs.py", "elder_wins", {}),
    ("Zombie Dice, best play", GAMES / "zombie_dice.py", "brains", {}),
    ("A mage against a hydra, best play", GAMES / "battle_mage.py", "won", {}),
    ("Dreidel for three", GAMES / "dreidel.py", "spins", {}),
    ("A thief and two guards", GAMES / "night_watch.py", "escaped", {}),
    ("Left, Centre, Right", GAMES / "left_centre_right.py", "first_wins", {}),
    ("Six turns of a burn deck", GAMES / "goldfish.py", "killed", {}),
    # Nothing in the compiler or the engine was tuned for these.
    ("Down the rapids (untuned)", GAMES / "rapids.py", "days", {}),
    ("A horde at a barricade (untuned)", GAMES / "horde.py", "held", {}),
    ("A drifting balloon (untuned)", GAMES / "balloon.py", "home", {}),
    ("A fishery, best play (untuned)", GAMES / "fishery.py", "catch", {}),
    ("A pack of omens (untuned)", GAMES / "omens.py", "sunrise", {}),
]
_copies = count()


def ours(job, folder):
    from sims import load, solve

    _, file, metric, settings = job
    copy = Path(folder, f"game{next(_copies)}{file.suffix}")
    copy.write_text(f"{file.read_text()}\n# {copy.stem}\n")
    return solve(load(copy).replace(**settings))[metric].mean


def storms(job):
    """Writing the model's text is the modeller's work, and is not timed."""
    from tests.peers import storm_games, storm_tabletop, storm_trials, storm_untuned

    models = vars(storm_games) | vars(storm_tabletop) | vars(storm_trials) | vars(storm_untuned)
    model = models[job[1].stem.replace("-", "_")](**job[3])
    return lambda: storm_games.answer(*model)


def memory(side, place):
    """The peak of a process that does only this job, in MB."""
    return process([sys.executable, "-m", __name__, side, str(place)], Path(__file__).parents[2], runs=1)[1]


def row(place, folder, with_memory=True):
    job = JOBS[place]
    (our_time, our_answer), (their_time, their_answer) = race(lambda: ours(job, folder), storms(job))
    # Storm's iterations stop at a change of 1e-6.
    if abs(our_answer - their_answer) > 1e-4 * abs(their_answer):
        sys.exit(f"{job[0]}: Oddsmith gives {our_answer}, and Storm gives {their_answer}.")
    ratio = their_time / our_time
    peaks = [f"{memory(side, place):,.0f} MB" for side in ("ours", "storm")] if with_memory else []
    return [job[0], duration(our_time), duration(their_time), times(ratio), verdict(ratio >= 2), *peaks]


def table():
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(place, folder) for place in range(len(JOBS))]
    return [["Work", "Oddsmith", "Storm", "Ratio", "2× met", "Oddsmith's memory", "Storm's"], *rows]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        chosen = JOBS[int(sys.argv[2])]
        ours(chosen, scratch) if sys.argv[1] == "ours" else storms(chosen)()
