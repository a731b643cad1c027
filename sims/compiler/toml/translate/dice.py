"""The notation of a TOML roll, taken apart so that a rule file can write its names in an f-string."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from sims.compiler.toml.translate.trees import quoted
from sims.dice.modifiers import Modifier, Source
from sims.dice.parser import Parser, Part
from sims.dice.syntax import Node, Number, Operation, Pool, Variable, parts_of
from sims.dice.text import normalised, out_of_chat
from sims.errors import OddsmithError

_STAND_IN = "(70{:03}07d2)"  # for a parameter that holds dice
_COUNTING = ("", "cs", "cf", "f", "df", "sf")


class _Noting(Parser):
    """Notes where each variable and each modifier is written."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.variables: list[Part] = []
        self.modifiers: list[Modifier] = []
        self.root = self.parse()

    def _noted(self, part: Part) -> Part:
        if isinstance(part.node, Variable) and not (self.variables and self.variables[-1].start >= part.start):
            self.variables.append(part)
        return part

    def named(self, start: int) -> Part:
        return self._noted(super().named(start))

    def target(self) -> Part:
        return self._noted(super().target())

    def formula(self, opened: int) -> str:
        if inside := super().formula(opened):
            self.variables.append(Part(Variable(inside), opened, self.place))
        return inside

    def modifier(self) -> Modifier | None:
        if found := super().modifier():
            self.modifiers.append(found)
        return found


@dataclass
class Template:
    """`dice` gives the rule file's name for each parameter that holds dice, by how it is written."""

    text: str
    dice: Mapping[str, str]

    def __post_init__(self) -> None:
        self.alone = self.dice.get(self.text.strip("() "))
        self._stand_ins = {word: _STAND_IN.format(place) for place, word in enumerate(self.dice)}

    @cached_property
    def _source(self) -> Source:
        filled = re.sub(r"\w+", lambda word: self._stand_ins.get(word[0], word[0]), self.text)
        return Source(*out_of_chat(normalised(filled)))

    @cached_property
    def _parser(self) -> _Noting:
        return _Noting(self._source)

    def written(self, values: Mapping[str, str], counting: bool = True) -> str:
        """As a string of a rule file, given the text of each variable. Unless `counting`, without a final count."""
        if self.alone:
            return self.alone
        if counting and not values and not self.dice:
            return quoted(self._source.text)
        text, left_out = self._parser.text, [] if counting else self.counts()
        edits = [(one.start, one.end, "") for one in left_out]
        for node, start, end, *_ in self._parser.variables:
            assert isinstance(node, Variable)
            if not any(one.start <= start < one.end for one in left_out):
                # In brackets, a value below 0 stays in one piece.
                bracketed = text[start] == "(" or text[end:].lstrip()[:2] == "**"
                field = f"{{{values[node.text]}}}"
                edits.append((start, end, f"({field})" if bracketed else field))
        pieces, place = [], 0
        for start, end, new in [*sorted(edits), (len(text), len(text), "")]:
            pieces += [text[place:start], new]
            place = end
        if not any(pieces[1::2]) and not self.dice:
            return quoted("".join(pieces).strip())
        pieces[::2] = [piece.replace("{", "{{").replace("}", "}}").replace('"', "'") for piece in pieces[::2]]
        whole = "".join(pieces).strip()
        for word, stand_in in self._stand_ins.items():
            whole = whole.replace(stand_in, f"({{{self.dice[word]}}})")
        return f'f"""{whole} """' if '"' in whole else f'f"{whole}"'

    def counts(self) -> list[Modifier]:
        """The modifiers that make the whole roll a count of its dice."""
        if not isinstance(self._parser.root, Pool) or not self._parser.root.counts:
            return []
        return [one for one in self._parser.modifiers if one.name in _COUNTING][-len(self._parser.root.counts) :]

    def worth(self, die: str, values: Mapping[str, str]) -> str | None:
        """What one die adds to the total, if that is not simply its face."""
        if not isinstance(self._parser.root, Pool) or not self._parser.root.counts:
            return None
        tests: dict[str, list[str]] = {}
        for rule, (sign, target) in self._parser.root.counts:
            if target is None:
                test = f"{die} % 2 == {int(sign == 'odd')}"
            else:
                test = f"{die} {'==' if sign == '=' else sign} {_target(target, values)}"
            tests.setdefault(rule, []).append(test)
        if list(map(len, tests.values())) == [1] and "cs" in tests:
            return tests["cs"][0]
        if tests.keys() == {"cs", "f"} and all(len(ones) == 1 for ones in tests.values()):
            return f"({tests['cs'][0]}) - ({tests['f'][0]})"
        raise OddsmithError("With this kind of count, a roll cannot also be read die by die. Use count(pool, face).")


def _target(node: Node, values: Mapping[str, str]) -> str:
    if isinstance(node, Variable):
        return values[node.text] if values[node.text].isidentifier() else f"({values[node.text]})"
    if isinstance(node, Number):
        return str(node.value)
    assert isinstance(node, Operation)
    return f"{'-' if node.operator == 'negate' else ''}{_target(node.operands[0], values)}"


def may_be_fraction(root: Node) -> bool:
    if isinstance(root, Operation) and root.operator in ("floor", "ceil", "round", "//"):
        return False
    return any(
        (isinstance(part, Operation) and part.operator in ("/", "**"))
        or (isinstance(part, Number) and part.value.denominator != 1)
        for part in parts_of(root)
    )
