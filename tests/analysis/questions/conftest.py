from textwrap import dedent

import pytest

from tests.making import game_from_text


@pytest.fixture
def rules():
    """The one procedure of a rule file's text."""

    def procedure(text, **values):
        (kind,) = game_from_text("game.py", dedent(text)).procedures.values()
        return kind(**values)

    return procedure
