"""The body of the procedure: the start, each step with only the dice that it needs, and the metrics."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from sims.compiler.toml.choices import Options
from sims.compiler.toml.design import AFTER, BEFORE
from sims.compiler.toml.formulas import CHANCE, NUMBER, Formula
from sims.compiler.toml.rolls import Roll
from sims.compiler.toml.translate.terms import Terms
from sims.compiler.toml.translate.trees import (
    BOOL,
    INT,
    always_reads,
    called,
    names_read,
    negated,
    quoted,
    reads,
    rebuilt,
    written,
)
from sims.engine.model.expressions.syntax import nodes_in
from sims.engine.model.procedure import STEPS

MAX_NESTING = 8  # of ifs
WIDTH = 80  # past which a condition within a line becomes an if


@dataclass
class Line:
    depth: int
    text: str
    place: str = ""
    about: list[tuple[str, str]] = field(default_factory=list)  # the sections and keys whose comments go above it


@dataclass
class Entry:
    """A line of [step], [totals] or [metrics]."""

    about: tuple[str, str]
    place: str
    variable: str
    tree: ast.expr
    finish: Callable[[ast.expr], ast.expr] = lambda tree: tree  # gives the value its proper type
    adds: bool = False


class Play:
    def __init__(self, terms: Terms) -> None:
        self.terms, self.design = terms, terms.design
        self.lines: list[Line] = []
        self.results: dict[str, str] = {}  # what to return for each metric
        self._rolls = {terms.own(text): (text, roll) for text, roll in terms.rolls.items()}  # not yet thrown
        # Dice depend on the state as it was when the step began.
        self._dice_read = {
            variable: {name for formula in roll.variables.values() for name in names_read(terms.tree(formula))}
            for variable, (_, roll) in self._rolls.items()
        }
        self._counting = [variable for variable, (_, roll) in self._rolls.items() if terms.is_count(roll)]
        self._about: list[tuple[str, str]] = []
        self._start()
        self._steps()

    def add(self, depth: int, text: str, place: str = "") -> None:
        self.lines.append(Line(depth, text, place, self._about))
        self._about = []

    def _start(self) -> None:
        terms = self.terms
        for text, start in self.design.starts.items():
            variable = terms.own(text)
            self._about.append(("state", text))
            if isinstance(start, Roll):
                value, types = terms.throw(start), terms.gives(start)
                value = value if terms.types[variable] == BOOL else terms.whole(value, "the state", start.place, types)
            else:
                value = self._for_state(variable, start)(terms.tree(start))
            self.add(1, f"{variable} = {written(value)}", start.place)
        for variable in terms.totals.values() if self.design.end else ():
            self.add(1, f"{variable} = 0")

    def _for_state(self, variable: str, formula: Formula) -> Callable[[ast.expr], ast.expr]:
        if self.terms.types[variable] == BOOL:
            return lambda tree: self.terms.as_kind(tree, CHANCE)
        return lambda tree: self.terms.whole(tree, "the state", formula.place)

    def _steps(self) -> None:
        terms, design, depth = self.terms, self.design, 2 if self.design.end else 1
        step, metrics = self._step_entries(), self._metric_entries()
        if design.end:
            self._about.append(("end", "when"))
            self.add(1, f"while {written(negated(terms.tree(design.end)))}:", design.end.place)
        self._choices(depth, BEFORE, design.plans)
        for variable in list(self._rolls) if design.options else ():
            self._throw(depth, variable)  # the player sees them all
        self._choices(depth, AFTER, design.options)
        entries = step + metrics
        for place, entry in enumerate(step):
            self._entry(depth, entry, entries[place + 1 :])
        if design.end:
            self.add(depth, f"{STEPS} += 1")
        if tracked := [f"{text}={terms.own(text)}" for text in design.starts if text not in design.passing]:
            self.add(depth, f"track({', '.join(tracked)})")
        for place, entry in enumerate(metrics):
            self._entry(1, entry, metrics[place + 1 :])
        self.results |= {text: terms.totals[text.casefold()] for text in design.totals}
        self.results[STEPS] = STEPS if design.end else "1"

    def _step_entries(self) -> list[Entry]:
        terms, entries = self.terms, []
        for line in self.design.lines:
            assert line.formula
            entry = Entry(("step", line.text), line.formula.place, terms.own(line.text), terms.tree(line.formula))
            if line.role == "state":
                entry.finish = self._for_state(entry.variable, line.formula)
            else:
                terms.types[entry.variable] = terms.typed(entry.tree)
            entries.append(entry)
        for text, total in self.design.totals.items():
            entry = Entry(("totals", text), total.place, terms.totals[text.casefold()], terms.tree(total))
            if self.design.end:
                entry.adds = True
            else:
                entry.finish = partial(terms.as_kind, kind=NUMBER)
            terms.types[entry.variable] = terms.typed(entry.tree) - BOOL | INT
            entries.append(entry)
        return entries

    def _metric_entries(self) -> list[Entry]:
        terms, entries = self.terms, []
        metrics = self.design.metrics
        read = {name for one in metrics.values() if one.formula for name in one.formula.names.values()}
        for text, name in metrics.items():
            assert name.formula
            tree, variable = terms.tree(name.formula), terms.variable(name)
            if not self.design.end:
                tree = rebuilt(tree, lambda node: ast.Constant(1) if getattr(node, "id", "") == STEPS else None)
            finished = terms.as_kind(tree, name.kind)
            terms.types[variable] = terms.typed(finished)
            # One that only takes the name of something else needs no line.
            if isinstance(finished, ast.Name) and name not in read and finished.id not in self._rolls:
                self.results[text] = finished.id
                continue
            self.results[text] = variable
            finish = partial(terms.as_kind, kind=name.kind)
            entries.append(Entry(("metrics", text), name.formula.place, variable, tree, finish))
        return entries

    def _choices(self, depth: int, section: str, choices: dict[str, Options]) -> None:
        for text, options in choices.items():
            items: list[ast.expr] = []
            for low, high in options.spans:
                first, last = (self.terms.count(end, "an option") for end in (low, high))
                if isinstance(last, ast.Constant) and isinstance(last.value, int):
                    stop: ast.expr = ast.Constant(last.value + 1)
                else:
                    stop = ast.BinOp(last, ast.Add(), ast.Constant(1))
                items.append(first if low is high else ast.Starred(called("range", first, stop)))
            items = list({ast.dump(item): item for item in items}.values())
            listed = items[0].value if len(items) == 1 and isinstance(items[0], ast.Starred) else ast.List(items)
            self._about.append((section, text))
            self.add(depth, f"{self.terms.own(text)} = choose({written(listed)})", options.place)

    # Throwing dice as late as can be.

    def _throw(self, depth: int, variable: str, for_good: bool = True) -> None:
        text, roll = self._rolls.pop(variable) if for_good else self._rolls[variable]
        waiting, self._about = self._about, [("rolls", text)]
        self.add(depth, f"{variable} = {written(self.terms.throw(roll))}", roll.place)
        self._about = waiting

    def _entry(self, depth: int, entry: Entry, later: list[Entry]) -> None:
        named = names_read(entry.tree) if self._rolls else ()
        for variable in list(self._rolls):
            due = variable in named or entry.variable in self._dice_read[variable]
            if due and any(reads(other.tree, variable) for other in later):
                self._throw(depth, variable)
        pools = {pool for pool in self._counting if entry.variable in self._dice_read[pool]}
        loops = (node for other in later for node in nodes_in(other.tree) if isinstance(node, ast.comprehension))
        if pools and any(getattr(loop.iter, "id", "") in pools for loop in loops):
            self._keep_totals(depth, later)
        self._about.append(entry.about)
        self._assign(depth, entry, entry.tree, [variable for variable in self._rolls if variable in named])

    def _keep_totals(self, depth: int, later: list[Entry]) -> None:
        """Makes now the counts of pools that are still to be made, since their targets are about to change."""
        kept: dict[str, str] = {}

        def keep(node: ast.expr) -> ast.expr | None:
            match node:
                case ast.Call(args=[ast.GeneratorExp(generators=[ast.comprehension(iter=ast.Name(id=pool))])]):
                    if pool not in kept:
                        if pool in self._rolls:
                            self._throw(depth, pool)
                        kept[pool] = self.terms.fresh(f"{pool}_successes")
                        self.terms.types[kept[pool]] = INT
                        self.add(depth, f"{kept[pool]} = {written(node)}")
                    return ast.Name(kept[pool])
            return None

        for entry in later:
            entry.tree = rebuilt(entry.tree, keep)

    def _assign(self, depth: int, entry: Entry, tree: ast.expr, rolls: list[str]) -> None:
        """`rolls` are those that only this entry reads, and that have not been thrown on the way to here."""
        if not self._as_if(depth, entry, tree, rolls):
            value = self._with_dice(depth, entry.finish(tree), rolls, named=not isinstance(tree, ast.Name))
            self.add(depth, _assignment(entry, value), entry.place)
            return
        word = "if"
        while isinstance(tree, ast.IfExp) and (word == "if" or self._chains(entry, tree, rolls)):
            test, yes, no = tree.test, tree.body, tree.orelse
            if _changes_nothing(entry, yes):
                test, yes, no = negated(test), no, yes
            tested = [variable for variable in rolls if reads(test, variable)]
            for variable in tested:
                if reads(tree, variable) > 1:
                    self._throw(depth, variable, for_good=False)
                    rolls = [other for other in rolls if other != variable]
            test = self._with_dice(depth, test, rolls, named=word == "if")
            self.add(depth, f"{word} {written(test)}:", entry.place)
            self._assign(depth + 1, entry, yes, rolls)
            word, tree = "elif", no
        if not _changes_nothing(entry, tree):
            self.add(depth, "else:", entry.place)
            self._assign(depth + 1, entry, tree, rolls)

    def _as_if(self, depth: int, entry: Entry, tree: ast.expr, rolls: list[str]) -> bool:
        if not isinstance(tree, ast.IfExp) or depth > MAX_NESTING:
            return False
        branches = tree.body, tree.orelse
        rolled = any(reads(branch, variable) for branch in branches for variable in rolls)
        idle = any(_changes_nothing(entry, branch) for branch in branches)
        return rolled or idle or isinstance(tree.orelse, ast.IfExp) or len(ast.unparse(tree)) > WIDTH

    def _chains(self, entry: Entry, tree: ast.IfExp, rolls: list[str]) -> bool:
        """Whether this can be an elif, which leaves no room for a line before its test."""
        tested = [variable for variable in rolls if reads(tree.test, variable)]
        return all(reads(tree, variable) == 1 and not self._rolls[variable][1].readings for variable in tested)

    def _with_dice(self, depth: int, tree: ast.expr, rolls: list[str], named: bool) -> ast.expr:
        """Throws each roll on a line of its own, unless it may not be needed or is one of many in a sum."""
        needed = [variable for variable in rolls if reads(tree, variable)]
        inline = {}
        for variable in needed:
            text, roll = self._rolls[variable]
            once = reads(tree, variable) == 1 and not roll.readings
            if once and (not named or len(needed) > 2 or not always_reads(tree, variable)):
                inline[variable] = self.terms.throw(roll)
                self._about.append(("rolls", text))
            else:
                self._throw(depth, variable, for_good=False)
        if not inline:
            return tree
        return rebuilt(tree, lambda node: inline.get(node.id) if isinstance(node, ast.Name) else None)


def _changes_nothing(entry: Entry, tree: ast.expr) -> bool:
    if entry.adds:
        return isinstance(tree, ast.Constant) and tree.value == 0
    return isinstance(tree, ast.Name) and tree.id == entry.variable


def _assignment(entry: Entry, value: ast.expr) -> str:
    match value:
        case _ if entry.adds:
            return f"{entry.variable} += {written(value)}"
        case ast.BinOp(left=ast.Name(id=name), op=ast.Add() | ast.Sub() as sign) if name == entry.variable:
            return f"{name} {'+' if isinstance(sign, ast.Add) else '-'}= {written(value.right)}"
    return f"{entry.variable} = {written(value)}"


def result(text: str, value: str, words: tuple[str, ...], about: str) -> str:
    """One entry of the dict that the procedure returns."""
    more = [*([quoted(about)] if about else []), *([f"words=[{', '.join(map(quoted, words))}]"] if words else [])]
    return f"{quoted(text)}: {f'metric({value}, ' + ', '.join(more) + ')' if more else value}"
