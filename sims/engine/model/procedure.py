"""A procedure: some rules, and a checked value for each of their parameters."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar, Literal, Self, TypeAlias

from sims.dice.support import Support
from sims.engine.model.compiled import Compiled
from sims.engine.model.expressions.expression import Expression
from sims.engine.model.expressions.syntax import assignments
from sims.engine.model.parameters import Parameter
from sims.errors import NotAllowed, OddsmithError, find_name

# Named columns as attributes, a row for each state.
State: TypeAlias = SimpleNamespace
Better: TypeAlias = Literal["more", "less"] | None  # for the player

STEPS = "steps"


@dataclass(frozen=True)
class Metric:
    """Something to measure. `read(procedure, end)` may use the last state and the tallies, or neither."""

    about: str
    read: Callable[[Any, State], Any]
    label: str = ""  # for an axis or a column
    labels: tuple[str, ...] = ()  # a category's words, in order
    name: str = ""
    better: Better = None


def metric(
    about: str, label: str = "", labels: Sequence[str] = (), name: str = "", better: Better = None
) -> Callable[..., Metric]:
    """Declare a number, or with `labels` a category. `name` is for one that the method cannot have."""
    return lambda read: Metric(about, read, label, tuple(labels), name, better)


def chance(about: str, label: str = "", better: Better = None) -> Callable[..., Metric]:
    """Declare a yes or no, whose mean is its probability."""
    return lambda read: Metric(about, lambda procedure, end: read(procedure, end) != 0, label, better=better)


class Procedure:
    """Subclasses declare parameters and metrics as class attributes, and say how their rules are `compiled`."""

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    parameters: ClassVar[dict[str, Parameter]] = {}
    metrics: ClassVar[dict[str, Metric]] = {}
    tallies: ClassVar[tuple[str, ...]] = ()  # besides `steps`, which every procedure has
    choices: ClassVar[Mapping[str, str]] = {}  # what the player may be asked, and what it means

    _values: Mapping[str, Any]
    _stated: Mapping[str, Expression]
    _named: frozenset[str]
    _opened: frozenset[str]

    def __init_subclass__(cls) -> None:
        bases = () if "parameters" in vars(cls) and "metrics" in vars(cls) else reversed(cls.__mro__)
        members = {name: member for base in bases for name, member in vars(base).items()}
        if "parameters" not in vars(cls):
            declared = [member for member in members.values() if isinstance(member, Parameter)]
            order = ["situation", "constant", "reading"]
            cls.parameters = {one.name: one for one in sorted(declared, key=lambda one: order.index(one.kind))}
        if "metrics" not in vars(cls):
            cls.metrics = {one.name or name: one for name, one in members.items() if isinstance(one, Metric)}
        cls.name = vars(cls).get("name", cls.__name__)
        cls.title = vars(cls).get("title", cls.__name__)

    def compiled(self, narrate: bool = False) -> Compiled:
        """The rules as the engine plays them; with `narrate`, also as a trace tells them."""
        raise NotImplementedError

    def compiling_to(self, compiled: Compiled) -> Self:
        """Itself, once it is known that these compiled rules serve it. That may save it from looking for them."""
        return self

    def opened(self, names: Iterable[str]) -> Self:
        """The same, compiled with these parameters left open where they can be, so that a sweep shares its work."""
        return self._with(_opened=self._opened.union(names))

    # The rules.

    def refusal(self) -> str | None:
        """The rule that forbids this situation, if one does."""
        return None

    def aim(self) -> tuple[str, bool]:
        """What best play is for: an expression of the metrics, and whether more is better."""
        raise OddsmithError(f"{self.name} has a choice but no objective, so there is no best play.")

    def at_best(self) -> Self:
        """The same situation, with its choices left to best play."""
        return self

    def rolls_in_words(self) -> Mapping[str, str]:
        """What each piece of dice notation in the rules was taken to mean, so that a designer can check it."""
        return {}

    def limits(self) -> Mapping[str, tuple[float, float]]:
        """The least and the most that each tally, and each variable at the end, can be. One left out is unbounded."""
        return {}

    def supports(self) -> Mapping[str, Support]:
        """For a variable that is one roll of dice, every value that it can have, even where its table is cut short."""
        return {}

    # The parameters.

    def __init__(self, /, **values: Any) -> None:
        vars(self).update(vars(self.draft(values)))
        self.allow()

    @classmethod
    def draft(cls, values: Mapping[str, Any]) -> Self:
        """With each value checked but not yet the whole, as the base of a sweep."""
        defaults = {name: parameter.default for name, parameter in cls.parameters.items()}
        accepted = cls.accept(values)
        return _rebuilt(cls, defaults | accepted, {}, frozenset(accepted), frozenset())

    @classmethod
    def parameter(cls, name: str) -> Parameter:
        return cls.parameters[find_name(name, cls.parameters, f"parameter of {cls.name}")]

    @classmethod
    def accept(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        accepted = {}
        for name, value in values.items():
            parameter = cls.parameter(name)
            if parameter.name in accepted:
                raise OddsmithError(f"{parameter.name} is set twice.")
            accepted[parameter.name] = parameter.accept(value)
        return accepted

    def allow(self) -> None:
        if rule := self.refusal():
            raise NotAllowed(rule)

    def replace(self, /, **values: Any) -> Self:
        accepted = self.accept(values)
        changed = self._with(_values={**self._values, **accepted}, _named=self._named.union(accepted))
        changed.allow()
        return changed

    def holding(self, values: Mapping[str, Any]) -> Self:
        """The same rules and policy with these values, which are trusted."""
        return _rebuilt(type(self), values, self._stated, self._named, self._opened)

    def following(self, policy: str) -> Self:
        """Playing a stated rule, such as "stop = hold >= 20". Several are separated by semicolons."""
        typed = [(name, Expression(rule)) for name, rule in assignments(policy)]
        rules = {find_name(name, self.choices, f"choice in {self.name}"): rule for name, rule in typed}
        return self._with(_stated={**self._stated, **rules})

    def _with(self, **changes: Any) -> Self:
        changed = self.holding(self._values)
        vars(changed).update(changes)
        return changed

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self._values)

    @property
    def named(self) -> dict[str, Any]:
        """The values that it was given by name, even where they are the defaults."""
        return {name: self._values[name] for name in self._named}

    @property
    def stated(self) -> Mapping[str, Expression]:
        return self._stated

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A procedure does not change; use replace({name}=...).")

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (type(self), self._values, self._stated, self._named, self._opened)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        changed = sorted(
            (name, value) for name, value in self._values.items() if value != self.parameters[name].default
        )
        policy = "; ".join(f"{name} = {rule.text}" for name, rule in self._stated.items())
        arguments = ", ".join(f"{name}={value!r}" for name, value in changed)
        return f"{self.name}({arguments})" + (f".following({policy!r})" if policy else "")


def _rebuilt(
    kind: type[Any],
    values: Mapping[str, Any],
    stated: Mapping[str, Expression],
    named: frozenset[str],
    opened: frozenset[str],
) -> Any:
    procedure = object.__new__(kind)
    vars(procedure).update(_values=values, _stated=stated, _named=named, _opened=opened)
    return procedure
