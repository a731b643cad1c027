"""The book's font: finding it, measuring text in it, and standing in for letters that it lacks."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import FontProperties, findSystemFonts, fontManager, get_font, ttfFontProperty

from sims.errors import OddsmithError, did_you_mean

DEFAULT = "DejaVu Sans"  # comes with matplotlib, so charts are the same on every machine
BUNDLED = Path(matplotlib.get_data_path(), "fonts", "ttf")
_SUFFIXES = (".ttf", ".otf", ".ttc")
_MEASURED_AT = 100  # points


@dataclass(frozen=True)
class Font:
    family: str
    regular: str  # paths
    bold: str

    @property
    def embeds(self) -> bool:
        """matplotlib embeds TrueType properly in a PDF, but not OpenType's PostScript curves."""
        with open(self.regular, "rb") as file:
            return file.read(4) != b"OTTO"

    def properties(self, text: str, size: float, bold: bool) -> FontProperties:
        path = self.bold if bold else self.regular
        heavy = bold and self.bold != self.regular
        lacking = frozenset(text) - _letters(path)
        if not lacking:
            return _properties((self.family,), path, size, heavy)
        return _properties(_stand_ins(self.family, lacking), None, size, False)

    def width(self, text: str, size: float, bold: bool) -> float:
        """In points, without kerning, which only narrows."""
        return size * _ems(self.bold if bold else self.regular, text)


@cache
def find_font(name: str | None) -> Font:
    if name is None:
        return Font(DEFAULT, str(BUNDLED / "DejaVuSans.ttf"), str(BUNDLED / "DejaVuSans-Bold.ttf"))
    path = Path(name).expanduser()
    if path.suffix.casefold() in _SUFFIXES:
        try:
            return Font(get_font(path).family_name, str(path.resolve()), str(path.resolve()))
        except (OSError, RuntimeError) as error:
            raise OddsmithError(f"The font file {name} is missing, or is not a font.") from error
    installed = fontManager.ttflist
    if not any(entry.name.casefold() == name.strip().casefold() for entry in installed):
        # matplotlib remembers the fonts of its first run, and a book's font is often installed later.
        installed = installed + _installed_since()
    faces = [entry for entry in installed if entry.name.casefold() == name.strip().casefold()]
    if not faces:
        hint = did_you_mean(name, sorted({entry.name for entry in installed}))
        hint = f" {hint}" if hint else ""
        raise OddsmithError(f"No font called {name!r} is installed.{hint} The path of a .ttf or .otf file works too.")

    def nearest(weight: int) -> str:
        def distance(face: "matplotlib.font_manager.FontEntry") -> tuple[bool, bool, float, str]:
            off = fontManager.score_weight(face.weight, weight)
            return face.style != "normal", face.stretch != "normal", off, face.fname

        return min(faces, key=distance).fname

    return Font(faces[0].name, nearest(400), nearest(700))


def unprintable(text: str, font: Font) -> str:
    """The letters of this text that no installed font has."""
    lacking = frozenset(text) - _letters(font.regular)
    for family in _stand_ins(font.family, lacking) if lacking else ():
        lacking -= _letters(_plain_faces()[family])
    return "".join(sorted(lacking))


def _installed_since() -> list["matplotlib.font_manager.FontEntry"]:
    found = []
    for path in sorted(set(findSystemFonts()) - {entry.fname for entry in fontManager.ttflist}):
        try:
            found.append(ttfFontProperty(get_font(path)))
        except (OSError, RuntimeError, NotImplementedError):  # a bitmap or broken font is of no use here
            continue
    return found


def _plain_faces() -> dict[str, str]:
    """The file of each installed family that has an upright face of ordinary weight."""
    faces = [face for face in fontManager.ttflist if (face.weight, face.style) == (400, "normal")]
    return dict(sorted((face.name, face.fname) for face in faces if "Last Resort" not in face.name))


@lru_cache(maxsize=32)
def _letters(path: str) -> frozenset[str]:
    return frozenset(map(chr, get_font(path).get_charmap()))


@lru_cache(maxsize=256)
def _stand_ins(family: str, lacking: frozenset[str]) -> tuple[str, ...]:
    installed = _plain_faces()
    families = [name for name in dict.fromkeys((family, DEFAULT)) if name in installed]
    lacking -= _letters(installed[DEFAULT])
    for name in installed:
        if lacking and (has := lacking & _letters(installed[name])):
            families.append(name)
            lacking -= has
    return tuple(families)


@lru_cache(maxsize=256)
def _properties(families: tuple[str, ...], path: str | None, size: float, bold: bool) -> FontProperties:
    # With a path the families are only written into an SVG, for a reader who lacks the font.
    named = [*families, "Verdana", "Arial"] if path else list(families)
    weight = "bold" if bold else "normal"
    return FontProperties(family=named, style="normal", weight=weight, stretch="normal", size=size, fname=path)


@lru_cache(maxsize=4096)
def _ems(path: str, text: str) -> float:
    return sum(_advance(path, letter) for letter in text)


@cache
def _advance(path: str, letter: str) -> float:
    """A letter's width in ems. One from another font is taken to be square."""
    if letter not in _letters(path):
        return 1.0
    face = get_font(path)
    face.set_size(_MEASURED_AT, 72)
    return float(face.load_char(ord(letter)).linearHoriAdvance / 2**16 / _MEASURED_AT)
