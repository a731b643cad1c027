"""The files that a game is read from, kept so that an edit is noticed and a worker can do without them."""

from dataclasses import dataclass, field
from functools import cache
from os.path import realpath
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sims.compiler.source import MAX_SHEET_BYTES, Source, is_file, read_bytes, read_text
from sims.errors import OddsmithError

GAMES = ("tote", "soulshards")  # the built-in ones, each a package in `sims`
MAX_FILES = 100  # of one game

Sheet: TypeAlias = tuple[list[Any], list[list[Any]]]  # headings and rows


class RuleFile(NamedTuple):
    """Where rule text is."""

    name: str  # as messages say it
    path: Path  # the whole of it; for a built-in game, its folder
    game: str = ""  # the built-in game that it is, or is a part of
    text: str | None = None  # if it is not on the disk
    places: tuple[tuple[int, str], ...] = ()  # as `Source` has them
    quotable: bool = True

    @staticmethod
    def at(path: str | Path, name: str | None = None) -> "RuleFile":
        return RuleFile(name or str(path), Path(realpath(path)))

    @staticmethod
    def built_in(game: str, module: str = "") -> "RuleFile":
        folder = Path(__file__).parent.parent / game
        if module:
            return RuleFile(f"sims/{game}/{module}.py", folder / f"{module}.py", game)
        return RuleFile(game, folder, game)

    @property
    def is_package(self) -> bool:
        return self.name == self.game

    def beside(self, relative: str) -> "RuleFile":
        if self.game:
            return RuleFile.built_in(self.game, relative.removesuffix(".py"))
        relative = relative.replace("\\", "/")
        return RuleFile.at(self.path.parent / relative, (Path(self.name).parent / relative).as_posix())


@dataclass
class Contents:
    """What has been read. Whatever is here is not read again."""

    texts: dict[Path, str] = field(default_factory=dict)
    workbooks: dict[Path, bytes] = field(default_factory=dict)
    sheets: dict[tuple[Path, str | None], Sheet] = field(default_factory=dict, compare=False)

    def copy(self) -> "Contents":
        return Contents(dict(self.texts), dict(self.workbooks), dict(self.sheets))

    def has(self, file: RuleFile) -> bool:
        return file.path in self.texts or is_file(file.path)

    def source(self, file: RuleFile) -> Source:
        if file.text is not None:
            return Source(file.name, file.text, dict(file.places), file.quotable)
        if file.game:
            return Source(file.name, _built_in_text(file.path))
        if file.path not in self.texts:
            self.texts[file.path] = read_text(_as_named(file))
        return Source(file.name, self.texts[file.path])

    def sheet(self, file: RuleFile, name: str | None) -> Sheet:
        if (file.path, name) not in self.sheets:
            from sims.compiler.spreadsheets import read_table

            self.workbooks[file.path] = read_bytes(_as_named(file), MAX_SHEET_BYTES)
            self.sheets[file.path, name] = read_table(_as_named(file), name)
        return self.sheets[file.path, name]

    def is_current(self) -> bool:
        """Whether the disk still holds the same."""
        try:
            return all(read_text(path) == text for path, text in self.texts.items()) and all(
                read_bytes(path, MAX_SHEET_BYTES) == held for path, held in self.workbooks.items()
            )
        except OddsmithError:
            return False


def _as_named(file: RuleFile) -> Path:
    """The path as the designer wrote it, for messages, if that leads to the file from here."""
    named = Path(file.name)
    return named if named == file.path or realpath(named) == str(file.path) else file.path


_built_in_text = cache(read_text)
