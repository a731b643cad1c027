"""What play gets of its objective: the value of the game, and what a stated rule loses beside that."""

from dataclasses import dataclass
from math import isclose, isfinite, nan

from analysis.questions.wording import aim_name
from analysis.text.numbers import in_words, number
from sims.engine.exact.budget import Budget
from sims.engine.exact.policies.policy import Strategy
from sims.engine.model.blocks import walk
from sims.engine.model.compiled import Wanted
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import Procedure
from sims.engine.model.program import Choose
from sims.engine.plan import Result, evaluate
from sims.engine.results.estimates import Estimate
from sims.errors import OddsmithError


def _choices(procedure: Procedure) -> list[Choose]:
    return [one for one in walk(procedure.compiled().model(Wanted()).body) if isinstance(one, Choose)]


def has_choices(procedure: Procedure) -> bool:
    """Whether any are left to best play."""
    return bool(_choices(procedure))


def has_opponent(procedure: Procedure) -> bool:
    """Whether an opponent plays at best."""
    if not procedure.compiled().in_sight:  # so most procedures need no model for this
        return False
    return any(len(one.sides) > 1 or one.opponent is not False for one in _choices(procedure))


def unstated(procedure: Procedure) -> Procedure:
    """The same, with every choice left to best play."""
    return procedure._with(_stated={})


@dataclass(frozen=True)
class Value:
    procedure: Procedure
    estimate: Estimate
    is_chance: bool
    aim: str  # in words

    @staticmethod
    def of(procedure: Procedure, result: Result | None = None) -> "Value":
        text, more_is_better = procedure.aim()

        def as_played() -> Estimate:
            mean = Strategy.of(procedure, Budget()).value
            return Estimate((mean if more_is_better else -mean) + 0.0)

        try:
            is_chance = Measure(procedure, text).kind == "chance"
        except OddsmithError:  # an objective may use more of the language of rules than a statistic can
            if not has_choices(procedure):
                raise OddsmithError(
                    f"To measure a stated rule, {procedure.name} must return its objective, {text}, as a metric, "
                    "and aim at that by name."
                ) from None
            return Value(procedure, as_played(), False, f"the average of {text}")
        result = evaluate(procedure) if result is None else result
        # A metric is also read where play is stuck for ever, but to two sides such play is worth 0.
        is_stuck = has_opponent(procedure) and result.never > 0
        return Value(procedure, as_played() if is_stuck else result.statistic(text), is_chance, aim_name(procedure))

    @property
    def number(self) -> float:
        return self.estimate.number

    @property
    def text(self) -> str:
        return in_words(self.estimate, chance=self.is_chance)

    def sentence(self) -> str:
        procedure = self.procedure
        aim, (high, low) = self.aim, ("high", "low")[:: 1 if procedure.aim()[1] else -1]
        if not has_opponent(procedure):
            return f"Best play makes {aim} as {high} as it can be: {self.text}."
        if procedure.stated:
            return f"The opponent plays at best against the stated rule, and makes {aim} as {low} as it can be."
        return f"The value of the game is {self.text}: {aim}, which the player makes {high} and the opponent {low}."

    def _sides(self, stated: "Value") -> set[bool]:
        """For each stated rule, whether it is the opponent's."""
        players = {one.sides[0].name for one in _choices(self.procedure) if one.opponent is not True}
        return {name not in players and has_opponent(self.procedure) for name in stated.procedure.stated}

    def lost(self, stated: "Value") -> float:
        """By the side whose rule is stated; NaN if both sides' are."""
        if len(self._sides(stated)) > 1:
            return nan
        same = isclose(self.number, stated.number, rel_tol=1e-9, abs_tol=1e-12)
        return 0.0 if same else abs(self.number - stated.number)

    def against(self, stated: "Value", answered: bool) -> list[str]:
        """Sentences on a stated rule. If it is `answered`, a table of the choices that it leaves goes with them."""
        loss, sides, whose = self.lost(stated), self._sides(stated), ""
        if len(sides) > 1:
            return [f"With the stated rules of both sides it is {stated.text}."]
        if has_opponent(self.procedure):
            whose = f" against a perfect {'player' if any(sides) else 'opponent'}"
        size = number(loss, stated.estimate.stderr, chance=self.is_chance) if isfinite(loss) else "without limit"
        size = "nothing" if not loss else size.replace("%", "") + " points" * self.is_chance
        table = "The table is best play beside that rule." if answered else "The table is best play."
        return [f"With the stated rule{whose} it is {stated.text}: the rule loses {size}.", table]
