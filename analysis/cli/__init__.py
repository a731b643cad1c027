"""The command line. It only parses and prints, and each command imports what it needs when it runs."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from analysis.cli import browse, describe, dice, explore, gate, questions, report, run, tune
from analysis.cli.console import emit, notice_unquoted_sign, prepare_streams, warn
from analysis.cli.groups import ungrouped

app = typer.Typer(
    help="Odds and balance for tabletop games. Start with `oddsmith report`, or `oddsmith list`.",
    epilog="For more on one command: oddsmith run --help",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# In the order in which a designer comes to need them, each with what fits on one line of the help.
for name, command, summary in (
    ("report", report.report, "Write a report: what to fix, then charts and tables."),
    ("list", browse.list_procedures, "List the procedures of a game."),
    ("describe", describe.describe, "Show what can be set in a procedure, and asked of it."),
    ("init", gate.init, "Start a balance file, house rules, or a game of your own."),
    ("convert", gate.convert, "Write a TOML procedure as a rule file."),
    ("dice", dice.dice, "Give the odds of a roll, such as 4d6kh3."),
    ("run", run.run, "Show how one procedure plays."),
    ("trace", browse.trace, "Play it through once, roll by roll."),
    ("sweep", run.sweep, "Tabulate the odds over ranges, such as skill=0..5."),
    ("timeline", questions.timeline, "Show how tracked values change, round by round."),
    ("explore", explore.explore, "Drag a number in your browser and watch the odds move."),
    ("sensitivity", questions.sensitivity, "Show what +1 is worth in each number."),
    ("policy", questions.policy, "Show best play, as a table that a player can follow."),
    ("findings", report.findings, "Look for walls, cliffs, spirals and false choices."),
    ("tune", tune.tune, "Find the smallest change that gives the odds you want."),
    ("compare", questions.compare, "Show what your house rules change."),
    ("check", gate.check, "Check that a balance file's targets still hold."),
):
    # A roll may start with a minus sign.
    app.command(name, short_help=summary, context_settings={"ignore_unknown_options": name == "dice"})(
        ungrouped(command)
    )


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        emit(f"oddsmith {version('oddsmith')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    pass


def main() -> None:
    # The matrices are small, and starting BLAS's threads costs more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for garbage among the modules, as they are imported and again at the exit, is a fifth of a short command.
    gc.set_threshold(1_000_000, 30)
    atexit.register(gc.freeze)
    prepare_streams()
    notice_unquoted_sign()
    try:
        app(prog_name="oddsmith")
    except ValueError as error:
        from sims.errors import OddsmithError

        if not isinstance(error, OddsmithError):
            raise
        warn(f"Error: {error}")
        sys.exit(2)
    except MemoryError:
        warn("Error: there is not enough memory for this. Nothing was written.")
        sys.exit(2)
