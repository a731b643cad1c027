"""The arithmetic of rules: each function takes numbers or nodes, and gives the simplest form of its result.

`functions` stands on `conditions`, and that on `sums`. Import them all from here.

>>> from sims.engine.model.arithmetic.nodes import Var
>>> hp = Var("hp", "i")
>>> subtract(add(hp, 3), hp)
3
"""

from sims.engine.model.arithmetic.algebra.conditions import (
    above,
    all_of,
    any_of,
    at_least,
    conjuncts,
    equal,
    lookup,
    margin_of,
    negated,
    select,
    truth,
)
from sims.engine.model.arithmetic.algebra.functions import (
    absolute,
    call,
    checked,
    divide,
    floor_divide,
    maximum,
    minimum,
    multiply,
    power,
    rebuilt,
    remainder,
    round_down,
    round_half_up,
    round_up,
)
from sims.engine.model.arithmetic.algebra.sums import (
    add,
    based,
    from_terms,
    linear,
    negative,
    subtract,
    terms_of,
    total,
)

__all__ = [
    "above",
    "absolute",
    "add",
    "all_of",
    "any_of",
    "at_least",
    "based",
    "call",
    "checked",
    "conjuncts",
    "divide",
    "equal",
    "floor_divide",
    "from_terms",
    "linear",
    "lookup",
    "margin_of",
    "maximum",
    "minimum",
    "multiply",
    "negated",
    "negative",
    "power",
    "rebuilt",
    "remainder",
    "round_down",
    "round_half_up",
    "round_up",
    "select",
    "subtract",
    "terms_of",
    "total",
    "truth",
]
