"""Rule files that would take for ever, or all the memory, if they were followed without limits."""

from textwrap import indent


def procedure(lines, top="", mark="@procedure"):
    return f'{top}\n{mark}\ndef play(n=3):\n    x = roll("d6")\n{indent(lines, "    ")}\n    return {{"x": x}}\n'


def nested(line, depth, innermost):
    return "".join(" " * at + line.format(at=at) + "\n" for at in range(depth)) + " " * depth + innermost


def doubling(first, again, last="", times=60):
    return f"{first}\n" + f"{again}\n" * times + last


def calling_twice(innermost, depth=35):
    calls = "".join(f"def f{at}(x):\n    return f{at + 1}(f{at + 1}(x))\n" for at in range(depth))
    return procedure("x = f0(x)", f"{calls}def f{depth}(x):\n    return {innermost}\n")


ROWS = "rows = table({" + ", ".join(f'"r{at}": {{"hp": {at}}}' for at in range(1500)) + "})"

HOSTILE = {
    "tower of powers": procedure("x = 9 ** 9 ** 9"),
    "tower at the top": procedure("x = big", "big = 9 ** 9 ** 9"),
    "tower of dice": procedure("x = x ** x ** x ** x"),
    "fractional tower": procedure("x = floor(1.5 ** 1000 * 1.5 ** 700)"),
    "huge rounding": procedure("x = round(x / 7, 10 ** 9)"),
    "huge floor": procedure("x = [1, 2][floor(10.5 ** 300)]"),
    "huge list": procedure("x = len([0] * 10 ** 12)"),
    "huge list by dice": procedure("x = sorted([0, x] * (x * 10 ** 11))[3]"),
    "huge range": procedure("x = sum(range(10 ** 12))"),
    "huge range by a situation": procedure("x = sum(range(n * 10 ** 12))"),
    "huge comprehension": procedure("x = len([1 for a in range(9999) for b in range(9999) if a < 0])"),
    "huge tuple": procedure("x = len((0,) * 10 ** 12)"),
    "huge word": procedure('x = len("a" * 10 ** 12)'),
    "huge choice": procedure("x = choose(range(10 ** 9))", mark='@procedure(maximize="x")'),
    "huge secret choice": procedure(
        "x, y = choose_together(range(9999), range(9999))", mark='@procedure(maximize="x")'
    ),
    "huge pick": procedure("x = pick(range(10 ** 12))"),
    "endless loop": procedure("while True:\n    x += 1"),
    "endless loop of a fixed number": procedure("y = 0\nwhile y >= 0:\n    y += 1"),
    "endless loop after a roll": procedure("while x > 0:\n    x += 1"),
    "endless growth": procedure("y = []\nwhile True:\n    y.append(y)"),
    "endless nesting": procedure("y = ()\nwhile chance(0.5):\n    y = (y, y)"),
    "endless chain of records": procedure(
        "y = None\nwhile chance(0.5):\n    y = record(a=y, b=record(c=y))\nx = y is None"
    ),
    "endless word": procedure('y = "a"\nwhile chance(0.5):\n    y += pick(["a", "b"])\nx = y == "a"'),
    "long silent loops": procedure(nested("for i{at} in range(900):", 4, "x += 1")),
    "long count": procedure("for i in range(10 ** 14):\n    x = (x * 3 + i) % 7"),
    "many rolls": procedure('x = sum(roll("d6") for _ in range(10 ** 14))'),
    "many rolls written out": procedure('y = [roll("d6") for _ in range(9999)]\nx = sum(y)'),
    "many rolls read in order": procedure('y = [roll("d6") for _ in range(9999)]\nx = y[0] - y[-1] + sum(y[::2])'),
    "many rolls sorted": procedure('x = sorted([roll("d6") for _ in range(900)])[450]'),
    "many rolls in turn": procedure('x = max(x - 1, roll("d6"))\n' * 1500),
    "many loops in turn": procedure('while x > 3:\n    x = roll("d6")\nx += roll("d2")\n' * 500),
    "many returns": procedure('if chance(0.1):\n    return {"x": 1}\n' * 900),
    "deep loops": procedure(nested("while chance(0.5):", 19, "x += 1")),
    "loops as deep as allowed": procedure(
        "y = record(a=0)\n" + nested("while chance(0.1) and x < 9:", 8, "x += y.a; y.a = 1")
    ),
    "deep counted loops": procedure(nested("for i{at} in range(3):", 18, 'x += roll("d2")')),
    "deep branches": procedure(nested("if chance(0.5):", 90, "x += 1")),
    "deep brackets": procedure("x = " + "(" * 5000 + "x" + ")" * 5000),
    "long sum": procedure("x = " + " + ".join(["x"] * 9000)),
    "calls that double": calling_twice("x + 1"),
    "calls that double the rolls": calling_twice('x + roll("d2")'),
    "calls that double the tests": calling_twice("x + 1 if x % 3 else x * 2"),
    "a function that is given itself": procedure("x = twice(twice)", "def twice(f):\n    return f(f) + f(f)"),
    "a lambda that is given itself": procedure("f = lambda g: g(g)\nx = f(f)"),
    "doubling list": procedure(doubling("y = [x]", "y = y + y", "x = len(y)")),
    "doubling pool": procedure(doubling('y = pool("2d6")', "y = y + y", "x = len(y)", 200)),
    "doubling deck": procedure(doubling("y = deck([1, 2])", "y.add(y)", "x = y.draw()", 1100)),
    "doubling tuple": procedure(doubling("y = (x,)", "y = (y, y)", "x = y == y")),
    "doubling list of lists": procedure(doubling("y = [x]; z = [x]", "y = [y, y]; z = [z, z]", "x = y == z")),
    "doubling word": procedure(doubling('y = "d6"', "y = y + y", "x = roll(y)")),
    "doubling dice": procedure(doubling('y = pick(["d6", "d4"])', 'y = f"{y}+{y}"', "x = roll(y)", 8)),
    "doubling number": procedure(doubling("", "x = x + x", times=1100)),
    "squaring number": procedure(doubling("", "x = x * x")),
    "tangled choices": procedure(
        doubling("y = x", "x, y = (y if x % 2 else x + y) % 99, (x if y % 3 else y - x) % 99", times=200)
    ),
    "a list in itself": procedure("y = [x]\ny.append(y)\nx = y == y.copy() and y < y.copy()"),
    "a list in itself in a loop": procedure("while chance(0.5):\n    y = [x]\n    y.append(y)\n    x = 1\nx = len(y)"),
    "huge dice": procedure('x = roll("1000000000d1000000000")'),
    "huge dice by dice": procedure('x = roll(f"{x * 10 ** 9}d{x * 10 ** 9}")'),
    "huge pool": procedure('x = pool("1000000000d1000")[5]'),
    "huge pool by times": procedure('x = pool("d1000", times=10 ** 12)[5]'),
    "wide pool": procedure('x = sorted(pool("900d900"), key=lambda die: die * x % 7)[5]'),
    "huge faces": procedure('x = len(faces("d1000000000"))'),
    "huge deck": procedure("x = sum(deck({1: 10 ** 14, 2: 10 ** 14}).draw(10 ** 13))"),
    "wide deck": procedure("x = sum(deck(range(9999)).draw(5000))"),
    "wide deck one by one": procedure("y = deck(range(9999))\nx = y.draw() + y.draw() + y.draw()"),
    "huge subsets": procedure("x = len(subsets(range(60)))"),
    "long subsets": procedure("x = len(subsets([1] * 9999))"),
    "huge dict": procedure("y = {}\nfor i in range(10 ** 6):\n    y[i] = x\nx = len(y)"),
    "huge table sorted": procedure("x = sorted(rows, key=lambda row: row.hp * x % 7)[0].hp", ROWS),
    "huge table against itself": procedure("x = pick(rows).name < pick(rows).name", ROWS),
    "wide format": procedure('refuse(f"{x:999999999999d}")'),
    "wide format by a name": procedure('refuse(f"{1.5:.{10 ** 12}f}")'),
    "format of a function": procedure('x = f"{roll.__globals__}" == "a"'),
    "hidden attribute": procedure("x = ().__class__.__base__"),
    "hidden attribute of a row": procedure('x = rows["r1"].cells', ROWS),
    "hidden keyword": procedure("x = max([1], cx=1, highest=2)"),
    "hidden keyword by a dict": procedure('x = deck([1], **{"column": max})'),
    "import": procedure("", "import os\nos.remove('x')"),
    "import by name": procedure('x = __import__("os")'),
    "evaluation": procedure('x = eval("1")'),
    "objective that runs code": procedure(
        "x = choose([1, 2])", mark="@procedure(maximize=\"__import__('os').getpid()\")"
    ),
    "objective of huge size": procedure(
        "x = choose([1, 2])", mark='@procedure(maximize="len([0] * 10 ** 12) + 9 ** 9 ** 9")'
    ),
    "objective that chooses": procedure(
        "x = choose([1, 2])", mark="@procedure(maximize=\"play()['x'] + choose([1, 2])\")"
    ),
}
