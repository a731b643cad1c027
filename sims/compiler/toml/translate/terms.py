"""The names and expressions of a TOML procedure, as a rule file says them."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sims.compiler.notation import is_test
from sims.compiler.toml.design import Design
from sims.compiler.toml.entries import at
from sims.compiler.toml.formulas import CHANCE, NUMBER, Formula, Name
from sims.compiler.toml.parameters import is_dice
from sims.compiler.toml.rolls import Roll
from sims.compiler.toml.translate.dice import Template, may_be_fraction
from sims.compiler.toml.translate.trees import BOOL, FLOAT, INT, WORD, Types, called, quoted, rebuilt, types_of
from sims.dice.syntax import Pool
from sims.engine.model.expressions.code import OF_ONE, OF_SEVERAL
from sims.engine.model.expressions.expression import Expression
from sims.engine.model.expressions.syntax import pool_reading
from sims.engine.model.procedure import STEPS
from sims.errors import OddsmithError, find_name

_KTH = """def {0}(dice, number):{2}
    return dice[{1}] if number <= len(dice) else 0"""
_FROM_ONE = """
    if number < 1:
        refuse(f"The {0} die is number 1; there is no number {{number}}.")"""
_WHOLE = """def {0}(number):
    if number != floor(number):
        refuse(f"{1} must be a whole number (round it with floor, ceil or //), but is {{number}}.")
    return floor(number)"""


@dataclass
class Helper:
    """A function that the rule file needs beside its procedure."""

    text: str
    place: str


class Terms:
    """`hidden` are the designer's names that would hide a word of the language; they take a capital letter.

    If `to_keep`, the text is for a person, so it does not guard against dice parameters that give fractions.
    """

    def __init__(self, design: Design, rolls: Mapping[str, Roll], hidden: Collection[str], to_keep: bool) -> None:
        self.design, self.rolls, self.to_keep = design, rolls, to_keep
        self.helpers: dict[str, Helper] = {}
        self.types: dict[str, Types] = {STEPS: INT}
        self._hidden, self._taken = hidden, {STEPS}
        temporaries = [line.text for line in design.lines if line.role == "temporary"]
        in_play = [*design.parameters, *design.starts, *design.plans, *rolls, *design.options, *temporaries]
        self._taken |= {text for text in in_play if text not in hidden}
        self.in_play = {text.casefold(): self.fresh(text) if text in hidden else text for text in in_play}
        self.totals = {text.casefold(): self.fresh(text, "total_") for text in design.totals} | {STEPS: STEPS}
        self.metrics = {text.casefold(): self.fresh(text, "final_") for text in design.metrics}
        for text, made in design.parameters.items():
            self.types[self.own(text)] = {bool: BOOL, int: INT, float: FLOAT, str: WORD}[made.type]
        self.types |= {self.own(text): INT for text in (*design.plans, *design.options)}
        self.types |= {self.own(text): BOOL if text in design.flags else INT for text in design.starts}
        self.types |= dict.fromkeys(self.totals.values(), FLOAT) | {STEPS: INT}
        self.types |= {self.own(text): self.gives(roll) for text, roll in rolls.items()}
        self._templates: dict[int, Template] = {}

    def fresh(self, text: str, prefix: str = "my_") -> str:
        """A name that nothing else has, as near to this one as can be."""
        name = text.capitalize() if text in self._hidden else text
        while name in self._taken:
            name = prefix + name
        self._taken.add(name)
        return name

    def own(self, text: str) -> str:
        """The variable for a parameter, a state, a roll, a choice or a temporary."""
        return self.in_play[text.casefold()]

    def variable(self, name: Name) -> str:
        return {"total": self.totals, "metric": self.metrics}.get(name.role, self.in_play)[name.text.casefold()]

    def tree(self, formula: Formula) -> ast.expr:
        def change(node: ast.expr) -> ast.expr | None:
            if isinstance(node, ast.Name):
                if (name := formula.names.get(node.id)) is None:
                    return ast.Constant(node.id.lower() == "true")
                if name.role == "roll":
                    return self.total(name.text)
                return node if (variable := self.variable(name)) == node.id else ast.Name(variable)
            if reading := pool_reading(node):
                return self._reading(formula.expression.readings[reading][1], reading)
            match node:
                case ast.Call(func=ast.Name(id=word), args=arguments):
                    function = find_name(word, [*OF_ONE, *OF_SEVERAL], "function")
                    return called(function, *(rebuilt(argument, change) for argument in arguments))
                case ast.BoolOp(op=ast.Or(), values=[*first, ast.Compare() as test, ast.Constant() as last]):
                    # A rule file takes `x == 1 or 2` for a slip.
                    last_value = ast.UnaryOp(ast.UAdd(), last) if type(last.value) is not bool else last
                    return ast.BoolOp(ast.Or(), [*(rebuilt(part, change) for part in (*first, test)), last_value])
            return None

        return rebuilt(formula.expression.tree, change)

    def rule(self, choice: str, rule: Expression) -> ast.expr:
        """A stated policy. It sees the parameters and the state, and after the rolls, those and the earlier choices."""
        design = self.design
        roles = dict.fromkeys(design.parameters, "parameter") | dict.fromkeys(design.starts, "state")
        if choice in design.options:
            roles |= dict.fromkeys(design.plans, "choice") | dict.fromkeys(self.rolls, "roll")
        roles = {text: role for text, role in roles.items() if text not in design.passing}
        names = {}
        for word in rule.names:
            how, written, _ = rule.readings.get(word, ("", word, ""))
            text = find_name(written, roles, f"number in sight of the choice {choice}")
            if how and roles[text] != "roll":
                raise OddsmithError(f"The policy for {choice}: {how}() reads the dice of a roll, and {text} is none.")
            words = tuple(design.parameters[text].choices) if roles[text] == "parameter" else ()
            names[word] = Name(text, roles[text], words or NUMBER)
        with at(f"The policy for {choice}"):
            return self.tree(Formula(f"The policy for {choice}", rule, names))

    def typed(self, tree: ast.expr) -> Types:
        return types_of(tree, self.types)

    def whole(self, tree: ast.expr, what: str, place: str, types: Types | None = None) -> ast.expr:
        """As an int, or an error in play."""
        types = types or self.typed(tree)
        if isinstance(tree, ast.Constant) and not tree.value % 1:  # type: ignore[operator]
            return ast.Constant(int(tree.value))  # type: ignore[arg-type]
        if "f" not in types:
            return tree if types == INT else called("int", tree)
        name = "whole" if self.to_keep else f"whole_{len(self.helpers)}"
        what = "This" if self.to_keep else quoted(what)[1:-1].replace("{", "{{").replace("}", "}}")
        return called(
            self._helper(name, _WHOLE.replace("{1}", what.replace("{", "{{").replace("}", "}}")), place), tree
        )

    def count(self, formula: Formula, what: str) -> ast.expr:
        return self.whole(self.tree(formula), what, formula.place)

    def as_kind(self, tree: ast.expr, kind: object) -> ast.expr:
        """A yes or no must be one in Python too, and a number must not."""
        types = self.typed(tree)
        if kind == CHANCE:
            return tree if types == BOOL else called("bool", tree)
        if "b" in types:
            return ast.BinOp(tree, ast.Add(), ast.Constant(0)) if "f" in types else called("int", tree)
        return called("int", tree) if "w" in types and "f" not in types else tree

    def _helper(self, name: str, text: str, place: str) -> str:
        """The name under which this function is written."""
        for known, helper in self.helpers.items():
            if helper.text == text.format(known) and (self.to_keep or helper.place == place):
                return known
        name = self.fresh(name)
        self.helpers[name] = Helper(text.format(name), place)
        return name

    # Dice.

    def template(self, roll: Roll) -> Template:
        if id(roll) not in self._templates:
            dice = {word: self.own(name.text) for word, name in roll.dice.items()}
            self._templates[id(roll)] = Template(roll.text, dice)
        return self._templates[id(roll)]

    def gives(self, roll: Roll) -> Types:
        notation = roll.notation({text: one.default for text, one in self.design.parameters.items() if is_dice(one)})
        if roll.kind == CHANCE:
            return BOOL
        if roll.readings:
            return INT
        if roll.dice and not self.to_keep:
            return BOOL | INT | FLOAT
        return BOOL if is_test(notation) else FLOAT if may_be_fraction(notation.root) else INT

    def is_count(self, roll: Roll) -> bool:
        """Whether it is thrown as a pool, and its total is then a count of its dice."""
        return bool(roll.readings and roll.variables and self.template(roll).counts())

    def _values(self, roll: Roll) -> dict[str, str]:
        counts = {word: self.count(one, f"{word}, for the dice,") for word, one in roll.variables.items()}
        return {word: tree.id if isinstance(tree, ast.Name) else ast.unparse(tree) for word, tree in counts.items()}

    def throw(self, roll: Roll) -> ast.expr:
        if not roll.readings:
            return called("roll", ast.Name(self.template(roll).written(self._values(roll))))
        with at(roll.place):
            self._check_readings(roll)
        return called("pool", ast.Name(self.template(roll).written(self._values(roll), counting=False)))

    def _check_readings(self, roll: Roll) -> None:
        """Those that the notation refuses: of what is no pool, and of a face that no die can end on."""
        notation = roll.notation({text: one.default for text, one in self.design.parameters.items()})
        faces = [which.constant() for how, which in roll.readings.values() if how == "count"]
        if not isinstance(notation.root, Pool) or ("!" in notation.text and not notation.variables):
            notation.pool(counts=[int(face) for face in faces if face is not None], total=False)

    def total(self, text: str) -> ast.expr:
        roll, dice = self.rolls[text], ast.Name(self.own(text))
        if not roll.readings:
            return dice
        die = "face" if "face" not in self._taken else self.fresh("face")
        with at(roll.place):
            worth = self.template(roll).worth(die, self._values(roll))
        if not worth:
            return called("sum", dice)
        loop = ast.comprehension(ast.Name(die), dice, [], 0)
        return called("sum", ast.GeneratorExp(ast.parse(worth, mode="eval").body, [loop]))

    def _reading(self, pool: str, reading: str) -> ast.expr:
        text = next(text for text in self.rolls if text.casefold() == pool.casefold())
        return self.read(text, *self.rolls[text].readings[reading])

    def read(self, text: str, how: str, which: Formula) -> ast.expr:
        """The highest or lowest die of a pool, or how many of its dice show a face."""
        dice, number = ast.Name(self.own(text)), self.count(which, f"{which.expression.text}, for the dice,")
        if how == "count":
            return ast.Call(ast.Attribute(dice, "count"), [number], [])
        fixed = which.constant()
        if fixed is not None and fixed < 1:
            raise OddsmithError(f"{self.rolls[text].place}: The {how} die is number 1; there is no number {fixed}.")
        guard = _FROM_ONE.replace("{0}", how) if fixed is None else ""
        helper = _KTH.replace("{1}", "number - 1" if how == "highest" else "-number").replace("{2}", guard)
        return called(self._helper(how, helper, self.rolls[text].place if guard else self.design.file), dice, number)
