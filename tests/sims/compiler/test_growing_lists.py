"""A list that grows and shrinks in a loop gets the places that it needs, and never loses an item for want of one."""

import pytest

from sims import TooLarge, evaluate, simulate, solve
from sims.engine.exact.budget import Budget
from tests.fuzzing.agreement import check
from tests.making import game_from_text


def rules(body, parameters="n=2, k=1, p=0.5"):
    return f"@procedure\ndef play({parameters}):{body}\n"


def game(body, parameters="n=2"):
    return game_from_text("game.py", rules(body, parameters)).procedure("play")


IDIOMS = {
    "a count that is set back": """
    row, turn, again = [], 0, 0
    while turn < 2:
        turn += 1
        row.append(roll("d2"))
        if chance(p):
            row.pop(0)
        if again < 2 and chance(0.5):
            turn, again = 0, again + 1
    return dict(total=sum(row), first=row[0] if row else 0)""",
    "an inner loop that gets longer": """
    row = []
    for wave in range(n + 2):
        for place in range(wave):
            if chance(p):
                row.append(place)
            elif row:
                row.pop(0)
    return dict(total=sum(row), first=row[0] if row else 0)""",
    "items that outgrow their first values": """
    row, turn = [1, 2], 0
    while turn < 7:
        turn += 1
        row.append(row.pop(0) + roll("d2"))
        if len(row) < 3 and turn > 4:
            row.append(-1)
    return dict(first=row[0], last=row[-1])""",
    "one of several lanes, which may also grow by another name": """
    lanes, score = [[], []], 0
    for _ in range(4):
        lane = lanes[roll("d2") - 1]
        if len(lane) < 2:
            lanes[0].append(1)
            lane.append(2)
        else:
            score += lane.pop(0)
    return dict(score=score, first=sum(lanes[0]), second=len(lanes[1]))""",
    "slices from both ends": """
    row, turn = [1], 0
    while turn < 5:
        turn += 1
        row = (row + [turn % 3, 2])[-4:-1] if chance(p) else (row + [3, 4])[1:][::-1]
    return dict(told=sum((at + 1) * one for at, one in enumerate(row)))""",
    "a record that only a lambda still holds": """
    foes = [record(hp=2), record(hp=3)]
    first = foes[0]
    health = lambda: first.hp
    for _ in range(5):
        if foes:
            foes[0].hp -= roll("d2")
            if foes[0].hp <= 0:
                foes.pop(0)
        if len(foes) < 2:
            foes.append(record(hp=2))
    return dict(first=health(), front=foes[0].hp)""",
    "a name that holds a pool, and then a list": """
    row, turn = pool(f"{roll('d3')}d2"), 0
    while turn < 20:
        turn += 1
        if chance(p):
            row.sort()
        row = [1, 2] + row[:1]
    return dict(last=row[-1])""",
    "a pool that is added to": """
    dice, spare, turn = pool("2d3"), [1, 2], 0
    while turn < 4:
        turn += 1
        if spare and chance(p):
            dice.append(spare.pop(0))
    return dict(total=sum(dice), last=dice[-1])""",
    "counts in a dict": """
    seen = {1: 0, 2: 0, 3: 0}
    for _ in range(5):
        seen[min(roll("d4"), 3)] += 1
    return dict(keys=len(seen), most=max(seen.values()))""",
}


@pytest.mark.parametrize("name", IDIOMS)
def test_it_agrees_with_plain_python(name):
    assert check(rules(IDIOMS[name])) == "agreed"


STREAK = """
    run = []
    for _ in range(n):
        run.append(1 if chance(0.9) else 2)
        if run[-1] == 2:
            run = []
    return dict(length=len(run))"""


@pytest.mark.parametrize("rounds", [10, 40, 100])
def test_a_list_that_starts_afresh_may_be_as_long_as_the_loop(rounds):
    length = solve(game(STREAK)(n=rounds), budget=Budget(states=100_000))["length"]
    assert length.mean == pytest.approx(9 * (1 - 0.9**rounds), rel=1e-12)
    assert length.values.max() == rounds


def test_a_market_row_has_a_state_for_each_row_and_not_for_each_way_to_leave_gaps():
    market = game("""
    row, spent = [1, 1, 1], 0
    while spent < 12:
        spent += row.pop(roll("d3") - 1)
        while len(row) < 3:
            row.append(roll("d2"))
    return dict(spent=spent, last=row[-1])""")
    result = solve(market(), budget=Budget(states=400))
    assert result["last"].mean == pytest.approx(1.5)
    assert result["spent"].values.tolist() == [12, 13]


def test_foes_that_have_left_the_queue_are_forgotten():
    queue = game("""
    foes, slain = [record(hp=2)], 0
    while slain < 30:
        if len(foes) < 3:
            foes.append(record(hp=2))
        foes[0].hp -= roll("d2")
        if foes[0].hp <= 0:
            foes.pop(0)
            slain += 1
    return dict(waiting=len(foes), slain=slain)""")
    result = solve(queue(), budget=Budget(states=1000))
    assert result["waiting"].mean == pytest.approx(2, abs=1e-6)


LONG_ALREADY = """
    row, total, turn = [1] * {count} + [3] * roll("d2"), 0, 0
    while turn < 4:
        turn += 1
        total += sum(row) + row[-1]
        row = row[-2:] + [roll("d2")]
    return dict(total=total)"""


def test_a_list_that_is_long_as_its_loop_begins_keeps_every_item():
    short, long = (solve(game(LONG_ALREADY.format(count=f'(roll("d4") * {times})'))())["total"] for times in (1, 30))
    assert long.mean - short.mean == pytest.approx(2.5 * 29)


def test_so_does_one_whose_length_only_an_earlier_loop_limits():
    heap = game("""
    size = 1
    while size < 90:
        size += roll("d2")
    row = [2] * size + [1]
    while chance(0.5):
        row = row[-2:] + [roll("d2")]
    return dict(length=len(row))""")
    assert solve(heap())["length"].mean == pytest.approx((91 + 1 / 3) / 2 + 3 / 2)


@pytest.mark.parametrize("count", ['(roll("d20!") * 5)', 'roll("d1500")'])
def test_one_that_may_be_too_long_is_refused_and_not_cut_short(count):
    with pytest.raises(TooLarge, match=r"row grows past \d+ items|length of row must be"):
        _ = evaluate(game(LONG_ALREADY.format(count=count))())["total"].mean


@pytest.mark.parametrize(
    "fall",
    [
        "horde = [one for one in horde if one.hp > 0]",
        "for one in list(horde):\n            if one.hp < 1 and one in horde:\n                horde.remove(one)",
    ],
)
def test_a_large_horde_is_not_moved_from_place_to_place(fall):
    fight = game(f"""
    horde = [record(hp=2) for _ in range(roll("d30"))]
    blows = 0
    while horde:
        blows += 1
        horde[0].hp -= chance(0.5)
        {fall}
    return dict(blows=blows)""")
    blows = simulate(fight(), trials=4000)["blows"]
    assert blows.mean == pytest.approx(15.5 * 4, abs=3)  # five standard errors
