"""A finding, whole: its words, its cause and fix, the guesses that it rests on, and the command that shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import TYPE_CHECKING

from analysis import frames
from analysis.audit import prescribing
from analysis.audit.fixes import fix_for
from analysis.audit.guesses import Verdict, verdict
from analysis.audit.patterns import Pattern, merged
from analysis.audit.review import Review
from analysis.audit.telling import evidence, headline, quoted_patterns
from analysis.text.prose import listed
from sims import catalogue
from sims.compiler.game import Game
from sims.engine import progress
from sims.engine.model.procedure import Procedure
from sims.engine.workers import spread

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Found:
    kind: str
    game: str  # its title
    headline: str
    evidence: str
    cause: str = ""
    remedy: str = ""  # the smallest fix in words, or that none was found
    breaks: str = ""  # what else that fix does
    fix: str = ""  # the same as lines for a balance file
    readings: str = ""  # whether it holds under every reading, in words
    rests_on: str = ""  # the guesses that it needs, by name
    procedure: str = ""
    figure: str = ""  # its title
    command: str = ""  # a line for each, where one cannot show it all
    seen: Sequence[Pattern] = field(default=(), compare=False, repr=False)


def described(same: Sequence[Pattern]) -> Found:
    """The finding for the patterns of one cause, with no more than they show themselves."""
    pattern, survey = same[0], same[0].survey
    shown = [narrowed for one in quoted_patterns(same) if (narrowed := one.narrowed(one.examples))]
    return Found(
        "spiral" if pattern.first.kind == "spiral" else pattern.family,
        listed(list(dict.fromkeys(map(_game_title, survey.procedures)))) if survey else "",
        headline(same),
        evidence(same),
        procedure=", ".join(dict.fromkeys(one.name for one in shown[0].procedures)) if shown else "",
        figure=survey.title if survey else "",
        command="\n".join(dict.fromkeys(line for one in shown for line in one.commands())),
        seen=same,
    )


def _game_title(procedure: Procedure) -> str:
    game = catalogue.game_of(type(procedure))
    return game.title if game else procedure.title


def audit(review: Review, most: int | None = None) -> tuple[list[Found], int]:
    """The findings, and how many were left out to keep to `most`. What the text states comes before any guess."""
    if not (causes := merged(review.seen)):
        return [], 0
    most = len(causes) if most is None else min(most, len(causes))
    _ = review.reach  # now, or each process would work it out
    # Findings of one procedure share compiled rules, and neighbouring jobs tend to be done by one process.
    ranks = sorted(range(len(causes)), key=lambda rank: _procedure_names(causes[rank][0]))
    # The last of those that rest on a guess are the first to be left out, but which they are is not yet known.
    jobs = [(causes[rank], rank < 1.5 * most, rank < 2 * most - len(causes)) for rank in ranks]
    done = dict(zip(ranks, spread(partial(_examined, review), jobs, "Looking for fixes", at_once=True), strict=True))
    told = sorted(done, key=lambda rank: (bool(done[rank][0].rests_on), rank))[:most]
    late = [(causes[rank], done[rank][0]) for rank in told if done[rank][1] is None]
    rest = iter(spread(partial(_prescribed, review), late, "Looking for fixes", at_once=True))
    return [replace(done[rank][1] or next(rest), seen=causes[rank]) for rank in told], len(causes) - len(told)


def _procedure_names(pattern: Pattern) -> list[str]:
    return [one.name for one in pattern.survey.procedures] if pattern.survey else []


def _examined(review: Review, job: tuple[Sequence[Pattern], bool, bool]) -> tuple[Verdict, Found | None]:
    """A cause's verdict and, if the job says that with such a verdict it is likely to be told, its finding."""
    same, if_stated, if_guessed = job
    with progress.watching(None):
        judged = verdict(same[0], review.reach)
    return judged, _prescribed(review, (same, judged)) if (if_guessed if judged.rests_on else if_stated) else None


def _prescribed(review: Review, cause: tuple[Sequence[Pattern], Verdict]) -> Found:
    """Without its patterns, which would only be copies if this is another process."""
    same, judged = cause
    assert same[0].survey
    with progress.watching(None):
        fix = fix_for(same, review, judged.rests_on)
    return replace(
        described(same),
        cause=prescribing.cause(same[0], fix.lever),
        remedy=prescribing.remedy(fix),
        breaks=prescribing.breaks(fix),
        fix=prescribing.to_paste(fix.change, same[0].survey),
        readings=judged.words,
        rests_on=", ".join(guess.name for guess in judged.rests_on),
        seen=(),
    )


def unused_rules(game: Game) -> list[Found]:
    """The constants of a game that no procedure can come to."""
    used = {name for kind in game.procedures.values() for name in kind.parameters}
    if not (names := [name for name in game.constants if name not in used and "." not in name]):
        return []
    does, it = ("does", "it") if len(names) == 1 else ("do", "them")
    return [
        Found(
            "idle",
            game.title,
            f"{listed(names)} {does} nothing",
            f"No procedure uses {it}, so no value would change any number.",
            f"No rule that is played names {it}.",
            f"Use {it} in a rule, or take {it} out.",
        )
    ]


def as_frame(every: Sequence[Found]) -> "pd.DataFrame":
    import pandas as pd

    columns = {one.name: [getattr(each, one.name) for each in every] for one in fields(Found) if one.name != "seen"}
    labels = {name: name.replace("_", " ").capitalize() for name in ("rank", *columns)}
    hidden = frozenset({"kind", "fix", "rests_on", "procedure", "figure"})
    meaning = frames.About(("rank",), (), labels=labels, hidden=hidden)
    return frames.described(pd.DataFrame({"rank": range(1, len(every) + 1), **columns}), meaning)
