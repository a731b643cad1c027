"""A procedure's rules as a program: a few kinds of statement, whose expressions are nodes.

Each variable is set by one statement. There is no assignment: what the rules change in a branch is a `select` after it,
and what they change in a loop is one of its `Carried` variables. Functions are inlined, and lists and records are
taken apart into numbers. A statement is never changed once it is made, so programs can share it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Number, Var
from sims.engine.model.arithmetic.operators import CheckKind
from sims.engine.model.dice import Dice as Dice


@dataclass(frozen=True)
class Binomial:
    """How many of some dice show one face. The one key is the number of dice."""

    probability: float
    face: float  # which pools are read from the top down by
    cut: bool = False  # whether the face also stands in for all higher ones, of a die that explodes
    die: Any = field(default=None, compare=False)  # its `values` and `chances`, so that a trace can throw the pool


@dataclass(frozen=True)
class Hypergeometric:
    """How many cards of one kind a hand gets. The keys are the cards of that kind, the other cards, and the hand's
    size.
    """


@dataclass(frozen=True)
class Repeated:
    """The sum of independent throws of a table with one whole output. The first key says how many; the rest are the
    table's.
    """

    table: "Table"


@dataclass(frozen=True)
class Weights:
    """A place among the keys, each of which is its weight. It is the table of a `Pick`."""


@dataclass(eq=False)
class Drawn:
    """A table that is made in numpy: `make(*key)` gives a `Draw`, whose fields are the outputs in order."""

    make: Callable[..., Any]


@dataclass(eq=False)
class Subprogram:
    """Part of the rules, worked out on its own: the keys are its inputs, and the outputs are its ends.

    It has a loop or a choice only if it is `solved`, and then needs its own Markov chain. It may have an objective.
    """

    model: "Model"
    solved: bool = False


# The joint distribution of a roll's outputs, for each value of its keys.
Table: TypeAlias = Dice | Binomial | Hypergeometric | Repeated | Weights | Drawn | Subprogram


@dataclass(eq=False)
class Roll:
    outputs: tuple[Var, ...]
    table: Table
    keys: tuple[Number, ...] = ()


@dataclass(eq=False)
class Pick:
    """A place in a list, by weights that are not negative and are not all 0."""

    output: Var
    weights: tuple[Number, ...]


@dataclass(eq=False)
class Named:
    """A number that designers see. With `words`, it is a place among them."""

    value: Number
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class Option:
    label: Any  # a number, or words for a player
    rule: str  # an expression for it, as a policy would give it
    items: tuple[str, ...] | None = None  # of an option that is a list, such as the dice to keep


@dataclass(eq=False)
class Options:
    """One side's options in order of preference, of which at least one is open. `output` is the place of the pick.

    An option is open if its test in `open` holds and its place is below `limit`, so a long range needs no test for
    each. Only a side with more than `FEW_OPTIONS` has a limit.
    """

    name: str
    output: Var
    open: tuple[Number, ...]
    options: Sequence[Option]
    limit: Number = MAX_NUMBER


@dataclass(eq=False)
class Choose:
    """A choice that is left to best play. With two `sides`, the player and the opponent pick in secret."""

    sides: tuple[Options, ...]
    opponent: Number = False  # where this holds, the only side is the opponent
    seen: Mapping[str, Named] = field(default_factory=dict)  # the variables in sight, when a policy is to be described


@dataclass(eq=False)
class Check:
    """An error if play comes here while `bad` holds. `message` makes its text from the `values` of one such row.

    A check that is `about` a node is dropped with it. An error of the kind `refusal` is raised as `NotAllowed`, and one
    of the kind `size`, for a list that has outgrown its places, as `TooLarge`.
    """

    bad: Number
    message: Callable[[Sequence[Any]], str]
    values: tuple[Number, ...] = ()
    about: Number | None = None
    kind: CheckKind = "error"


@dataclass(eq=False)
class Gain:
    """Adds to a tally: a number that play never reads, and that is therefore kept out of the state."""

    tally: str
    amount: Number


@dataclass(eq=False)
class Track:
    """One tick of time."""

    values: Mapping[str, Named]


@dataclass(eq=False)
class Note:
    """A line of a trace. `text` makes it from the `values`, and from the faces thrown since the last line.

    If that gives no text, there is no line.
    """

    text: Callable[[Sequence[Any], Sequence[str]], str]
    values: tuple[Number, ...]
    line: int
    depth: int  # of calls
    heading: bool = False  # told only if a deeper line follows, or if it has faces


@dataclass(eq=False)
class If:
    test: Number
    then: "Block"
    otherwise: "Block" = ()


@dataclass(eq=False)
class Carried:
    """`variable` is `first` in a loop's first round, and then the `next` of the round before."""

    variable: Var
    first: Number
    next: Number


@dataclass(eq=False)
class Loop:
    """Plays its body, and again while `again` holds. Afterwards, its variables are those of the last round."""

    carried: tuple[Carried, ...]
    body: "Block"
    again: Number
    invariant: Number = True  # something of the carried variables that holds at the start of every round


@dataclass(eq=False)
class Aimed:
    """A call of a procedure whose choices serve its own objective. The compiler makes it a `Subprogram`."""

    body: "Block"
    objective: Number


Statement: TypeAlias = Roll | Pick | Choose | Check | Gain | Track | Note | If | Loop | Aimed
Block: TypeAlias = tuple[Statement, ...]


@dataclass(eq=False)
class Model:
    """What the exact solver and the sampler play.

    `inputs` are the parameters that were left open, so that one model serves many cells of a sweep. `ends` are all
    that metrics read of the last state. Best play makes `objective` as high as it can: a sum of `aim`'s multiples of
    tallies, plus the end of that name.
    """

    inputs: Mapping[str, Var]
    body: Block
    ends: Mapping[str, Number]
    tallies: tuple[str, ...] = ()
    aim: Mapping[str, Number] | None = None  # each rate depends only on the inputs
    derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)  # what the engine has made of it


@dataclass(frozen=True)
class Unlimited:
    """A model without the limits on its loops. It plays the same while its tally `LIMITED` is below `rounds`."""

    model: Model
    rounds: Number  # it depends only on the inputs


FAR_LIMIT = 50  # rounds; a nearer limit is taken to be a real rule
LIMITED = "the rounds that are limited"
FEW_OPTIONS = 24
OBJECTIVE = "the objective"  # with its space, it can be no designer's name
OPPONENTS = "opponent."  # before the name of a choice, where it is the opponent who makes it
OPEN = "_options"  # after the name of a choice, what a policy calls the list of its open options
AFAR = "^"  # before the name of a variable in sight that belongs to a calling function
