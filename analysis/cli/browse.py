"""`list` and `trace`: what there is, and how it is meant."""

from typing import Annotated

from typer import Argument, Option

from analysis.cli import options as o
from analysis.cli.console import emit, prose, working


def list_procedures(
    game: Annotated[
        str | None,
        Argument(
            metavar="GAME", help="A rule file or a built-in game; without one, both of those.", show_default=False
        ),
    ] = None,
    rules: o.Rules = None,
    output: o.Output = o.Format.table,
) -> None:
    """The procedures of a game."""
    from analysis.house_rules import HouseRules
    from analysis.questions.wording import metric_names
    from analysis.tables import Table
    from analysis.text.shell import quoted
    from sims import catalogue
    from sims.engine.workers import spread

    house = HouseRules.of(rules)
    games = [catalogue.find_game(name) for name in ([game] if game else catalogue.GAMES)]
    kinds = [kind for one in games for kind in (house.procedures(one) if one else [house.find(str(game))])]
    house.check_bearing(*kinds)
    if not kinds and games[0]:
        games[0].only()
    metrics = spread(metric_names, [house.draft(kind, {}) for kind in kinds], "Reading the rules", at_once=True)
    rows = [(kind.name, kind.title, ", ".join(names)) for kind, names in zip(kinds, metrics, strict=True)]
    notes = ["Next: oddsmith describe tote.working. For a game of your own: oddsmith init --examples"]
    notes = [f"Next: oddsmith describe {quoted(kinds[0].name)}"] if game else notes
    o.show_table(Table(["Procedure", "Title", "Metrics"], rows, notes=notes * (output == o.Format.table)), output)


def trace(
    procedure: o.ProcedureName,
    words: o.Words = None,
    seed: o.Seed = None,
    steps: Annotated[int, Option(min=1, max=100_000, metavar="N", help="Stop after this many rounds of play.")] = 200,
    policy: o.Policy = None,
    rules: o.Rules = None,
    output: o.Output = o.Format.table,
) -> None:
    """One play-through, roll by roll, with the faces of the dice."""
    from dataclasses import asdict

    from analysis.tables import Table, json_text
    from analysis.text.numbers import setting
    from sims import Method, trace
    from sims.engine.sample.trace import narrated

    with working():
        subject = o.single(procedure, words, rules, policy)
        play = trace(subject, Method.asked(seed=seed).seed, steps)
    metrics = play.metrics
    if output == o.Format.json:
        data = {"procedure": subject.name, "parameters": subject.settings, "seed": seed or 0, "finished": play.finished}
        emit(json_text(data | {"lines": list(map(asdict, play.lines)), "states": play.states, "metrics": metrics}))
        return
    if metrics is None:
        last = f"Still going after {steps:,} steps; --steps shows more."
    else:
        last = "End. " + ", ".join(f"{name} {setting(value)}" for name, value in metrics.items())
    lines = [*narrated(play), last]
    if output == o.Format.table:
        emit(prose(f"{subject.title}, with seed {seed or 0}"), *lines)
    else:
        o.show_table(Table(["Play"], [[line] for line in lines]), output)
