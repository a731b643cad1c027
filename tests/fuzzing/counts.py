"""Writes a random loop of counts and running totals, in which a number is often read twice, as in `turn + turn // 2`.

Passes find the rate at which such a number moves, and must not overlook its second use.
"""

import random
from textwrap import indent


def game_of_counts(seed):
    return _Writer(seed).file()


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def one(self, *options):
        return self.random.choice(options)

    def bent(self, name):
        small = self.one(1, 2, 3, 4)
        return self.one(
            f"{name} // {small + 1}",
            f"{name} % {small + 1}",
            f"({name} {self.one('>', '>=', '==', '<', '!=')} {small}) * {self.one(1, 2, 3)}",
            f"min({name}, {small})",
            f"max({name} - {small}, 0)",
            f"abs({name} - {small})",
            f"({small} if {name} {self.one('> k', '% 2 == 0', '== n', '>= 3')} else {self.one(0, 1)})",
            f"[0, 2, 1, 3][min(max({name}, 0), 3)]",
        )

    def reading(self, name, others):
        """It rises with the name, on the whole."""
        other = self.one(*others)
        plain = name, name, f"{name} + {self.one('n', 'k', 1)}", f"2 * {name}", f"{name} * 1.5", f"{name} + {other}"
        bent = f"{name} + {self.bent(name)}", f"{name} + {self.bent(other)}", f"2 * {name} - min({name}, 3)"
        return self.one(*plain, *bent, bent[0], f"{name} - {name} % 3", f"max({name}, {other})")

    def test(self, name, names):
        compared = self.one(">", ">=", "<", "<=", "==", "!=")
        return f"{self.reading(name, names)} {compared} {self.one(1, 2, 3, 5, 'n', 'n + k', self.one(*names))}"

    def amount(self, names):
        die = self.one('roll("d2")', 'roll("d3")', 'roll("d3") - 1', "chance(p)", '(roll("d4") >= n)')
        name = self.one(*names)
        return self.one(die, die, die, 1, 2, "n", self.bent(name), f"{die} + {self.bent(name)}", f"({die}) * k", name)

    def step(self, name, names):
        amount = self.amount(names)
        change = self.one(
            *[f"{name} += {amount}"] * 5,
            f"{name} -= {amount}",
            f"{name} = min({name} + ({amount}), {self.one(3, 5, 'n + 2')})",
            f"{name} = max({name} - ({amount}), {self.one(0, -2, 'k')})",
            f"{name} = max({name}, {amount})",
            f"{name} = {name} + 1 if chance(p) else 0",
            f"{name} = ({name} + ({amount})) % 3",
            f"{name} = {self.one(f'{name} // 2 + ', f'1 - {name} + ', '')}({amount})",
        )
        if self.random.random() < 0.3:
            test = self.one("chance(p)", self.test(self.one(*names), names), self.test(self.one(*names), names))
            return f"if {test}:\n    {self.one(change, change, change, 'break')}"
        return change

    def loop(self, count, names, inner=None):
        """`count` ends it, by rising to a goal or falling to it."""
        names, goal = [count, *names], self.one(3, 4, 6, 7, "n + 3", "2 * n + k")
        lines = [self.step(name, names) for name in names[1:] if self.random.random() < 0.8]
        lines += [inner] if inner else []
        if self.random.random() < 0.2:
            span = self.one(goal, f"1, {goal}", f"k, {goal}, 2", f"{goal}, 0, -1")
            return f"{count} = 0\nfor {count} in range({span}):\n" + indent("\n".join(lines) or "pass", "    ")
        pace = self.one(1, 1, 1, 2, 'roll("d2")', 'roll("d3")', 'roll("d3") - 1', f"1 + {self.bent(count)}")
        read, rises = self.reading(count, self.one(names, [count], ["n", "k"])), self.random.random() < 0.6
        lines.insert(self.random.randint(0, len(lines)), f"{count} {'+' if rises else '-'}= {pace}")
        test = f"{read} {self.one('<', '<=')} {goal}" if rises else f"{read} {self.one('>', '>=')} {self.one(0, 'k')}"
        test += self.one("", "", "", f" and {self.test(names[-1], names)}", f" and {names[-1]} < 5")
        head = f"while {test}:"
        if self.random.random() < 0.2:
            head, lines = "while True:", [*lines, f"if not ({test}):\n    break"]
        return f"{count} = {self.one(0, 0, 1, 'k') if rises else goal}\n{head}\n" + indent("\n".join(lines), "    ")

    def file(self):
        names = ["gold", "heat"][: self.one(1, 1, 2)]
        inner = self.loop("tries", names[:1]) if self.random.random() < 0.2 else None
        loops = [self.loop("turn", names, inner)] + [self.loop("turn", names)] * (self.random.random() < 0.15)
        names = ["turn", *names]
        shown = [self.one(one, one, self.reading(one, names), self.test(one, names)) for one in names]
        metrics = ", ".join(f'"m{at}": {one}' for at, one in enumerate(self.random.sample(shown, self.one(1, 2))))
        play = "\n".join([f"gold, heat = {self.one(0, 0, 'n')}, {self.one(0, 2)}", *loops, f"return {{{metrics}}}"])
        return f"@procedure\ndef play(n=2, k=1, p=0.5):\n{indent(play, '    ')}\n"
