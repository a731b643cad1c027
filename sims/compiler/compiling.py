"""From a procedure's parameters to what the engine plays: lowering, then the passes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from sims.compiler.lower.procedure import Lowered, Request, lower
from sims.compiler.simplify.editing import Program
from sims.compiler.simplify.pipeline import Simplified, for_narration, tracked_in, without
from sims.compiler.simplify.state.round_limits import with_limits_apart, without_limits
from sims.engine.garbage import seldom_sought
from sims.engine.model.arithmetic.algebra import equal
from sims.engine.model.arithmetic.effort import limited_effort
from sims.engine.model.arithmetic.nodes import Interval, Number, Var, kind_of
from sims.engine.model.blocks import has_any, walk
from sims.engine.model.compiled import Compiled, Wanted
from sims.engine.model.program import OBJECTIVE, Aimed, Block, Choose, Model, Named, Track
from sims.engine.model.ranges import Ranges


def _assumed_bounds(lowered: Lowered) -> dict[Var, Interval]:
    facts = Ranges()
    for node, value in lowered.assumed.items():
        facts = facts.given(node, value) if node.kind == "b" else facts.given(equal(node, value))
    return {variable: facts(variable) for variable in lowered.inputs.values()}


@seldom_sought()
@limited_effort()
def compile_rules(request: Request, needs_aim: Callable[[], object]) -> Compiled:
    """`needs_aim` raises the error for a choice that best play has no objective for."""
    lowered = lower(request)
    compiled = Compiled(lowered.inputs, lowered.fixed, lowered.assumed, lowered.refusal)
    if lowered.refusal is not None:
        return compiled
    aim = {} if lowered.objective is None else {OBJECTIVE: lowered.objective}
    results = {name: metric.value for name, metric in lowered.metrics.items()} | aim
    written = Program(frozenset(lowered.inputs.values()), lowered.body, results, _assumed_bounds(lowered))
    kinds = written.kinds
    written = for_narration(written) if request.narrate else written
    defaults = {one: request.defaults[name] for name, one in lowered.inputs.items()}
    simplified = Simplified(with_limits_apart(without(written), defaults))

    def special(tracked: frozenset[str] | None, seen: Mapping[Var, Mapping[str, Named]] | None = None) -> Simplified:
        """Ticks and what is in sight keep more in the state, so a model with them is simplified on its own."""
        aimed = {name: number for name, number in written.results.items() if name == OBJECTIVE}
        return Simplified(without(written.with_results(aimed), tracked, seen))

    with_ticks = cache(special)

    def giving(make: Callable[[Simplified, Wanted], Model]) -> Callable[[Wanted], Model]:
        @seldom_sought()
        @limited_effort()
        def model(wanted: Wanted) -> Model:
            if wanted.tracked is None and wanted.seen is None:
                found = make(simplified, wanted)
            else:
                own = with_ticks(wanted.tracked) if wanted.seen is None else special(wanted.tracked, wanted.seen)
                found = make(own, replace(wanted, ends=frozenset(), tallies=frozenset(), seen=None))
            if found.aim is None and Choose in kinds and has_any(found.body, Choose):
                needs_aim()
            return found

        return model

    def named(values: Mapping[str, Number]) -> dict[str, Named]:
        return {name: Named(values[name], metric.words) for name, metric in lowered.metrics.items()}

    compiled.metrics, compiled.described = named(simplified.results), lowered.described
    compiled.kinds = {name: kind_of(metric.value) for name, metric in lowered.metrics.items()}
    compiled.ends, compiled.tallies, compiled.limits = simplified.ends, simplified.tallies, simplified.limits
    compiled.model, compiled.least_model = giving(Simplified.model), giving(Simplified.least_model)
    compiled.play, compiled.unlimited = simplified.program.body, cache(without_limits)
    compiled.tracked = tracked_in(lowered.body) if Track in kinds else {}
    compiled.in_sight = _in_sight(lowered.body) if Choose in kinds else {}
    if request.narrate:
        compiled.narrated, compiled.narrated_metrics = written.body, named(written.results)
    return compiled


def _in_sight(block: Block) -> dict[Var, Mapping[str, Named]]:
    """Without the choices of a call that has its own objective, which are solved apart."""
    statements = walk(block)
    apart = {inner for one in statements if isinstance(one, Aimed) for inner in walk(one.body)}
    return {one.sides[0].output: one.seen for one in statements if isinstance(one, Choose) and one not in apart}
