"""The heroes who work together, and the Prep that they gather."""

from collections.abc import Sequence

from sims.rules import Metrics, Record, constant, metric, procedure, reading, record, refuse, situation

from .dice import roll_test, successes_of

STAG = situation(3, "The hero's Stag Totem.", min=0, max=5, role="advantage")
PREP_SKILL = situation(2, "Skill dice rolled for the test that adds Prep.", min=0, max=5, role="advantage")
PREP_BONUS = situation(0, "Added to that test.", min=-10, max=10, role="advantage")
HEROES = situation(1, "Identical heroes who work together.", min=1, max=12, role="advantage")
PARTY = situation((), "A mixed group, such as [{skill = 3, stag = 2}, {stag = 4}]. The plain parameters fill any gaps.")


def check_party(party: Sequence[dict[str, int]], heroes: int) -> None:
    """Refuses a mixed group that is not written rightly."""
    limits = {"skill": (0, 5), "bonus": (-10, 10), "stag": (0, 5), "prep_skill": (0, 5), "prep_bonus": (-10, 10)}
    if len(party) > 12:
        refuse("At most 12 heroes can work together.")
    if len(party) > 0 and heroes not in (1, len(party)):
        refuse(f"heroes is {heroes}, but the party has {len(party)}: give one or the other.")
    for hero in party:
        for trait, number in hero.items():
            if trait not in limits:
                refuse(f"A hero has no value called {trait}. Choose from: skill, bonus, stag, prep_skill, prep_bonus.")
            least, most = limits[trait]
            if number not in range(least, most + 1):
                refuse(f"A hero's {trait} must be a whole number from {least} to {most}, not {number}.")


def gather(
    party: Sequence[dict[str, int]],
    heroes: int,
    stag: int,
    prep_skill: int,
    prep_bonus: int,
    skill: int = 0,
    bonus: int = 0,
) -> list[Record]:
    """Each kind of hero, and their `number`. What the party does not say of a hero comes from the other arguments."""
    check_party(party, heroes)
    usual = {"skill": skill, "bonus": bonus, "stag": stag, "prep_skill": prep_skill, "prep_bonus": prep_bonus}
    if len(party) == 0:
        return [record(number=heroes, **usual)]
    return [record(number=1, **{**usual, **hero}) for hero in party]


def size_of(group: list[Record]) -> int:
    """How many heroes there are."""
    return sum(hero.number for hero in group)


prep_target = constant(8, "Target of the test that adds Prep.", min=0, max=40)
prep_per_stag = constant(1, "Prep that the pool starts with for each point of Stag.", min=0, max=10)
prep_per_success = constant(1, "Prep for each success on that test.", min=0, max=10)
group_prep = reading(
    "each",
    "Whose test adds Prep in a group.",
    choices={"each": "every hero's successes count", "best": "only the best result counts"},
    label="Prep in a group",
    mark="inferred",
    evidence="The text lets each hero of a group choose a skill to test, and then rewards a pass "
    "without naming one hero.",
)


def prep_successes(hero: Record) -> int:
    """The successes of one hero's test for Prep. A Critical does nothing here."""
    dice = roll_test(hero.prep_skill, hero.prep_bonus)
    return successes_of(dice) if dice.total >= prep_target else 0


def prepare(group: list[Record]) -> int:
    """The Prep pool that a scene starts with."""
    successes = 0
    for hero in group:
        for _ in range(hero.number):
            if size_of(group) == 1 or group_prep == "each":
                successes += prep_successes(hero)
            else:
                successes = max(successes, prep_successes(hero))
    return prep_per_stag * max(hero.stag for hero in group) + prep_per_success * successes


@procedure
def preparation(
    stag: int = STAG,
    prep_skill: int = PREP_SKILL,
    prep_bonus: int = PREP_BONUS,
    heroes: int = HEROES,
    party: Sequence[dict[str, int]] = PARTY,
) -> Metrics:
    """Preparing to work

    The Prep that a Working scene starts with: the highest Stag, plus the successes of one test for each hero.
    """
    prep = prepare(gather(party, heroes, stag, prep_skill, prep_bonus))
    return {"prep": metric(prep, "Points in the Prep pool.", better="more")}
