"""Reads `table(...)`: rows of named cells, each of which is a constant of the game."""

import ast
import keyword
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from math import inf
from typing import Any, TypeAlias
from unicodedata import normalize

from sims.compiler.bindings import Formula, Module, Row, Table
from sims.compiler.declarations import Declarations, arguments
from sims.compiler.files import Contents, RuleFile
from sims.compiler.parameters import is_data, is_dice
from sims.compiler.source import MAX_CELLS
from sims.compiler.values import Evaluator, NotPlain
from sims.engine.model.arithmetic.nodes import MAX_NUMBER
from sims.engine.model.expressions.syntax import nodes_in
from sims.errors import OddsmithError, TooLarge, did_you_mean, plain

Rows: TypeAlias = list[tuple[Any, dict[Any, Any]]]  # each row's name and its cells by heading, as they were written

_EXAMPLE = 'table({"Orc": {"hp": 15, "damage": "d12+3"}})'
_NUMBER = r"([-+]?\d{1,15})"
_SPAN = re.compile(rf"{_NUMBER}(?: ?(?:-+|to|\.\.\.?|…) ?{_NUMBER})?")
_UPWARD = re.compile(rf"{_NUMBER} ?(?:\+|(?:or|and) (?:more|higher|above|over|up))|(?:>=|≥) ?{_NUMBER}|> ?{_NUMBER}")
_DOWNWARD = re.compile(
    rf"{_NUMBER} ?(?:-|(?:or|and) (?:less|lower|below|under|fewer))|(?:<=|≤) ?{_NUMBER}|< ?{_NUMBER}"
)
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_PERCENTAGE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)) ?%")


def read(key: str, call: ast.expr, file: RuleFile, module: Module, game: Declarations, contents: Contents) -> Table:
    """The table that this call declares. Its cells join the game's constants, in place of any by the same name."""
    given = arguments("table", call, module)
    source = given["source"]
    sheet = game.value(given["sheet"]) if "sheet" in given else None
    first, from_file = "", False
    if isinstance(source.tree, ast.Dict) or not isinstance(path := _whole(source, key, game), str):
        if sheet is not None:
            raise module.source.error(given["sheet"].tree, "Only a workbook has sheets.")
        rows = _written_out(source, key, game)
    else:
        if not isinstance(sheet, str | None):
            raise module.source.error(given["sheet"].tree, 'Give the name of the sheet, as in sheet="Monsters".')
        with module.source.blame(source.tree):
            (first, *headings), lines = contents.sheet(file.beside(path), sheet)
            _columns(headings)
        rows, from_file = [(name, dict(zip(headings, cells, strict=True))) for name, *cells in lines], True
    with module.source.blame(call):
        table = _made(key, first, rows, module, game)
    if from_file:
        game.sheet_cells += [at for row in table.rows.values() for at in row.cells.values() if isinstance(at, str)]
    return table


def _whole(formula: Formula, key: str, game: Declarations) -> Any:
    if isinstance(formula.tree, ast.Constant):
        return formula.tree.value
    evaluate = Evaluator(game.constants)
    value = evaluate(formula.tree, formula.module)
    if evaluate.varies:
        raise formula.module.source.error(formula.tree, f"Write the table, or the name of its file, out: {_EXAMPLE}.")
    game.copied |= dict.fromkeys(evaluate.formulas, key)
    return value


def _written_out(source: Formula, key: str, game: Declarations) -> Rows:
    module = source.module

    def entries(node: ast.expr) -> Iterable[tuple[Any, Any]]:
        """Those of a dict. A value is still a tree, if the dict is written out here."""
        if isinstance(node, ast.Dict) and all(node.keys):
            return [
                (_whole(Formula(k, module), key, game), v) for k, v in zip(node.keys, node.values, strict=True) if k
            ]
        return items(_whole(Formula(node, module), key, game), node)

    def items(value: Any, node: ast.expr) -> Iterable[tuple[Any, Any]]:
        if not isinstance(value, dict):
            raise module.source.error(node, f"Give each row a name, and each of its cells a heading: {_EXAMPLE}.")
        return value.items()

    def cell(node: Any) -> Any:
        if not isinstance(node, ast.expr):
            return node
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return float(f"{found[1]}e-2") if (found := _PERCENTAGE.fullmatch(node.value.strip())) else node.value
        if isinstance(node, ast.Constant):
            return node.value
        if not any(isinstance(part, ast.Name) for part in nodes_in(node)):
            try:
                return Evaluator(game.constants)(node, module)
            except NotPlain:
                pass
        return Formula(node, module, f"a cell of {key}")

    rows: Rows = []
    for name, row in entries(source.tree):
        cells = list(entries(row) if isinstance(row, ast.expr) else items(row, source.tree))
        with module.source.blame(row if isinstance(row, ast.expr) else source.tree):
            _columns(heading for heading, _ in cells)
        rows.append((name, {heading: cell(value) for heading, value in cells}))
    return rows


@lru_cache(1024)
def column_name(heading: Any) -> str:
    """`Hit Points` is hit_points. What could not follow a dot is changed so that it can: class_, n2nd_attack."""
    name = "_".join(re.findall(r"[^\W_]+", normalize("NFKC", str(heading)).lower()))
    name = f"n{name}" if name[:1].isdigit() else name
    return f"{name}_" if keyword.iskeyword(name) else name


def _columns(headings: Iterable[Any]) -> dict[Any, str]:
    columns: dict[str, Any] = {}
    for heading in headings:
        if not isinstance(heading, str | int | float) or not (name := column_name(heading)):
            raise OddsmithError(f"The heading {heading!r} needs a letter or a digit, to name its column by.")
        if name in columns:
            raise OddsmithError(f"The headings {columns[name]!r} and {heading!r} would both be .{name}. Change one.")
        columns[name] = heading
    return {heading: name for name, heading in columns.items()}


def _made(key: str, first: str, written: Rows, module: Module, game: Declarations) -> Table:
    if not written:
        raise OddsmithError("The table has no rows.")
    named = {heading: column_name(heading) for _, cells in written for heading in cells}
    headings = {column: heading for heading, column in reversed(named.items())}
    columns = tuple(dict.fromkeys(named.values()))
    if len(written) * len(columns) > MAX_CELLS:
        raise TooLarge(f"A table has at most {MAX_CELLS:,} cells.")
    rows = dict(zip(_row_names(written), ({named[h]: v for h, v in c.items()} for _, c in written), strict=True))
    _check_spelling(rows, columns)
    table = Table(
        key, columns, {name: Row(key, name, {}, place) for place, name in enumerate(rows)}, _ranges(list(rows))
    )
    drop(key, game)
    values = {column: [cells.get(column) for cells in rows.values()] for column in columns}
    kinds = {column: {"dice" if is_dice(one) else type(one) for one in values[column]} for column in columns}
    for name, cells in rows.items():
        for column in columns:
            value, at = cells.get(column), f"{key}.{name}.{column}"
            table.rows[name].cells[column] = value if isinstance(value, Formula) else at
            if isinstance(value, Formula):
                table.formulas.append(value)
                continue
            if not is_data(value):
                raise OddsmithError(f"{at} must be a word, dice, or a number no larger than {MAX_NUMBER:,}.")
            made = game.constants[at] = game.parameter("constant", at, value, f"{headings[column]}, for {name}.")
            made.label = f"{name}: {headings[column]}"
            # A cell can be set to whatever its column holds.
            if made.type is int and float in kinds[column]:
                made.type = float
            made.dice |= "dice" in kinds[column] and made.type in (int, float) and value is not None
    if (column := column_name(first)) and column not in (*columns, "name"):
        table.columns = (*columns, column)
        single = {name: int(low) for low, high, name in table.ranges or () if low == high}
        for name, row in table.rows.items():
            row.cells[column] = Formula(ast.Constant(single[name] if len(single) == len(rows) else name), module)
    game.tables[key] = table
    return table


def drop(key: str, game: Declarations) -> None:
    """Takes a table's cells out of the game's constants."""
    for row in game.tables.pop(key).rows.values() if key in game.tables else ():
        for cell in row.cells.values():
            if isinstance(cell, str):
                del game.constants[cell]


def _row_names(written: Rows) -> list[str]:
    names: dict[str, str] = {}
    for name, _ in written:
        if isinstance(name, float) and not name % 1:
            name = int(name)
        if not isinstance(name, str | int | float) or not (text := " ".join(normalize("NFC", str(name)).split())):
            raise OddsmithError('Each row needs a name, a number or a range, such as "Orc", 4 or "1-3".')
        same = text if _span(text) else plain(text)
        if same in names:
            raise OddsmithError(f"Two rows are called {text}. Give each its own name.")
        names[same] = text
    return list(names.values())


def _check_spelling(rows: dict[str, dict[str, Any]], columns: tuple[str, ...]) -> None:
    """A heading that only one row has, in place of a like one that all the others have, is a slip."""
    counts = {column: sum(column in cells for cells in rows.values()) for column in columns}
    for name, cells in rows.items() if len(rows) > 2 else ():
        lacking = [column for column in columns if column not in cells and counts[column] == len(rows) - 1]
        for column in cells if lacking else ():
            if counts[column] == 1 and (hint := did_you_mean(column, lacking)):
                raise OddsmithError(f"Only {name} has a {column}. {hint}")


def _span(name: str) -> tuple[float, float] | None:
    """The least and greatest number of 4, 1-3, 96-00, 20+ or 2 or less."""
    text = name.translate(_DASHES).lower()

    def number(digits: str) -> int:
        return 10 ** len(digits) if digits in ("00", "000") else int(digits)

    if found := _SPAN.fullmatch(text):
        low, high = number(found[1]), number(found[2] or found[1])
        # On percentile dice that are read from 00 to 99, 00 is nothing.
        return (0 if found[1] == "00" and found[2] else low), high
    if found := _UPWARD.fullmatch(text):
        return int(found[3]) + 1 if found[3] else number(found[1] or found[2]), inf
    if found := _DOWNWARD.fullmatch(text):
        return -inf, int(found[3]) - 1 if found[3] else number(found[1] or found[2])
    return None


def _ranges(names: list[str]) -> list[tuple[float, float, str]] | None:
    """None if the rows have names rather than numbers."""
    spans = {name: _span(name) for name in names}
    odd = [name for name, span in spans.items() if not span]
    if odd and any(span and span[0] != span[1] for span in spans.values()) and 2 * len(odd) < len(names):
        raise OddsmithError(f"The row {odd[0]!r} is not a number or a range such as 1-3 or 20+, as the others are.")
    if odd:
        return None
    ranges = sorted((*span, name) for name, span in spans.items() if span)
    for low, high, name in ranges:
        if low > high:
            raise OddsmithError(f"The range {name} must go from low to high.")
    for (_, high, name), (low, _, following) in pairwise(ranges):
        if low <= high:
            raise OddsmithError(f"The rows {name} and {following} overlap. Each number must have just one row.")
        if low > high + 1:
            missing = f"{high + 1}" if low == high + 2 else f"{high + 1} to {low - 1}"
            raise OddsmithError(f"There is a gap between the rows {name} and {following}: no row has {missing}.")
    return ranges
