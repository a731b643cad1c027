"""Games and dice for tests, with no file and no randomness."""

from pathlib import Path

from sims.compiler.files import RuleFile
from sims.compiler.game import game_in
from sims.compiler.source import plain_lines
from sims.dice.hand import Hand


def game_from_text(name, text, folder=None):
    """As if the text were in a file called `name`, beside the files in `folder`."""
    path = Path(folder or "", Path(name).name).resolve()
    return game_in(RuleFile(name, path, text=plain_lines(text.removeprefix("\ufeff"))))


def scripted(faces):
    """A hand whose dice show these faces in turn."""
    script = iter(faces)
    return Hand(lambda sides: next(script))
