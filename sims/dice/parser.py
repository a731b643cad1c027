"""From text to the parts of a notation, by recursive descent.

    expression  sum, or sum COMPARISON sum
    sum         signed terms, joined by + and -, and more tightly by * / // and %
    signed      any signs, then atom, or atom ** signed
    atom        amount | name | function(expression, ...) | dice modifier... | {expression, ...} modifier...
    dice        amount, if any, then d, then amount | % | F | c | [face, ...]
    amount      number | (formula of names) | (expression) | [[expression]]

A comparison straight after dice is one of their modifiers. What the modifiers mean is settled in modifiers.py.
"""

import ast
import re
from fractions import Fraction
from keyword import iskeyword
from typing import NamedTuple

from sims.dice.limits import check_nesting, check_size
from sims.dice.modifiers import Modifier, Modifiers, Source
from sims.dice.rolls import blame
from sims.dice.syntax import ONE, Dice, Node, Number, Operation, Pool, Variable, is_rolled, parts_of
from sims.dice.tables import COMPARISONS, calculate
from sims.dice.text import DIE, FUNCTION, HAS_DICE, LABEL, mistake, unreadable

PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "//": 2, "%": 2}
COMPARISON = ("<=", ">=", "==", "!=", "<", ">", "=")
# Each comes before any other that it starts with.
MODIFIERS = (
    *("rr", "ro", "r", "!!", "!p", "!", "xo", "x", "kh", "kl", "k", "dh", "dl", "df", "d"),
    *("min", "max", "ms", "cs", "cf", "sf", "sa", "sd", "s", "f", "even", "odd"),
)
FORMAT_1_MODIFIERS = ("ro", "r", "!!", "!", "kh", "kl", "k", "dh", "dl", "d")
TAKE_NOTHING = ("s", "sa", "sd", "even", "odd")
TAKE_A_NUMBER = ("kh", "kl", "k", "dh", "dl", "d", "min", "max")
NUMBER = re.compile(r"[0-9]*\.?[0-9]+")
# Most dice: few enough and small enough to be within every limit, and with no modifier.
PLAIN_DICE = re.compile(r"([1-9][0-9]?)?d([1-9][0-9]{0,2})(?=$| ?[-+*)])")
NAME_IN_BRACKETS = re.compile(rf"\((?!{DIE})([a-z]\w*)\)", re.IGNORECASE | re.ASCII)
LOWER_CASE = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


class Part(NamedTuple):
    """A node, and where it was written. `counts` says whether it is nothing but counts such as 5d10>=8."""

    node: Node
    start: int
    end: int
    height: int = 0
    counts: bool = False


class Parser:
    def __init__(self, source: Source) -> None:
        self.source, self.text = source, source.text
        self.lower = self.text.translate(LOWER_CASE)
        self.place = 0  # just after the last thing read
        self.depth = 0

    def parse(self) -> Node:
        node = self.expression().node
        if (place := self.next) == len(self.text):
            return node
        if self.text[place] in ")]}":
            raise mistake(self.text, place, f"This {self.text[place]} has no opening bracket to match it.")
        raise unreadable(self.text, place)

    # Reading characters.

    @property
    def next(self) -> int:
        return self.place + self.text.startswith(" ", self.place)

    def take(self, *words: str) -> str:
        """The first of these that comes next; empty if none does."""
        lower, start = self.lower, self.place
        start += lower.startswith(" ", start)
        for word in words if lower.startswith(words, start) else ():
            if lower.startswith(word, start):
                self.place = start + len(word)
                return word
        return ""

    def match(self, pattern: str) -> str:
        if found := re.compile(pattern, re.IGNORECASE).match(self.text, self.next):
            self.place = found.end()
        return found[0] if found else ""

    def pass_labels(self) -> None:
        while self.text.startswith("[", self.next) and not self.source.format_1 and self.match(LABEL):
            pass

    def enclosed(self, opened: int, closer: str, commas: bool = True) -> list[Part]:
        self.depth += 1
        check_nesting(self.depth)
        parts = [self.expression()]
        while commas and self.take(","):
            parts.append(self.expression())
        self.depth -= 1
        if self.take(closer):
            return parts
        if self.next == len(self.text):
            raise mistake(self.text, opened, f"This {self.text[opened]} is never closed.")
        raise unreadable(self.text, self.next)

    # Arithmetic.

    def expression(self) -> Part:
        left = self.sum(1)
        place = self.next
        if not (sign := self.take(*COMPARISON)):
            return left
        if sign in ("<", ">") and self.source.from_chat:
            raise mistake(self.text, place, f"Roll20 reads {sign} as {sign}=. Write {sign}=, or leave out the /roll.")
        return self.operation("=" if sign == "==" else sign, [left, self.sum(1)], left.start)

    def sum(self, least: int) -> Part:
        """Terms joined by operators of at least this precedence."""
        left = self.signed()
        while True:
            before, place = self.place, self.next
            if PRECEDENCE.get(operator := self.take("+", "-", "*", "//", "/", "%"), 0) < least:
                self.place = before
                return left
            right = self.signed() if PRECEDENCE[operator] == 2 else self.sum(2)
            if operator == "%" and self.source.format_1 and _may_be_negative((left.node, right.node)):
                operator = "mod"
                self.source.edits += [(left.start, 0, "mod("), (place, 1, ","), (right.end, 0, ")")]
            left = self.operation(operator, [left, right], left.start)

    def signed(self) -> Part:
        start = self.next
        if sign := self.take("+", "-"):
            operator, parts = "negate" if sign == "-" else "plus", []
        else:
            operator, parts = "**", [self.atom()]
            if not self.take("**"):
                return parts[0]
        self.depth += 1
        check_nesting(self.depth)
        parts.append(self.signed())
        self.depth -= 1
        return self.operation(operator, parts, start)

    def operation(self, operator: str, parts: list[Part], start: int, called: bool = False) -> Part:
        """It ends at the present place. Plain numbers are worked out at once."""
        text, height = self.text[start : self.place], max(part.height for part in parts) + 1
        check_nesting(height)
        counts = not called and operator in ("+", "-") and all(part.counts for part in parts)
        if not (called or counts):
            self.check_counts(operator, parts, start)
        numbers = [part.node.value for part in parts if isinstance(part.node, Number)]
        if len(numbers) < len(parts):
            node = Operation(operator, tuple(part.node for part in parts), text)
            return Part(node, start, self.place, height, counts)
        with blame(text):
            return Part(Number(calculate(operator, numbers)), start, self.place, height)

    def check_counts(self, operator: str, parts: list[Part], start: int) -> None:
        """In 5+d20>=15 or d20>=10+2, the comparison could be of each die or of the whole."""
        text, end = self.text, self.place
        for node, first, last, _, counts in parts:
            if not (counts and isinstance(node, Pool)):
                continue
            test = first + node.bare_test
            each = f"{text[start:first]}({text[first:last]}){text[last:end]}"
            cause = f"This can be read in two ways. To count dice and then do the rest, write {each}."
            if last == end:
                cause += f" To compare the total, write ({text[start:test].strip()}){text[test:end]}."
            elif operator not in COMPARISONS:
                target = len(text) - len(text[test:].lstrip("<>= "))
                cause += f" To work out the target first, write {text[start:target]}({text[target:end]})."
            raise mistake(text, test, cause)

    # Numbers, names and dice.

    def atom(self) -> Part:
        start = self.next
        if plain := PLAIN_DICE.match(self.text, start):
            self.place = plain.end()
            dice = Dice(Number(int(plain[1] or 1)), Number(int(plain[2])), text=plain[0])
            return Part(Pool((dice,), (), (), plain[0]), start, self.place, 2)
        if self.take("{"):
            members = self.enclosed(start, "}")
            return self.pool(tuple(member.node for member in members), start, members)
        amount = self.amount()
        if amount is None and not self.die_is_next():
            return self.named(start)
        if self.take("d"):
            return self.dice(amount, start)
        assert amount
        self.pass_labels()
        return amount._replace(end=self.place)

    def die_is_next(self) -> bool:
        return self.lower.startswith("d", self.next) and bool(HAS_DICE.match(self.text[self.next :]))

    def named(self, start: int) -> Part:
        if not (function := self.match(rf"{FUNCTION}(?= ?\()").lower()):
            if not (name := self.match(rf"(?!{DIE})[^\W\d]\w*")):
                raise unreadable(self.text, start)
            return Part(Variable(name), start, self.place)
        self.take("(")
        parts = self.enclosed(self.place - 1, ")")
        if function in ("min", "max") and len(parts) < 2:
            raise mistake(self.text, start, f"{function}() takes two or more numbers; to keep dice, use kh or kl.")
        if function not in ("min", "max") and len(parts) != (2 if function in ("mod", "rem") else 1):
            wanted = "two numbers" if function in ("mod", "rem") else "one number"
            raise mistake(self.text, start, f"{function}() takes {wanted}.")
        self.pass_labels()
        return self.operation(function, parts, start, called=True)

    def amount(self) -> Part | None:
        start = self.next
        if found := NUMBER.match(self.text, start):
            self.place = found.end()
            return Part(_number(found[0]), start, self.place)
        if not (opener := self.take("(") or (not self.source.format_1 and self.take("[["))):
            return None
        if opener == "(" and (formula := self.formula(start)):
            return Part(Variable(formula), start, self.place)
        (inner,) = self.enclosed(start, ")" if opener == "(" else "]]", commas=False)
        return Part(inner.node, start, self.place, inner.height + 1)

    def formula(self, opened: int) -> str:
        """What is in these brackets, if it has names and no dice. That is not notation: the caller works it out."""
        if (name := NAME_IN_BRACKETS.match(self.text, opened)) and not iskeyword(name[1]):
            self.place = name.end()
            return name[1]
        level = 0
        for bracket in re.compile(r"[()]").finditer(self.text, opened):
            level += 1 if bracket[0] == "(" else -1
            if not level:
                break
        inside = self.text[opened + 1 : bracket.start()]
        if level or HAS_DICE.search(inside):
            return ""
        unlabelled = re.sub(rf"(?<=[\d)]) ?{LABEL}", "", inside) if "[" in inside else inside
        # A name in brackets of its own is an amount, as in ((n)+1)d6, which is how a rule file fills in its numbers.
        unlabelled = re.sub(r"(?<!\w)\(\w+\)", "1", unlabelled)
        if not re.search(rf"(?i)(?<!\w)(?!{FUNCTION} ?\()[^\W\d]", unlabelled):
            return ""
        try:
            ast.parse(inside.strip(), mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise mistake(self.text, opened, "What is in these brackets is neither dice nor a formula.") from None
        self.place = bracket.end()
        return inside.strip()

    def dice(self, amount: Part | None, start: int) -> Part:
        """What follows the d."""
        number, inner, opened = amount.node if amount else ONE, [amount] if amount else [], self.next
        self.depth += 1
        if sides := self.amount():
            dice = Dice(number, sides.node)
            inner.append(sides)
        elif special := self.take("%", "f", "cc0", "cc1", "c"):
            faces = {"%": (), "f": (-1, 0, 1), "cc0": (1, 0)}.get(special, (0, 1))  # a coin is worth 1 if as called
            dice = Dice(number, Number(len(faces) or 100), faces)
        elif self.take("["):
            faces = tuple(map(self.face, self.enclosed(opened, "]")))
            dice = Dice(number, Number(len(faces)), faces)
        else:
            raise unreadable(self.text, opened)
        self.depth -= 1
        return self.pool(dice, start, inner)

    def face(self, part: Part) -> int:
        if not isinstance(part.node, Number) or part.node.value.denominator != 1:
            raise mistake(self.text, part.start, "Custom faces are whole numbers, as in d[0,0,1,2].")
        return int(part.node.value)

    def pool(self, core: Dice | tuple[Node, ...], start: int, inner: list[Part]) -> Part:
        modifiers: list[Modifier] = []
        self.depth += 1
        while modifier := self.modifier():
            modifiers.append(modifier)
            check_nesting(len(modifiers))
        self.depth -= 1
        node = Modifiers(self.source, start, self.place, modifiers).applied_to(core)
        height = max((part.height + 2 for part in inner), default=0)
        check_nesting(height)
        return Part(node, start, self.place, height, isinstance(node, Pool) and node.bare_test > 0)

    def modifier(self) -> Modifier | None:
        if self.place == len(self.text):
            return None
        self.pass_labels()
        before, start = self.place, self.next
        name = self.take(*(FORMAT_1_MODIFIERS if self.source.format_1 else MODIFIERS))
        rest = self.lower[self.place : self.place + 2]
        if (name[-1:] == "!" and rest[:1] == "=") or (name in ("xo", "ro") and rest == "dd"):
            name, self.place = name[:-1], self.place - 1  # the last character starts != or odd
        if name == "d" and rest[:1] in ("%", "["):
            raise mistake(self.text, start, "To add another die, put a + before it.")
        number = self.fixed(self.amount()) if name and name not in TAKE_NOTHING else None
        most, sign_at, sign = None, self.next, ""
        if name not in TAKE_NOTHING + TAKE_A_NUMBER and (not number or name in ("x", "xo")):
            sign = self.take(*COMPARISON)
        if sign:
            most, number = number, self.fixed(self.target())
        elif not name:
            self.place = before
            return None
        written = self.text[number.start : number.end] if number else ""
        return Modifier(name, start, self.place, sign, sign_at, number and number.node, written, most and most.node)

    def target(self) -> Part:
        start = self.next
        sign = self.take("+", "-")
        if amount := self.amount():
            return self.operation("negate" if sign == "-" else "plus", [amount], start) if sign else amount
        if sign or not (name := self.match(rf"(?!{DIE})[^\W\d]\w*")):
            raise unreadable(self.text, self.next)
        return Part(Variable(name), start, self.place)

    def fixed(self, part: Part | None) -> Part | None:
        if part and is_rolled(part.node):
            raise mistake(
                self.text,
                part.start,
                "This must be a number, not a roll. To compare two rolls, put each in brackets: (d20)>=(d12)."
                " For a roll that depends on another, use a rule file.",
            )
        return part


def _number(digits: str) -> Number:
    if len(digits) < 10 and "." not in digits:
        return Number(int(digits))
    whole, point, decimals = digits.partition(".")
    whole, decimals = whole.lstrip("0"), decimals.rstrip("0")
    check_size(10 ** min(len(whole + decimals), 1000) // 10**40)  # int() refuses thousands of digits
    value = Fraction(int(f"0{whole}{decimals}"), 10 ** len(decimals)) if point else int(f"0{whole}")
    check_size(max(value.numerator, value.denominator))
    return Number(value)


def _may_be_negative(nodes: tuple[Node, ...]) -> bool:
    return any(
        isinstance(part, Variable)
        or (isinstance(part, Number) and part.value < 0)
        or (isinstance(part, Operation) and part.operator in ("-", "negate"))
        or (isinstance(part, Dice) and min(part.faces, default=0) < 0)
        for part in parts_of(nodes)
    )
