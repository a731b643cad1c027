"""The whole text of the rule file, and where each of its lines came from."""

import ast
import keyword
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from unicodedata import normalize

from sims.compiler.language import DECLARATIONS, WORDS
from sims.compiler.source import read_text
from sims.compiler.toml.design import Design
from sims.compiler.toml.reading import read_toml
from sims.compiler.toml.rolls import Roll
from sims.compiler.toml.translate.comments import Comments, comments_in, name_of
from sims.compiler.toml.translate.play import Line, Play, result
from sims.compiler.toml.translate.terms import Terms
from sims.compiler.toml.translate.trees import quoted, rebuilt, written
from sims.engine.model.arithmetic.nodes import MAX_NUMBER
from sims.engine.model.expressions.expression import Expression
from sims.engine.model.parameters import Parameter
from sims.engine.model.procedure import STEPS

WIDTH = 110
_GAP = [Line(0, ""), Line(0, "")]


class Translation:
    """`text` is the rule file, and `places` says what each line is in the TOML file: "duel.toml, [step] foe".

    A pool that a `policy` reads die by die is thrown as one. With `comments`, the text is for a person to keep.
    """

    def __init__(
        self, design: Design, policy: Mapping[str, Expression] | None = None, comments: Comments | None = None
    ) -> None:
        self.design, self._comments = design, comments
        rolls = design.rolls_for(policy or {})
        self._write(rolls, policy or {}, ())
        # A name such as `pool` may hide a word that the body needs. Which it needs is known only now.
        body = "\n".join([*(line.text for line in self._play.lines), *self.policies.values(), "metric("])
        hidden = {*re.findall(r"(?<![\w.])(\w+)\(", body)} & WORDS.keys()
        if hidden & {*self.terms.types, *self.terms.metrics.values()}:
            self._write(rolls, policy or {}, hidden)
        self.name = _function_name(design.file)
        if self.name in self.terms.helpers or self.name == "play":
            self.name = self.terms.fresh(f"my_{self.name}")
        lines = self._with_comments(self._lines()) if comments else self._lines()
        self.text = "".join(f"{'    ' * line.depth}{line.text}\n" for line in lines)
        self.places = {number: line.place for number, line in enumerate(lines, 1) if line.place}

    def _write(self, rolls: Mapping[str, Roll], policy: Mapping[str, Expression], hidden: Collection[str]) -> None:
        self.terms = terms = Terms(self.design, rolls, hidden, self._comments is not None)
        self._play = Play(terms)
        # By the name of each choice in the rule file.
        self.policies = {terms.own(choice): written(terms.rule(choice, rule)) for choice, rule in policy.items()}

    def _lines(self) -> list[Line]:
        design, terms = self.design, self.terms
        title = design.title or Path(design.file).stem
        lines = [*_docstring(0, title), Line(0, ""), Line(0, "from sims.rules import *")] if terms.to_keep else []
        for helper in terms.helpers.values():
            lines += [*_GAP, *(Line(0, text, helper.place) for text in helper.text.split("\n"))]
        body = [*self._play.lines, *self._returned()]
        renamed = [text for text in design.parameters if terms.own(text) != text]
        if renamed:
            # The parameters keep their names for commands, so the play moves to a function that calls them otherwise.
            inner = terms.fresh("play")
            lines += [*_GAP, Line(0, f"def {inner}({', '.join(map(terms.own, design.parameters))}):"), *body]
            body = [Line(1, f"return {inner}({', '.join(design.parameters)})")]
        arguments = [
            Line(1, f"{text}={_default(made, design.limits[text])}", about=[("parameters", text)])
            for text, made in design.parameters.items()
        ]
        lines += [*_GAP, Line(0, f"@procedure{self._aim()}", f"{design.file}, [objective]", [("objective", "")])]
        lines += self._listed(0, f"def {self.name}(", arguments, "):")
        return lines + (_docstring(1, f"{title}\n\n{design.description}".strip()) if terms.to_keep else []) + body

    def _aim(self) -> str:
        if not self.design.objective:
            return ""
        text, maximize = self.design.objective
        names = {name.casefold(): name for name in (*self.design.totals, *self.design.metrics, STEPS)}
        names |= {name.casefold(): name for name in self.design.parameters}
        names |= {"true": "True", "false": "False"}

        def spelt(node: ast.expr) -> ast.expr | None:
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                return ast.Call(ast.Name(node.func.id.lower()), [rebuilt(one, spelt) for one in node.args], [])
            return ast.Name(names[node.id.casefold()]) if isinstance(node, ast.Name) else None

        aim = ast.unparse(rebuilt(Expression(text).tree, spelt))
        return f"({'maximize' if maximize else 'minimize'}={quoted(aim)})"

    def _returned(self) -> list[Line]:
        design, entries = self.design, []
        abouts = {text: name.formula.expression.text for text, name in design.metrics.items() if name.formula}
        abouts |= {text: f"{total.expression.text}, added up over the steps." for text, total in design.totals.items()}
        for text, value in self._play.results.items():
            kind = design.metrics[text].kind if text in design.metrics else None
            about = abouts.get(text, "Steps taken.") if self._comments is None else ""
            words = kind if isinstance(kind, tuple) else ()
            entries.append(Line(2, result(text, value, words, about), about=[("metrics", text)]))
        return self._listed(1, "return {", entries, "}")

    def _listed(self, depth: int, opening: str, items: list[Line], closing: str) -> list[Line]:
        """On one line if they fit, and have no comments of their own."""
        joined = f"{opening}{', '.join(item.text for item in items)}{closing}"
        notes = self._comments
        noted = notes and any((section, name_of(key)) in notes for one in items for section, key in one.about)
        if len(joined) <= WIDTH and not (noted and not depth):
            return [Line(depth, joined, about=[about for item in items for about in item.about])]
        lines = [Line(item.depth, f"{item.text},", item.place, item.about) for item in items]
        return [Line(depth, opening), *lines, Line(depth, closing)]

    def _with_comments(self, lines: list[Line]) -> list[Line]:
        left, noted = dict(self._comments or {}), []
        for line in lines:
            for section, key in line.about:
                keys = [one for one in left if one[0] == section] if section == "objective" else [(section, "")]
                notes = [note for one in (*keys, (section, name_of(key))) for note in left.pop(one, ())]
                noted += [Line(line.depth, f"# {note}") for note in notes]
            noted.append(line)
        if rest := [Line(0, f"# {note}") for notes in left.values() for note in notes]:
            place = next(place for place, line in enumerate(noted) if line.text.startswith("from sims"))
            noted[place:place] = [*rest, Line(0, "")]
        return noted


def converted(path: Path, name: str) -> str:
    """The TOML procedure at `path`, which messages call `name`, as a rule file for a person to keep."""
    return Translation(Design(name, read_toml(path)), comments=comments_in(read_text(path))).text


def _function_name(file: str) -> str:
    name = "_".join(re.findall(r"[^\W_]+", normalize("NFKC", Path(file).stem).lower()))
    usable = name.isidentifier() and not keyword.iskeyword(name) and name not in WORDS and name not in DECLARATIONS
    return name if usable else f"my_{name}" if f"my_{name}".isidentifier() else "play"


def _docstring(depth: int, text: str) -> list[Line]:
    lines = ["".join(letter if letter.isprintable() else " " for letter in line) for line in text.split("\n")]
    lines = [re.sub(r'"(?="|$)', r"\"", line.rstrip().replace("\\", "\\\\")) for line in lines]
    lines = [f'"""{lines[0]}"""'] if len(lines) == 1 else [f'"""{lines[0]}', *lines[1:], '"""']
    return [Line(depth if line else 0, line) for line in lines]


def _default(made: Parameter, limits: Mapping[str, float]) -> str:
    default = written(ast.Constant(made.default))
    more = [quoted(made.about)] if made.about else []
    more += [
        f"{end}={limit if made.type is float else int(limit)}"
        for end, limit in limits.items()
        if abs(limit) <= MAX_NUMBER
    ]
    more += [f"choices=[{', '.join(map(quoted, made.choices))}]"] if made.choices else []
    more += [f"label={quoted(made.label)}"] if made.label else []
    return f"situation({', '.join([default, *more])})" if more else default
