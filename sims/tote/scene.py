"""A Working scene: tests of rising Difficulty, to bring a Count up to a Threshold before Prep runs out."""

from collections.abc import Sequence

from sims.rules import Metrics, Record, choose, constant, metric, procedure, reading, situation, track

from .dice import BONUS, SKILL, is_critical, pass_successes, roll_test, successes_of
from .party import HEROES, PARTY, PREP_BONUS, PREP_SKILL, STAG, gather, prepare, size_of

GOAL = situation("wealth", "What the work is for.", choices={"wealth": "earning Wealth", "item": "making an item"})
WEALTH = situation(3, "The hero's Wealth.", min=0, max=200)
VALUE = situation(10, "The item's Value.", min=0, max=500)
COUNT = situation(0, "Count carried over from an earlier scene.", min=0, max=1000, label="Count carried over")
PUSH_ON = situation(
    True,
    "Whether to go on at exactly the Threshold while Prep remains.",
    label="Pushing on at the Threshold",
    role="choice",
)
SPEND = situation(
    "keep-last",
    "When to spend Prep on a failed roll.",
    choices={
        "always": "whenever Prep covers the shortfall",
        "keep-last": "the same, but the pool is emptied only if that reaches the Threshold",
        "never": "never",
        "optimal": "as best play would, scene by scene, for the objective",
    },
    label="Spending",
)
OBJECTIVE = situation("completed", "What spend=optimal makes the most of: a metric of a scene.")

wealth_base = constant(
    7, "Threshold for earning Wealth, at Wealth 0.", min=0, max=200, label="Base Threshold for Wealth"
)
threshold_per_wealth = constant(1, "Threshold for each point of Wealth.", min=0, max=10)
threshold_per_value = constant(1, "Threshold for each point of an item's Value.", min=0, max=10)
threshold_per_hero = constant(1, "Threshold for each hero, if there is more than one.", min=0, max=10)


def group_threshold(heroes: int) -> int:
    """What the number of heroes adds to the Threshold."""
    return threshold_per_hero * heroes if heroes > 1 else 0


def threshold_for(goal: str, wealth: int, value: int, heroes: int) -> int:
    """The Count that completes the work."""
    if goal == "item":
        return threshold_per_value * value + group_threshold(heroes)
    return wealth_base + threshold_per_wealth * wealth + group_threshold(heroes)


start_difficulty = constant(8, "Difficulty of the first test.", min=0, max=40, label="Starting Difficulty")
difficulty_step = constant(1, "Rise in Difficulty after a failure.", min=0, max=10, label="Rise in Difficulty")
max_difficulty = constant(
    15, "The scene ends when the Difficulty is above this.", min=0, max=40, label="Highest Difficulty"
)
empty_pool = reading(
    "ends",
    "What happens when Prep runs out below the Threshold.",
    choices={"ends": "the scene ends", "continues": "tests go on without Prep"},
    label="Running out of Prep",
    mark="inferred",
    evidence="The text says that the scene can end then, and also that work which runs out of Prep must be set aside.",
)


push_on_loss = constant(
    0,
    "Count that is lost by failing a test while pushing on at the Threshold. The text has no such risk.",
    min=0,
    max=10,
    label="Count lost by pushing on and failing",
)


def scene_goes_on(needed: int, prep: int, difficulty: int, push_on: bool) -> bool:
    """Whether another test is made, with so much Count still needed."""
    if needed < 0 or difficulty > max_difficulty:
        return False
    if needed == 0:
        return push_on and prep > 0
    return prep > 0 or empty_pool == "continues"


def ending_of(needed: int, prep: int) -> str:
    """Why a scene ended."""
    if needed <= 0:
        return "done"
    return "prep" if prep == 0 and empty_pool == "ends" else "difficulty"


roller = reading(
    "best",
    "Who makes the tests in a mixed party.",
    choices={"best": "the hero with the highest skill plus bonus, then Stag", "turns": "each hero in turn"},
    label="Who rolls",
    mark="assumed",
    evidence="The text does not say, and players who are free to choose will send their best.",
)


def who_rolls(group: list[Record], mixed: bool) -> list[Record]:
    """The heroes who make the tests, in turn."""
    if mixed and roller == "turns":
        return group
    return [max(group, key=lambda hero: (hero.skill + hero.bonus, hero.stag))]


count_per_success = constant(1, "Count for each success.", min=0, max=10, mark="stated")
critical_per_stag = constant(
    1, "Count that a Critical success offers for each point of Stag.", min=0, max=10, label="Critical Count per Stag"
)


def count_for(dice: Record, stag: int) -> int:
    """The Count that a test adds if it passes."""
    gain = count_per_success * successes_of(dice)
    return max(gain, critical_per_stag * stag) if is_critical(dice) else gain


prep_cost = constant(1, "Prep for each point short (or each test, or each failure).", min=0, max=10, mark="inferred")
prep_spending = reading(
    "boost",
    "How Prep is used up.",
    choices={
        "boost": "a failed roll may be raised to a pass, at 1 Prep for each point short",
        "per-test": "each test costs 1 Prep",
        "per-failure": "each failure costs 1 Prep",
    },
    mark="inferred",
    evidence="A scene ends when Prep runs out, but the text never spends any. The game's travel scenes "
    "raise rolls with it.",
)
boosted_pass = reading(
    "full",
    "What a pass that was bought with Prep is worth.",
    choices={"full": "as much as any pass, with sixes and a Critical", "bare": "the successes of a plain pass only"},
    label="A pass bought with Prep",
    mark="assumed",
    evidence="Nothing in the text sets a raised roll apart from any other.",
)


def boosted_count(worth: int) -> int:
    """The Count that a pass adds if it was bought with Prep."""
    return worth if boosted_pass == "full" else count_per_success * pass_successes


def spends_prep(spend: str, short_by: int, worth: int, prep: int, needed: int, difficulty: int) -> bool:
    """The choice called boost: 1 spends Prep on a failed roll, and 0 lets it fail.

    The roll is short_by so many points of the difficulty, and worth so much Count as a pass. Spending would leave
    prep_after in the pool and needed_after to the Threshold.
    """
    prep_after = prep - prep_cost * short_by
    if prep_after < 0 or spend == "never":
        return False
    needed_after = needed - boosted_count(worth)
    if spend == "optimal":
        boost = choose([1, 0])
        return boost == 1
    return spend == "always" or prep_after > 0 or needed_after <= 0


wealth_reward = constant(1, "Wealth for meeting the Threshold exactly.", min=0, max=10)
exceeded_wealth_reward = constant(2, "Wealth for exceeding the Threshold.", min=0, max=10, label="Wealth for exceeding")
exceeded_value_bonus = constant(
    1, "Value that an item gains when the Threshold is exceeded.", min=0, max=100, label="Value for exceeding"
)
group_reward = reading(
    "each",
    "Who gets the Wealth that a group earns.",
    choices={"each": "each hero gains all of it", "shared": "the heroes divide it"},
    mark="assumed",
    evidence="The reward is addressed to one hero, and no rule divides it. An item is always shared.",
)


def reward_for(goal: str, value: int, needed: int) -> int:
    """The Wealth gained, or the Value of the item made."""
    if needed > 0:
        return 0
    if goal == "item":
        return value if needed == 0 else value + exceeded_value_bonus
    return wealth_reward if needed == 0 else exceeded_wealth_reward


def sharers_of(goal: str, heroes: int) -> int:
    """Among how many the reward is divided."""
    return heroes if heroes > 1 and (goal == "item" or group_reward == "shared") else 1


@procedure(maximize="{objective}", best_play={"spend": "optimal"})
def working(
    skill: int = SKILL,
    bonus: int = BONUS,
    stag: int = STAG,
    prep_skill: int = PREP_SKILL,
    prep_bonus: int = PREP_BONUS,
    heroes: int = HEROES,
    party: Sequence[dict[str, int]] = PARTY,
    goal: str = GOAL,
    wealth: int = WEALTH,
    value: int = VALUE,
    count: int = COUNT,
    push_on: bool = PUSH_ON,
    spend: str = SPEND,
    objective: str = OBJECTIVE,
    carried_difficulty: int | None = situation(
        None, "Difficulty carried over from an earlier scene, if any.", min=0, max=40, label="Difficulty carried over"
    ),
) -> Metrics:
    """A Working scene

    One scene of work for Wealth or an item.

    A pass adds its successes to the Count and a failure raises the Difficulty. The scene ends when the Count passes the
    Threshold, Prep runs out or the Difficulty passes its limit.
    """
    group = gather(party, heroes, stag, prep_skill, prep_bonus, skill, bonus)
    rollers = who_rolls(group, mixed=len(party) > 1)
    threshold = threshold_for(goal, wealth, value, size_of(group))
    difficulty = start_difficulty if carried_difficulty is None else carried_difficulty
    prep = prepare(group)
    tests, turn = 0, 0

    while scene_goes_on(threshold - count, prep, difficulty, push_on):
        hero = rollers[turn]
        dice = roll_test(hero.skill, hero.bonus)
        short_by = difficulty - dice.total
        worth = count_for(dice, hero.stag)
        if short_by <= 0:
            count += worth
        elif prep_spending == "boost" and spends_prep(spend, short_by, worth, prep, threshold - count, difficulty):
            prep -= prep_cost * short_by
            count += boosted_count(worth)
        else:
            difficulty += difficulty_step
            if push_on_loss > 0 and count == threshold:
                count -= push_on_loss
        if prep_spending == "per-test" or (prep_spending == "per-failure" and short_by > 0):
            prep = max(prep - prep_cost, 0)
        tests += 1
        turn = (turn + 1) % len(rollers)
        track(prep=prep, difficulty=difficulty)

    needed = threshold - count
    reward = reward_for(goal, value, needed)
    return {
        "completed": metric(needed <= 0, "The Count reaches the Threshold.", label="Chance to complete", better="more"),
        "exceeded": metric(needed < 0, "The Count passes the Threshold.", label="Chance to exceed", better="more"),
        "reward": metric(reward, "The Wealth gained, or the Value of the item made.", better="more"),
        "reward_per_hero": metric(reward / sharers_of(goal, size_of(group)), "Each hero's part of the reward."),
        "final_count": metric(count, "The Count when the scene ends.", label="Final Count"),
        "final_difficulty": metric(difficulty, "The Difficulty when the scene ends.", label="Final Difficulty"),
        "tests": metric(tests, "Tests made, after the one for Prep."),
        "prep_left": metric(prep, "Prep in the pool when the scene ends."),
        "ending": metric(
            ending_of(needed, prep),
            "Why the scene ended: the work was done, or else Prep or Difficulty stopped it.",
            words=["done", "prep", "difficulty"],
        ),
    }
