"""Random games whose lists grow and shrink in a loop, with numbers or records in them, and other names for those.

The compiler gives such a list only the places that it needs, and forgets a record that has left it.
"""

from random import Random

HELPERS = """
def strike(foes):
    if foes:
        foes[0].hp -= 1
        if foes[0].hp <= 0:
            foes.pop(0)
    return len(foes)

def wear_down(foes):
    blows = 0
    while len(foes) > 1 and blows < 4:
        blows += 1
        strike(foes)
    return blows

def health(first, blows):
    return first.hp * 7 + blows

def paired(row):
    out, i = [], 0
    while i < len(row):
        if i + 1 < len(row) and row[i] == row[i + 1]:
            out.append(row[i] + 1)
            i += 2
        else:
            out.append(row[i])
            i += 1
    return out
"""
NUMBERS = [
    *["{a}.append({x})", "if len({a}) < {most}: {a}.append({x})", "if len({a}) <= {most}: {a}.insert(0, {x})"] * 2,
    *["if {a}: score += {a}.pop(0)", "if {a}: score += {a}.pop()", "if len({a}) > {most}: {a}.pop(0)"] * 2,
    *["while len({a}) < {most}: {a}.append(score % 3)", "while len({a}) > {most}: {a}.pop()"],
    *["while {a} and {a}[0] <= 1: {a}.pop(0)", "if {a}: {a}.pop(score % len({a}))", "if 2 in {a}: {a}.remove(2)"],
    *["if {a}: {a}[-1] += 1", "if {a}: {a}[0] -= {x}", "{a} = [one - 1 for one in {a} if one > 1]", "{a}.reverse()"],
    *["{a} = ({a} + [{x}])[-2:]", "{a} = {b}[:2] + {a}[:1]", "{a} = paired({a})", "{a}.sort()", "{a}, {b} = {b}, {a}"],
    *["{a} = {a}[:3]; {a} = {a} + [0] * (3 - len({a}))", "if {a}: {b}.append({a}.pop(0))", "{a} = {a}[1:]"],
    "for one in {a}:\n    score += turns",
    "for one in ({a} + {a} if {x} == 1 else {b})[:3]:\n    marks[one % 2] += 1",
]
RECORDS = [
    *["strike({a})", "score += strike({a})", "if len({a}) < {most}: {a}.append(record(hp={x}))"] * 2,
    *["if {a}: {a}[-1].hp += {x}", "if {a}: {b}.append({a}.pop(0))", "if {a}: {a}.append({a}.pop(0))"],
    *["if {a}: last = {a}.pop()", "if {a}: last = {a}[0]", "last.hp -= 1", "if last in {a}: {a}.remove(last)"],
    *["{a} = [one for one in {a} if one.hp > 1]", "score += last.hp + seen()", "if len({a}) < 3: {a}.append(last)"],
    *["blows = wear_down({a}); score += blows", "if {a}: score += health({a}[0], wear_down({a}))"],
    *["if {a}: {a}[0].hp += wear_down({a})", "if {a}: {b}.insert(0, {a}[0]); {a}.pop()"],
    "for one in list({a}):\n    one.hp -= 1\n    if one.hp < 1 and one in {a}:\n        {a}.remove(one)",
    "for one in {a}:\n    score += one.hp",
]
STARTS = {
    False: ["[]", "[2, 1]", "[roll('d2'), 2, 1]", "[2] * n"],
    True: ["[]", "[record(hp=2), record(hp=1)]", "[record(hp=1 + i) for i in range(3)]"],
}
HELD = ["record(hp=3)", "record(hp=3)", "(left + [record(hp=3)])[0]"]


def game_of_queues(seed):
    rng, of_records = Random(seed), bool(seed % 2)
    amounts = iter(["roll('d2')", *rng.choices(["1", "2", "turns % 3"], k=9)])

    def line():
        kind, (first, second) = (
            rng.choice(RECORDS if of_records else NUMBERS),
            rng.choice([("left", "right")] * 3 + [("right", "left")]),
        )
        amount = next(amounts) if "{x}" in kind else ""
        return kind.format(a=first, b=second, x=amount, most=rng.choice(["2", "3", "n"]))

    lines = [line() for _ in range(rng.randint(2, 4))]
    if not any("roll" in one for one in lines):
        at = rng.randrange(len(lines))
        lines[at] = "if chance(p):\n    " + lines[at].replace("\n", "\n    ")
    body = "\n".join(lines).replace("\n", "\n        ")
    item = "one.hp" if of_records else "one"
    return f"""{HELPERS}
@procedure
def play(n=2, k=1, p=0.5):
    left, right = {rng.choice(STARTS[of_records])}, {rng.choice(STARTS[of_records])}
    last, watched = ({rng.choice(HELD) if of_records else 0}), ({rng.choice(HELD) if of_records else "record(hp=0)"})
    seen = lambda: watched.hp
    score, turns, marks = 0, 0, [0, 0]
    {rng.choice(["for _ in range(4):", "while turns < 4:"])}
        turns += 1
        {body}
    told = sum((at + 1) * {item} for at, one in enumerate(left + right))
    return {{"m_score": score + marks[1] + seen(), "m_left": len(left) + 10 * told}}
"""
