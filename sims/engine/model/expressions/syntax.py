"""Reads an expression as people type it, into a syntax tree."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from keyword import iskeyword
from operator import attrgetter
from typing import Any

from sims.errors import OddsmithError

MAX_LENGTH = 2000

PASTED = str.maketrans(
    {"×": "*", "÷": "/", "−": "-", "–": "-", "≤": "<=", "≥": ">=", "≠": "!=", "‘": "'", "’": "'", "“": '"', "”": '"'}
    | dict.fromkeys("\n\r\t\xa0", " ")
)
OF_POOL = ("highest", "lowest", "count")
WORDS = ("and", "or", "not", "if", "else", "in")

PLAIN = re.compile(r"[a-z][a-z0-9_]*|0|[1-9][0-9]{0,8}")
QUOTED = r"""('[^']*'|"[^"]*")"""
# Python would read "50% + 1" as a remainder.
PERCENTAGE = re.compile(r"(?<![\w.])[\d.]+(?:%(?=\s*[-+])|\s*%(?=\s*(?:$|[*/<>=!,)\]]|(?:and|or|if|else)\b)))")
# Likely causes of text that Python cannot read.
HINTS = [
    (r"=[<>]", "write >= or <="),
    (r"<>", "write != for is not"),
    (r"(?<![<>=!])=(?!=)", "write == to compare"),
    (r"&&|\|\||!(?!=)", "write and, or and not as words"),
    (r"(?i)^if\b|\bthen\b|\bif ?\(.*,|\?", "write a condition as: this if test else that"),
    (r"(?i)\b\d+d[\d%f(]", "dice cannot be rolled here; in a procedure file they go in [rolls]"),
    (
        r"(?<![\w.])\d[\d.]* ?(?!(?:and|or|not|if|else|in|e\d+)\b)[^\W\d]",
        "write a number without its unit, as 24 for 24h, and multiply with *",
    ),
    (r"^\s*$", "it is empty"),
]


def syntax_tree(text: str, longest: int = MAX_LENGTH) -> ast.expr:
    if len(text) > longest:
        raise OddsmithError(f"An expression has at most {longest:,} characters; this one has {len(text):,}.")
    if PLAIN.fullmatch(text) and not iskeyword(text):
        # Half of all expressions, which the parser takes ten times as long over.
        place: dict[str, Any] = {"lineno": 1, "col_offset": 0, "end_lineno": 1, "end_col_offset": len(text)}
        return ast.Constant(int(text), **place) if text.isdigit() else ast.Name(text, ast.Load(), **place)
    pieces = re.split(QUOTED, text.translate(PASTED).strip())
    if not text.islower():
        pieces[::2] = [re.sub(r"\w+", _small_word, piece) for piece in pieces[::2]]
    unquoted = "''".join(pieces[::2])
    if "%" in unquoted and (found := PERCENTAGE.search(unquoted)):
        raise OddsmithError(f"In {text!r}, write {found[0]} as a plain number: 60% is 0.6, or 60 on a d100.")
    try:
        if "#" in unquoted or "\\" in text:
            raise SyntaxError("# and \\ have no meaning in an expression")
        with warnings.catch_warnings(action="ignore"):
            return ast.parse("".join(pieces), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hints = (hint for pattern, hint in HINTS if re.search(pattern, unquoted))
        cause = next(hints, getattr(error, "msg", "it is too deeply nested"))
        raise OddsmithError(f"Cannot read {text!r}: {cause.rstrip('.?')}.") from None


def _small_word(word: re.Match[str]) -> str:
    return word[0].lower() if word[0].lower() in WORDS else word[0]


_NOT_PARTS = "ctx op ops id attr arg name names kind type_comment conversion is_async simple level module asname rest"
# For each kind of node, the fields that hold other nodes.
PARTS: dict[type, tuple[str, ...]] = {
    kind: tuple(name for name in kind._fields if name not in _NOT_PARTS.split())
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and not issubclass(kind, ast.Constant | ast.pattern)
}


# The commonest kinds, for speed.
_CHILDREN: dict[type, Callable[[Any], Sequence[Any]]] = {
    ast.BinOp: attrgetter("left", "right"),
    ast.AugAssign: attrgetter("target", "value"),
    ast.Assign: lambda node: (*node.targets, node.value),
    ast.Compare: lambda node: (node.left, *node.comparators),
    ast.Call: lambda node: (node.func, *node.args, *node.keywords),
}


def children(node: ast.AST) -> Sequence[Any]:
    """The nodes just inside this one, apart from its operators."""
    if common := _CHILDREN.get(type(node)):
        return common(node)
    found: list[Any] = []
    for name in PARTS.get(type(node), ()):
        if type(part := getattr(node, name, None)) is list:
            found += filter(None, part)
        elif part is not None:
            found.append(part)
    return found


def nodes_in(tree: ast.AST) -> list[Any]:
    """It and all that is inside it, the outermost first. This is `ast.walk` without operators, and far quicker."""
    found = [tree]
    for node in found:
        if type(node) is not ast.Name and type(node) is not ast.Constant:
            found += children(node)
    return found


def pool_reading(node: ast.expr) -> str | None:
    """The name that a call such as highest(pool, 2) is looked up by. It has no dot, which would part a roll's field."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id.lower() in OF_POOL):
        return None
    return _unparsed(node).replace(".", "·")


_unparsed = lru_cache(256)(ast.unparse)


def assignments(text: str) -> list[tuple[str, str]]:
    """The choices and rules of a policy, such as "stop = hold >= 20; opponent.bet = 1"."""
    parts = [part.partition("=") for part in text.split(";") if part.strip()]
    if not parts or not all(
        re.fullmatch(r"(?i)(opponent\.)?\w+", name.strip()) and rule[:1] not in ("", "=") for name, _, rule in parts
    ):
        raise OddsmithError(f'A policy is written as a choice and its rule, such as "stop = hold >= 20", not {text!r}.')
    return [(name.strip(), rule.strip()) for name, _, rule in parts]
