"""The time from a key in `oddsmith explore` to the redrawn page, in a real browser."""

from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from analysis.explore.gallery import NEW_GAME
from tests.analysis.explore.browser import browser, control, end_of, opened, served, slide
from tests.benchmarks.timing import verdict

GOAL = 1 / 3  # seconds, for an edit to a small game
MOVES = 5
FILES = {"fight.py": NEW_GAME, "ironwood.py": (Path(__file__).parents[1] / "rule_files/ironwood.py").read_text("utf-8")}
SCENE = ["tote.working", "spend=always"]

# From the key going down until the new numbers and the new chart have been painted.
STOPWATCH = """() => {
    window.redrawn = new Promise(done => document.addEventListener("keydown", key => {
        const answer = () => document.querySelector(".answer").innerHTML, before = answer();
        const observer = new MutationObserver(async () => {
            if (answer() === before) return;
            observer.disconnect();
            await document.querySelector(".answer .chart").decode();
            requestAnimationFrame(() => setTimeout(() => done((performance.now() - key.timeStamp) / 1000)));
        });
        observer.observe(document.querySelector(".results"), {childList: true, subtree: true});
    }, {once: true, capture: true}));
}"""


def typing(line, after, page, move):
    """A new digit over the one that has so many letters after it on its line."""
    end_of(page, line)
    for key in [*["ArrowLeft"] * after, "Shift+ArrowLeft"]:
        page.keyboard.press(key)
    return partial(page.keyboard.press, "34578"[move])


def sliding(name, page, move):
    control(page, name)
    return partial(slide, page, name, "ArrowRight")


# The command's arguments, and what gets ready for a key and gives the function that presses it.
EDITS = {
    "Typing a constant of a small game": (["fight.py"], partial(typing, "to_hit = ", 0)),
    "Typing in a rule of that game": (["fight.py"], partial(typing, "+ bonus", len('") + bonus >= to_hit:'))),
    "Typing a constant of a duel with best play": (["ironwood.py"], partial(typing, "crit_on = ", 0)),
}
SLIDES = {
    "Sliding a constant of Working": (SCENE, partial(sliding, "max_difficulty")),
    "The same, swept along skill": ([*SCENE, "skill=0..5"], partial(sliding, "max_difficulty")),
    "Sliding a situation, under both sets of rules": ([*SCENE, "max_difficulty=13"], partial(sliding, "wealth")),
    "Sliding in the Lost spiral": (["soulshards.lost", "navigation_dl=4"], partial(sliding, "navigation_dl")),
    "Sliding in a journey": (["soulshards.journey"], partial(sliding, "miles")),
    "The same, under both sets of rules": (["soulshards.journey", "terrain_roll=always"], partial(sliding, "miles")),
}


def redraw_seconds(running, arguments, ready):
    """The seconds that each move took. Each is to a value not seen before, so no answer is remembered."""
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch, "games")).mkdir()
        for name, text in FILES.items():
            (folder / name).write_text(text, "utf-8")
        with served(folder, *arguments) as address:
            page, seconds = opened(running, address), []
            page.locator(".answer .chart").wait_for()
            for move in range(MOVES):
                key = ready(page, move)
                page.wait_for_timeout(500)
                page.evaluate(STOPWATCH)
                key()
                seconds.append(page.evaluate("Promise.race([redrawn, new Promise((_, no) => setTimeout(no, 60000))])"))
            page.close()
    return seconds


def table():
    yield ["Change", "Median (s)", "Fastest", "Slowest", "Under 1/3 s"]
    with browser() as running:
        for name, job in (EDITS | SLIDES).items():
            seconds = redraw_seconds(running, *job)
            met = verdict(median(seconds) < GOAL) if name in EDITS else ""
            yield [name, *(f"{summary(seconds):.2f}" for summary in (median, min, max)), met]
