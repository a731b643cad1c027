"""A sheet as an SVG file. It has only paths and lines of text, so it needs no figure of matplotlib's."""

from functools import cache, lru_cache
from html import escape

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path

from analysis.charts.sheet import HATCH_WEIGHT, INK, PAPER, Shape, Sheet, Words

_HEAD = """<?xml version="1.0" encoding="utf-8"?>
<svg xmlns="http://www.w3.org/2000/svg" version="1.1" width="{width}pt" height="{height}pt" \
viewBox="0 0 {width} {height}">
<metadata>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:cc="http://creativecommons.org/ns#" \
xmlns:dc="http://purl.org/dc/elements/1.1/"><cc:Work>
<dc:description>{description}</dc:description>
<dc:creator><cc:Agent><dc:title>{creator}</dc:title></cc:Agent></dc:creator>
</cc:Work></rdf:RDF>
</metadata>
<rect width="{width}" height="{height}" fill="{paper}"/>"""
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
# For each kind of segment, its command and the points that it takes.
_COMMANDS = {1: ("M", 1), 2: ("L", 1), 3: ("Q", 2), 4: ("C", 3), int(Path.CLOSEPOLY): ("Z", 1)}
_NUDGE = 1e-8  # so that a number that is halfway between two is not rounded by the noise in its last digit
_HATCH_SIZE = 72  # points, as in matplotlib's own files
_LONG, _UNSEEN = 128, 1 / 9  # a line of so many points loses those that are within this of where it would go anyway


def svg(sheet: Sheet, width: float, top: float, description: str, creator: str) -> str:
    """What is on the sheet from the height `top` down."""
    shapes, size = [*sheet.shapes, *sheet.backings], {"width": _number(width, 6), "height": _number(sheet.y - top, 6)}
    lines = [_HEAD.format(**size, description=escape(description, quote=False), creator=creator, paper=PAPER)]
    lines += map(_pattern, dict.fromkeys(shape.hatch for shape in shapes if shape.hatch))
    lines.append(f'<g stroke-linejoin="round" transform="translate(0 {_number(-top)})">')
    lines += map(_shape, shapes)
    lines += (_outlined(sheet, words) if sheet.outlines else _text(sheet, words) for words in sheet.words)
    return "\n".join([*lines, "</g>", "</svg>", ""])


def _number(value: float, digits: int = 3) -> str:
    return f"{value + _NUDGE:z.{digits}f}".rstrip("0").rstrip(".")


def _data(path: Path) -> str:
    if path.codes is None and len(path) >= _LONG:
        path.simplify_threshold = _UNSEEN
        path = path.cleaned(simplify=True)
    points = [f"{x:zg} {y:zg}" for x, y in (np.asarray(path.vertices) + _NUDGE).round(3).tolist()]
    if path.codes is None:
        return "M" + "L".join(points)
    codes, parts, at = np.asarray(path.codes).tolist(), [], 0
    while at < len(codes) and codes[at] in _COMMANDS:
        command, taken = _COMMANDS[codes[at]]
        parts.append(command if command == "Z" else command + " ".join(points[at : at + taken]))
        at += taken
    return "".join(parts)


def _shape(shape: Shape) -> str:
    data, stroke = _data(shape.path), ""
    if shape.ink:
        stroke = f"; stroke: {shape.ink}; stroke-width: {shape.weight:g}"
        stroke += f"; stroke-dasharray: {','.join(map(_number, shape.dashes))}" if shape.dashes else ""
    fills = [shape.fill or "none", *([f"url(#{_name(shape.hatch)})"] if shape.hatch else [])]
    return "\n".join(f'<path style="fill: {fill}{stroke * (fill is fills[-1])}" d="{data}"/>' for fill in fills)


def _name(hatch: str) -> str:
    return f"hatch-{hatch.encode().hex()}"


@cache
def _pattern(hatch: str) -> str:
    unit = Path.hatch(hatch)
    lines = Path(np.asarray(unit.vertices) * (_HATCH_SIZE, -_HATCH_SIZE) + (0, _HATCH_SIZE), unit.codes)
    place = f'patternUnits="userSpaceOnUse" width="{_HATCH_SIZE}" height="{_HATCH_SIZE}"'
    return f'<defs><pattern id="{_name(hatch)}" {place}>{_shape(Shape(lines, INK, INK, HATCH_WEIGHT))}</pattern></defs>'


def _text(sheet: Sheet, words: Words) -> str:
    """It is placed by its anchor, and so stays aligned in a stand-in font."""
    font = _font(sheet.font.properties(words.text, words.size, words.bold))
    style = f"{font}; text-anchor: {_ANCHORS[words.align]}; fill: {words.colour}"
    place = f'x="{_number(words.x)}" y="{_number(words.baseline)}"'
    return f'<text style="{style}" {place}>{escape(words.text, quote=False)}</text>'


@lru_cache(256)
def _font(font: FontProperties) -> str:
    families = escape(", ".join(map(repr, dict.fromkeys(font.get_family()))), quote=False).replace('"', "&quot;")
    weight = "font-weight: 700; " if font.get_weight() == "bold" else ""
    return f"{weight}font-size: {font.get_size():g}px; font-family: {families}"


def _outlined(sheet: Sheet, words: Words) -> str:
    from matplotlib.textpath import text_to_path

    font = sheet.font.properties(words.text, words.size, words.bold)
    points, codes = text_to_path.get_text_path(font, words.text, ismath=False)
    scale = words.size / text_to_path.FONT_SCALE
    placed = np.reshape(points, (-1, 2)) * (scale, -scale) + (words.left, words.baseline)
    return _shape(Shape(Path(placed, codes), None, words.colour)) if len(placed) else ""
