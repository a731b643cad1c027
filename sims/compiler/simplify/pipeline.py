"""The passes in order: those that serve every question, and then those for the model that one question needs."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from sims.compiler.simplify.counting import without_counted_loops
from sims.compiler.simplify.editing import Program, as_model, unused_name
from sims.compiler.simplify.exits import Exits
from sims.compiler.simplify.liveness import Liveness, pruned, without_derived, without_idle
from sims.compiler.simplify.rolls.delaying import with_rolls_delayed
from sims.compiler.simplify.rolls.faces import with_faces_merged
from sims.compiler.simplify.rolls.fusion import fused
from sims.compiler.simplify.rolls.guarding import with_rolls_behind_tests, with_rolls_guarded
from sims.compiler.simplify.rolls.interleaving import with_pools_interleaved
from sims.compiler.simplify.rolls.nesting import with_rolls_nested
from sims.compiler.simplify.rolls.overkill import without_overkill
from sims.compiler.simplify.rolls.thresholds import with_faces_counted, with_targets_as_keys
from sims.compiler.simplify.state.bounding import bounded
from sims.compiler.simplify.state.counters import with_counters_apart
from sims.compiler.simplify.state.lumping import lumped
from sims.compiler.simplify.state.saturation import saturated
from sims.compiler.simplify.state.shifting import counted_from_zero, shifted
from sims.compiler.simplify.state.tallies import Tallies, with_early_gains
from sims.compiler.simplify.summaries import with_aims_apart, with_inner_loops_apart
from sims.engine.model.arithmetic.algebra import checked, from_terms, lookup, power, terms_of
from sims.engine.model.arithmetic.nodes import Interval, Node, Number, Var, bounds_of, in_order, kind_of, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution, frontier
from sims.engine.model.blocks import walk
from sims.engine.model.compiled import Tracked, Wanted
from sims.engine.model.interval_analysis import Analysis
from sims.engine.model.procedure import STEPS
from sims.engine.model.program import OBJECTIVE, Block, Check, Choose, Gain, Model, Named, Note, Statement, Track
from sims.errors import OddsmithError

FEW_ROLLS = 2  # that a single trial throws as quickly as it looks one up
MANY_TALLIES = 3  # whose sums have too many outcomes together for their terms to be rolled as one


class Simplified:
    """A program with its results as expressions of tallies, of open parameters, and of `ends`: what is left at the end.

    A result called `OBJECTIVE` is what best play aims at. Unless `with_tallies`, the other results are the ends.
    """

    def __init__(self, program: Program, with_tallies: bool = True) -> None:
        program = _checks_into_results(pruned(with_pools_interleaved(program)))
        program = without_derived(without_idle(pruned(lumped(program))))
        program = shifted(pruned(without_counted_loops(program, with_dice=False)))
        program = pruned(with_counters_apart(without_idle(bounded(with_aims_apart(program, _own_model)))))
        results, tallies = dict(program.results), Tallies(program)
        objective = results.pop(OBJECTIVE, None)
        self.aim: dict[str, Number] | None = None
        self.end_values: dict[str, Number] = {} if with_tallies else dict(results)
        results = {name: tallies.read(number, name) for name, number in results.items()} if with_tallies else {}
        if objective is not None:
            terms, constant = terms_of(tallies.read(objective, "the aim", only_sums=True))
            self.aim = {name: terms.pop(one) for name, one in tallies.variables.items() if one in terms}
            self.end_values[OBJECTIVE] = from_terms(terms, constant)
        self.tallies, self.ends = tallies.variables, dict[str, Var]()
        self.program = program.with_body(tallies.body)
        self.results = {name: self._of_ends(name, number) for name, number in results.items()}
        if with_tallies and not self.ends and not self.tallies and Check in self.program.kinds:
            # Results that are fixed need no play. These may be fixed only because all other play goes wrong.
            for name, number in self.results.items():
                self.results[name] = self._new_end(number, Var(name, kind_of(number), bounds_of(number)), name)
        self._models: dict[Wanted, Model] = {}
        self._least_models: dict[Wanted, Model] = {}
        self._analysed: tuple[Any, Analysis] | None = None

    def _of_ends(self, name: str, number: Number) -> Any:
        inputs, tallies = self.program.inputs, frozenset(self.tallies.values())
        if variables_of(number) <= inputs | tallies:
            return number

        # A result is checked only when it is read, so that one which divides by zero leaves the others be.
        checking: set[Node] = set()
        for part in in_order([number], ()):
            if part.op == "checked" or any(isinstance(arg, Node) and arg in checking for arg in part.args):
                checking.add(part)

        def is_free(node: Node) -> bool:
            return node.variables <= inputs | tallies

        def is_known(node: Node) -> bool:
            return node not in checking and tallies.isdisjoint(node.variables)

        parts = frontier([number], is_known, is_free)
        reads_inputs = self.program.loops and not inputs.isdisjoint(variables_of(number))
        if reads_inputs and (unread := inputs - self._exits.lasting) & self._exits.variables(number):
            shared = frontier(
                [number], lambda node: is_known(node) and unread.isdisjoint(self._exits.variables(node)), is_free
            )
            parts = shared if len(shared.values) <= len(parts.values) + 3 else parts
        named = {}
        for variable, value in zip(parts.variables, parts.values, strict=True):
            end = next((end for end, other in self.end_values.items() if other is value and end in self.ends), None)
            named[variable] = self._new_end(value, variable, name) if end is None else self.ends[end]
        return Substitution(named)(parts.rest[0])

    def _new_end(self, value: Number, variable: Var, metric: str) -> Var:
        # The engine takes any column called `steps` for a tally.
        end = unused_name((metric, variable.name), {*self.end_values, *self.tallies, STEPS})
        self.end_values[end], self.ends[end] = value, variable
        return variable

    @cached_property
    def _exits(self) -> Exits:
        return Exits(self.program.body)

    @cached_property
    def _liveness(self) -> Liveness:
        return Liveness(self.program)

    def _live(self, ends: Iterable[str], tallies: Container[str]) -> set[Var]:
        return self._liveness.also([self.end_values[name] for name in ends], tallies).variables - self.program.inputs

    @cached_property
    def _needs(self) -> tuple[set[Var], dict[str, set[Var]]]:
        """The variables that play needs, and those that each end and tally does."""
        needs = {name: self._live([name], ()) for name in self.end_values} | {
            name: self._live((), [name]) for name in self.tallies
        }
        own = [needs[name] for name in (OBJECTIVE, *self.aim)] if self.aim is not None else []
        return self._live((), ()).union(*own), needs

    def model(self, wanted: Wanted) -> Model:
        """With every end and tally that needs no other variables, so that most questions share one model."""
        if wanted not in self._models:
            base, needs = self._needs
            live = base.union(*(needs[name] for name in wanted.ends | wanted.tallies))
            free = frozenset(name for name, needed in needs.items() if needed <= live and name != OBJECTIVE)
            self._models[wanted] = self.least_model(
                replace(wanted, ends=free - self.tallies.keys(), tallies=free & self.tallies.keys())
            )
        return self._models[wanted]

    def least_model(self, wanted: Wanted) -> Model:
        key = replace(wanted, ends=frozenset(wanted.ends), tallies=frozenset(wanted.tallies))
        if key not in self._least_models:
            ends = {name: value for name, value in self.end_values.items() if name in wanted.ends or name == OBJECTIVE}
            tallies = tuple(name for name in self.tallies if name in wanted.tallies or name in (self.aim or ()))
            program = _for_one_question(pruned(self.program.with_results(ends), tallies, self._liveness), wanted)
            inputs = {one.name: one for one in sorted(program.inputs, key=lambda one: one.serial)}
            self._least_models[key] = Model(inputs, program.body, dict(program.results), tallies, self.aim)
        return self._least_models[key]

    def limits(self, inputs: Mapping[str, Any]) -> dict[str, Interval]:
        program = self._counted
        bounds = {one: (inputs[one.name],) * 2 for one in program.inputs}
        if (known := self._analysed) is None or known[0] != bounds:  # each metric of a cell asks in turn
            known = self._analysed = bounds, Analysis(program.body, bounds)
        analysis = known[1]
        limits = {name: analysis.at_end(value) for name, value in program.results.items()}
        return limits | {name: analysis.tallies.get(name, (0, 0)) for name in self.tallies}

    @cached_property
    def _counted(self) -> Program:
        """Bounds on a loop's tallies are infinite, but those on so many rolls added up are not."""
        program = pruned(self.program.with_results(self.end_values), self.tallies, self._liveness)
        return without_counted_loops(program, with_dice=True)


def _for_one_question(program: Program, wanted: Wanted) -> Program:
    program, singly = with_rolls_delayed(with_faces_merged(program)), wanted.purpose == "trials"
    program = without_counted_loops(program, with_dice=wanted.subprograms)
    if not wanted.subprograms:
        program = program if singly else saturated(program)
    elif singly:
        program = fused(pruned(program), everywhere=True, few=FEW_ROLLS)
    else:
        program = _with_most_tables(program, wanted.purpose == "solve")
    program = with_rolls_guarded(program if singly else with_rolls_behind_tests(program))
    return program.with_body(with_early_gains(program.body)) if Gain in program.kinds else program


def _with_most_tables(program: Program, solving: bool) -> Program:
    """Inner loops count from 0 only if they then become tables. Or the state would have a count and its start too."""
    if solving and (rebased := counted_from_zero(program)) is not program:
        tabled = _with_tables(rebased, solving)
        if len(tabled.loops) <= sum(not program.places[loop].loops for loop in program.loops):
            return tabled
    return _with_tables(program, solving)


def _with_tables(program: Program, solving: bool) -> Program:
    program = saturated(program)
    program = with_inner_loops_apart(program, _inner_model) if solving else program
    # Only now: a roll that sets an inner loop up must still stand beside it, to be solved with it.
    program = with_faces_counted(with_rolls_nested(program))
    if solving and Gain in program.kinds:
        program = program.with_body(with_early_gains(program.body, MANY_TALLIES))
    program = with_targets_as_keys(fused(pruned(program), everywhere=not solving))
    return without_overkill(program) if solving else program


def _inner_model(program: Program) -> Model:
    """Of a loop that is solved apart."""
    return as_model(fused(pruned(with_rolls_nested(program)), everywhere=False))


def _own_model(program: Program) -> Model:
    """Of a call that has its own objective."""
    simplified = Simplified(without(program), with_tallies=False)
    model = simplified.least_model(Wanted(frozenset(simplified.end_values)))
    return replace(model, inputs=as_model(program).inputs)


def _checks_into_results(program: Program) -> Program:
    """A check at the very end, as on `gold / days`, becomes part of the result, or `days` would have to be in the
    state.
    """
    body, carried = list(program.body), frozenset(one.variable for loop in program.loops for one in loop.carried)
    at, values = len(body), dict[Node, Any]()
    while at and isinstance(check := body[at - 1], Check):
        at -= 1
        if isinstance(about := check.about, Node) and about.args and carried & variables_of(check.bad):
            del body[at]
            value = values.get(about, about)
            if check.kind != "overflow":
                values[about] = checked(value, check.bad, check.message([]))
            elif about.op == "pow" and about.data:
                values[about] = power(about.args[0], about.args[1], False)
    if not values:
        return program.with_body(tuple(body))
    rewrite = Substitution()
    for about in sorted(values, key=lambda node: node.serial):
        rewrite.values[about] = Substitution({node: new for node, new in rewrite.values.items() if node in values})(
            values[about]
        )
    results = {name: number if name == OBJECTIVE else rewrite(number) for name, number in program.results.items()}
    return Program(program.inputs, tuple(body), results, program.assumed)


def tracked_in(block: Block) -> dict[str, Tracked]:
    """What each name is tracked as, anywhere in the rules."""
    found: dict[str, list[Named]] = {}
    for track in (one for one in walk(block) if isinstance(one, Track)):
        for name, named in track.values.items():
            found.setdefault(name, []).append(named)
    return {
        name: Tracked(
            all(kind_of(one.value) == "b" for one in every), tuple(dict.fromkeys(w for one in every for w in one.words))
        )
        for name, every in found.items()
    }


def without(
    program: Program, tracked: frozenset[str] | None = None, seen: Mapping[Var, Mapping[str, Named]] | None = None
) -> Program:
    """Without the notes of a trace; and with only the ticks, and the values in sight at choices, that are wanted."""
    sorts = tracked_in(program.body) if tracked else {}

    def alike(name: str, named: Named | None) -> Named:
        if named is None:
            raise OddsmithError(f"Each track(…) must give {name}, for there to be a timeline of it.")
        if (every := sorts[name].words) and not named.words:
            raise OddsmithError(f"{name} is tracked as a word in one place, and as a number in another.")
        return Named(lookup(named.value, [every.index(word) for word in named.words]), every) if every else named

    def edit(statement: Statement) -> list[Statement]:
        if isinstance(statement, Track):
            return (
                []
                if tracked is None
                else [Track({name: alike(name, statement.values.get(name)) for name in sorted(tracked)})]
            )
        if isinstance(statement, Choose):
            return [Choose(statement.sides, statement.opponent, (seen or {}).get(statement.sides[0].output, {}))]
        return [] if isinstance(statement, Note) else [statement]

    return program if program.kinds.isdisjoint((Track, Choose, Note)) else program.edited(edit)


def for_narration(program: Program) -> Program:
    return with_aims_apart(pruned(program), _own_model)
