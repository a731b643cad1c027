"""A function of a rule file as a procedure that the engine can solve and sample."""

import ast
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, cast

from sims.compiler.bindings import Binding, Declared, Formula, Function, Table
from sims.compiler.cache import Cache, as_input
from sims.compiler.compiling import compile_rules
from sims.compiler.lower.aims import Typed, policies
from sims.compiler.lower.procedure import Request
from sims.compiler.made import Made
from sims.compiler.metrics import Metrics
from sims.compiler.rolls import rolls_in_words
from sims.compiler.situations import Parameters
from sims.engine.model.arithmetic.operators import neat
from sims.engine.model.compiled import Compiled
from sims.engine.model.parameters import Parameter, consult
from sims.engine.model.procedure import Procedure
from sims.engine.model.program import OPPONENTS
from sims.errors import OddsmithError, find_name, suggestion


class FromRules(Procedure):
    """Its parameters are the function's arguments, and then every constant that the function can reach."""

    function: ClassVar[Function]
    reach: ClassVar[dict[Binding, None]]  # the function, and all that it uses, directly or not
    situation_rows: ClassVar[dict[str, Table]]  # the arguments that hold a row's name, or a list of them
    situation_formulas: ClassVar[dict[str, Formula]]  # those that are worked out, unless they are set
    seed_name: ClassVar[str]  # the name without its folder
    cache: ClassVar[Cache]

    def compiled(self, narrate: bool = False) -> Compiled:
        if narrate or (compiled := vars(self).get("_compiled")) is None:
            compiled = self._compile(narrate)
            vars(self).update({} if narrate else {"_compiled": compiled})
        consult(name for name in self.cache.readings if name in compiled.fixed)
        return compiled

    def compiling_to(self, compiled: Compiled) -> Self:
        vars(self)["_compiled"] = compiled
        return self

    def _compile(self, narrate: bool) -> Compiled:
        # A stated rule is for a choice that the rules leave to the player.
        values = {**self._values, **self.accept(self._declared.best_play)} if self._stated else self._values
        opened = frozenset() if narrate else self.cache.situations | self._opened
        key = narrate, tuple((name, rule.text) for name, rule in self._stated.items())
        if (compiled := self.cache.find(key, opened, values)) is None:
            played, defaults = self.holding(values), {name: one.default for name, one in self.parameters.items()}
            request = Request(
                self.function,
                played.__getitem__,
                lambda name: as_input(self.parameters[name], played[name]) if name in opened else None,
                frozenset(self.parameters),
                self.situation_rows,
                self.situation_formulas,
                cast(Mapping[str, Typed], self._stated),
                narrate,
                defaults,
                all(values.get(name) == default for name, default in defaults.items()),
            )
            compiled = self.cache.keep(key, opened, compile_rules(request, self.aim))
        return compiled

    @property
    def _declared(self) -> Declared:
        assert self.function.declared
        return self.function.declared

    @property
    def tallies(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self.compiled().tallies)

    def refusal(self) -> str | None:
        return self.compiled().refusal

    def limits(self) -> Mapping[str, tuple[float, float]]:
        compiled = self.compiled()
        return compiled.limits({name: neat(self[name]) for name in compiled.inputs})

    def rolls_in_words(self) -> Mapping[str, str]:
        return rolls_in_words(self.function, self.reach, self._values)

    def following(self, policy: str) -> Self:
        rules = {
            OPPONENTS * ("." in name) + find_name(name.split(".")[-1], self.choices, f"choice in {self.name}"): rule
            for name, rule in policies(policy)
        }
        return self._with(_stated={**self._stated, **rules})

    def aim(self) -> tuple[str, bool]:
        declared = self.function.declared
        if not declared or not declared.objective:
            raise OddsmithError(
                f'{self.name} has a choice but no aim. Write @procedure(maximize="…") or minimize="…", '
                "or state a policy."
            )
        return re.sub(r"\{(\w+)\}", lambda name: str(self[name[1]]), declared.objective), declared.maximize

    def at_best(self) -> Self:
        declared = self.function.declared
        return self.replace(**declared.best_play) if declared and declared.best_play else self

    def __repr__(self) -> str:
        # It seeds the sampler, so it must not depend on the folder from which the file is named.
        return self.seed_name + super().__repr__().removeprefix(self.name)


Base = TypeVar("Base", bound=FromRules)


def procedure_class(
    base: type[Base], name: str, function: Function, reach: dict[Binding, None], parameters: Parameters, **given: Any
) -> type[Base]:
    """`given` are further members. Among them, `recipe` is the call that makes this class again."""
    _check_declared(function, parameters.every)
    title, _, more = (ast.get_docstring(function.tree) or "").partition("\n")
    title = title.strip() or function.name.replace("_", " ").strip().capitalize()
    members = {
        "name": name,
        "title": title.removesuffix("."),
        "__doc__": more.strip() or title,
        "function": function,
        "reach": reach,
        "parameters": parameters.every,
        "situation_rows": parameters.rows,
        "situation_formulas": parameters.formulas,
        "choices": _choices(reach),
        "seed_name": Path(name.replace("\\", "/")).name,
        "cache": Cache(parameters.every),
        "metrics": Metrics(),
    }
    # As attributes, parameters read as their values.
    free = {key: one for key, one in parameters.every.items() if key.isidentifier() and key[0] != "_"}
    attributes = {key: one for key, one in free.items() if not hasattr(FromRules, key)}
    class_name = name.rpartition(":" if ":" in name else ".")[2].title().replace("_", "")
    return cast(type[Base], Made(class_name, (base,), attributes | members | given))


def _choices(reach: dict[Binding, None]) -> dict[str, str]:
    """Each choice, with what a docstring says of "the choice called" that; or else its options as they are written."""
    found: dict[str, str] = {}
    for function in (one for one in reach if isinstance(one, Function)):
        for call, names in function.uses.choices.items():
            for name, options in zip(names, [*call.args, *(keyword.value for keyword in call.keywords)], strict=False):
                told = re.search(rf"(?si)choice called {name}: (.+)", ast.get_docstring(function.tree) or "")
                found.setdefault(name, " ".join(told[1].split()) if told else f"one of {ast.unparse(options)}")
    return found


def _check_declared(function: Function, parameters: dict[str, Parameter]) -> None:
    declared, source = function.declared, function.module.source
    assert declared
    mark = next(iter(function.tree.decorator_list), function.tree)
    for name in [*re.findall(r"\{(\w+)\}", declared.objective or ""), *declared.best_play]:
        if name not in parameters:
            raise source.error(mark, f"There is no argument called {name!r}. {suggestion(str(name), list(parameters))}")
    with source.blame(mark):
        for name, value in declared.best_play.items():
            parameters[name].accept(value)
