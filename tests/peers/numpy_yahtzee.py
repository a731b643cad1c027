"""Yahtzee alone, without bonuses, by a recursion over the sets of unused boxes that is written for this one game."""

from collections import Counter
from itertools import combinations, combinations_with_replacement, product

import numpy as np

FACES = range(1, 7)


def _points(dice):
    sizes, faces = sorted(Counter(dice).values()), set(dice)
    runs = [any(faces >= set(range(low, low + length)) for low in FACES) for length in (4, 5)]
    alike = [sum(dice) * (sizes[-1] >= 3), sum(dice) * (sizes[-1] >= 4), 25 * (sizes == [2, 3])]
    return [
        *(face * dice.count(face) for face in FACES),
        *alike,
        30 * runs[0],
        40 * runs[1],
        50 * (sizes == [5]),
        sum(dice),
    ]


def best_mean():
    hands = {hand: place for place, hand in enumerate(combinations_with_replacement(FACES, 5))}
    every_keep = (kept for size in range(6) for kept in combinations_with_replacement(FACES, size))
    keeps = {kept: place for place, kept in enumerate(every_keep)}
    throws = [Counter(tuple(sorted(dice)) for dice in product(FACES, repeat=count)) for count in range(6)]
    odds = np.zeros((len(keeps), len(hands)))
    for kept, place in keeps.items():
        for thrown, ways in throws[5 - len(kept)].items():
            odds[place, hands[tuple(sorted(kept + thrown))]] = ways / 6 ** (5 - len(kept))
    options = np.array([[keeps[kept] for size in range(6) for kept in combinations(hand, size)] for hand in hands])
    points, unused = np.array(list(map(_points, hands)), float), np.arange(2**13)
    sizes, future = sum(unused >> box & 1 for box in range(13)), np.zeros(2**13)
    for size in range(1, 14):
        sets = unused[sizes == size]
        values = np.full((len(hands), len(sets)), -np.inf)
        for box in range(13):
            after = np.where(sets >> box & 1, future[sets & ~(1 << box)], -np.inf)
            np.maximum(values, points[:, box, None] + after, out=values)
        for _ in range(2):
            by_keep = odds @ values
            for option in options.T:
                np.maximum(values, by_keep[option], out=values)
        future[sets] = odds[0] @ values
    return future[-1]
