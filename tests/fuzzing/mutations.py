"""Mangled rule files, in which values turn up where they make no sense."""

import ast
import random
import re
from textwrap import indent

import sims
from sims import OddsmithError
from sims.compiler.language import METHODS, WORDS
from sims.engine.exact.budget import Budget
from tests.fuzzing.programs import program
from tests.making import game_from_text

ODD = """
    None | True | 0 | -1 | 0.5 | 1e15 | 10 ** 14 | "" | "d6" | "d" | "axe" | () | [] | {} | [[]] | [None] | (1, "a")
    max | roll | (lambda v: v) | range(n) | record() | record(hp=[1]) | deck() | deck([1, "a"]) | pool("2d2")
    f"{n}" | f"d{roll('d2')}" | pick([None, "a", 1, (1, 2), [1]]) | pick([[1], [2, 3]]) | pick([{"a": 1}, {2: 3}])
    pick([max, min]) | pick([range(2), range(3)]) | {1: 2} | {"hp": 1} | [record(hp=1)] | roll("d3") / 2 | n | p
    pick([record(hp=1), record(side=[])]) | enumerate([1]) | (1 if chance(0.5) else "a") | [1].append | zip()
"""
ODD_VALUES = [text for line in ODD.strip().splitlines() for text in line.strip().split(" | ")]
HOW = sims.Method(trials=50, horizon=50, budget=Budget(states=2000, edges=20_000, rounds=50, outcomes=20_000))


LINES = [
    "y = WORD(ODD)", "y = WORD(ODD, ODD)", "y = WORD(ODD, KEYWORD=ODD)", "y = WORD(*ODD)", "y = WORD(**ODD)",
    "y = ODD; y.METHOD(ODD)", "y = ODD.METHOD()", "y = ODD; y.METHOD(ODD, ODD)", "y = ODD SIGN ODD", "y = ODD[ODD]",
    "y = ODD[ODD:ODD]", "y = ODD; y[ODD] = ODD", "y = ODD; y.hp = ODD", "y = ODD; y += ODD", "y, *z = ODD",
    "y = ODD.hp",
    "y = {ODD: ODD}", "y = {v: ODD for v in ODD}", "y = [u for u, v in ODD if ODD]", "z = ODD; y = f'd{z}'",
    "y = ODD\nwhile chance(0.5):\n    y = ODD", "y = [ODD]\nwhile len(y) < 3 and chance(0.5):\n    y.append(ODD)",
    "y = 0\nfor y in ODD:\n    track(y=y)", "y = ODD if chance(0.5) else ODD", "y = choose([ODD, ODD])", "y = ODD(ODD)",
]  # fmt: skip
READINGS = ["y", "1", "bool(y)", "y == ODD", "len(y)", "sum(y)", "roll(y)", "y in [ODD]"]
SIGNS = ["+", "*", "**", "%", "==", "<", "in", "is", "and", "or"]
KEYWORDS = ["key", "default", "times", "copies", "reverse", "start", "opponent"]


def mutated(seed):
    return _swapped(seed) if seed % 50 == 0 else _nonsense(seed)


def _nonsense(seed):
    """A line or two that put any values to any use."""
    luck = random.Random(seed)
    parts = {"WORD": list(WORDS), "METHOD": METHODS, "SIGN": SIGNS, "KEYWORD": KEYWORDS}
    parts["ODD"] = [f"({text})" for text in ODD_VALUES]
    lines = f"{luck.choice(LINES)}\nreturn {{'x': {luck.choice(READINGS)}}}"
    lines = re.sub("KEYWORD|WORD|METHOD|SIGN|ODD", lambda found: luck.choice(parts[found[0]]), lines)
    return '@procedure(maximize="x")\ndef play(n=2, p=0.5):\n' + indent(lines, "    ")


def _swapped(seed):
    """A random file, with one part swapped for something else."""
    luck, tree = random.Random(seed), ast.parse(program(seed))
    lines = ast.Module(tree.body[-1].body, [])
    places = [node for node in ast.walk(lines) if isinstance(getattr(node, "ctx", ast.Load()), ast.Load)]
    parts = [node for node in places if isinstance(node, ast.expr)]

    def other():
        return luck.choice([*ODD_VALUES, *(f"({ast.unparse(luck.choice(parts))})" for _ in range(20))])

    def some():
        return ", ".join(other() for _ in range(luck.choice([0, 1, 1, 1, 2, 2, 3])))

    def replacement():
        keyword = luck.choice(KEYWORDS)
        forms = [
            other(),
            f"{luck.choice(list(WORDS))}({some()})",
            f"{luck.choice(list(WORDS))}({other()}, {keyword}={other()})",
            f"({other()}).{luck.choice(METHODS)}({some()})",
            f"({other()})[{other()}]",
            f"({other()}) {luck.choice(SIGNS)} ({other()})",
        ]
        return ast.parse(luck.choices(forms, [3, 4, 1, 3, 1, 2])[0], mode="eval").body

    class Swap(ast.NodeTransformer):
        def visit(self, node):
            return (
                replacement()
                if node is target
                else node
                if isinstance(node, ast.JoinedStr)
                else self.generic_visit(node)
            )

    target = luck.choice(parts)
    return ast.unparse(Swap().visit(tree))


def try_out(text):
    """Anything but a result or a clear error is raised."""
    try:
        procedure = game_from_text("mangled.py", text).procedure("play")()
        result = sims.evaluate(procedure, how=HOW)
        for name in result:
            result[name].values.tolist()
        sims.trace(procedure, max_steps=50)
    except OddsmithError:
        return "refused"
    return "played"
