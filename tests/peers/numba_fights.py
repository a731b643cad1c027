"""Tuned one-thread numba loops for the sample games whose states rarely coincide.

Each plays one trial at a time, in registers and small arrays, with an inline SplitMix64. An attack is one look-up in a
table of the damage of all its throws, misses included, so that no branch depends on a die.
"""

import itertools

import numpy as np
from numba import njit, uint64

from tests.peers.numba_models import GOLDEN, _mix

LOW = np.uint64(0xFFFFFFFF)
HALF = np.uint64(32)
WAYS = 2560  # room for all the throws of an attack
STUNS, POISONS, HEALS = 1, 2, 3


def _attacks(attackers, defences):
    """For each (bonus, dice, sides, plus) against each defence, the damage of every throw; and their number."""
    damage, ways = np.zeros((len(attackers), len(defences), WAYS), np.int8), np.zeros(len(attackers), np.uint64)
    for place, (bonus, dice, sides, plus) in enumerate(attackers):
        totals = [sum(faces) + plus for faces in itertools.product(range(1, sides + 1), repeat=dice)]
        ways[place] = 20 * len(totals)
        for target, defence in enumerate(defences):
            throws = [total * (natural + bonus >= defence) for natural in range(1, 21) for total in totals]
            damage[place, target, : len(throws)] = throws
    return damage, ways


@njit(inline="always")
def _volley(counter, first, target, left, damage, ways, full):
    """Those from `first` on attack the enemy in front, who has `left` hit points. `full` has room past the last."""
    for attacker in range(first, 4):
        counter += GOLDEN
        left -= damage[attacker, target, ((_mix(counter) >> HALF) * ways[attacker]) >> HALF]
        falls = left <= 0
        target += falls
        left = full[target] if falls else left
    return counter, target, left


@njit
def _play_parties(trials, seed, heroes, hero_damage, hero_ways, monsters, monster_damage, monster_ways):
    counter, won = _mix(uint64(seed)), 0
    for _ in range(trials):
        hero, monster, hero_left, monster_left = 0, 0, heroes[0], monsters[0]
        while hero < 4 and monster < 4:
            counter, monster, monster_left = _volley(
                counter, hero, monster, monster_left, hero_damage, hero_ways, monsters
            )
            counter, hero, hero_left = _volley(counter, monster, hero, hero_left, monster_damage, monster_ways, heroes)
        won += monster == 4
    return won / trials


def party_won(trials, *, seed=1):
    """The share won of party.py, which party.toml also plays. A fifth place takes the spare blows."""
    heroes = _attacks([(7, 1, 8, 4), (7, 2, 6, 4), (5, 1, 8, 3), (6, 2, 10, 0)], [13, 13, 13, 13, 99])
    monsters = _attacks([(5, 1, 12, 3)] * 4, [17, 14, 16, 12, 99])
    return _play_parties(trials, seed, np.array([38, 27, 31, 22, 1]), *heroes, np.array([30, 30, 30, 30, 1]), *monsters)


@njit(inline="always")
def _take_turns(counter, attackers, many, defenders, standing, hp, damage, ways):
    """Each attacks one of the `standing` defenders at random. One that falls gives its place to the last."""
    for turn in range(many):
        counter += GOLDEN
        bits, attacker = _mix(counter), attackers[turn]
        place = ((bits & LOW) * uint64(standing)) >> HALF
        target = defenders[place]
        hp[target] -= damage[attacker, target, ((bits >> HALF) * ways[attacker]) >> HALF]
        if hp[target] <= 0:
            standing -= 1
            if not standing:
                break
            for later in range(place, standing):  # the order of turns is kept
                defenders[later] = defenders[later + 1]
    return counter, standing


@njit
def _play_delves(trials, seed, full, fights, damage, ways):
    counter, survivors, hp_left = _mix(uint64(seed)), 0, 0
    hp, party, foes = full.copy(), np.empty(4, np.uint64), np.empty(4, np.uint64)
    for _ in range(trials):
        for creature in range(len(full)):
            hp[creature] = full[creature]
        for hero in range(4):
            party[hero] = hero
        heroes = 4
        for fight in range(3):
            monsters = fights[fight + 1] - fights[fight]
            for foe in range(monsters):
                foes[foe] = fights[fight] + foe
            while heroes and monsters:
                counter, monsters = _take_turns(counter, party, heroes, foes, monsters, hp, damage, ways)
                counter, heroes = _take_turns(counter, foes, monsters, party, heroes, hp, damage, ways)
        survivors += heroes
        for hero in range(4):
            hp_left += max(hp[hero], 0)
    return survivors / trials, hp_left / trials


def delve(trials, *, seed=1):
    """The mean survivors and hit points left of dungeon.py."""
    party = [(28, 17, (5, 1, 8, 3)), (22, 16, (4, 1, 6, 2)), (18, 14, (6, 2, 6, 2)), (14, 12, (5, 1, 10, 0))]
    goblin, orc, ogre = (7, 13, (4, 1, 6, 2)), (15, 13, (5, 1, 12, 3)), (59, 11, (6, 2, 8, 4))
    hp, defences, attacks = zip(*party, *[goblin] * 4, orc, orc, goblin, ogre, strict=True)
    return _play_delves(trials, seed, np.array(hp), np.array([4, 8, 11, 12]), *_attacks(attacks, defences))


@njit
def _play_treks(trials, seed, miles, hp, covers, meets, foes, damage, ways):
    counter, arrived, days, fights = _mix(uint64(seed)), 0, 0, 0
    for _ in range(trials):
        covered, party = 0, hp
        while covered < miles and party > 0:
            counter += GOLDEN
            day = ((_mix(counter) >> HALF) * uint64(len(meets))) >> HALF
            days += 1
            covered += covers[day]
            met = meets[day]
            fights += met > 0
            foe = foes[met]
            while foe > 0 and party > 0:
                counter += GOLDEN
                bits = _mix(counter)
                foe -= damage[0, 0, ((bits >> HALF) * ways[0]) >> HALF]
                party -= damage[met, 0, ((bits & LOW) * ways[met]) >> HALF] * (foe > 0)
        arrived += party > 0
    return arrived / trials, days / trials, fights / trials


def trek(trials, *, seed=1, miles=60, hp=16):
    """The share that arrive, and the mean days and fights, of wilds.py."""
    days = list(itertools.product([(12, 0)] * 3 + [(8, 1)] * 2 + [(4, 2)], range(1, 13)))
    covers = np.array([covered for (covered, _), _ in days])
    meets = np.array([sum(die + danger >= least for least in (9, 12, 14)) for (_, danger), die in days], np.uint64)
    attacks = _attacks([(3, 1, 8, 0), (0, 1, 4, 0), (0, 1, 6, 0), (0, 2, 6, 0)], [11])
    return _play_treks(trials, seed, miles, hp, covers, meets, np.array([0, 6, 10, 18]), *attacks)


@njit
def _play_skirmishes(trials, seed, full, speeds, damage, ways):
    counter, won, rounds = _mix(uint64(seed)), 0, 0
    hp, order, ranks = full.copy(), np.empty(4, np.uint64), np.empty(4, np.int64)
    for _ in range(trials):
        counter += GOLDEN
        bits = _mix(counter) >> HALF
        for one in range(4):
            bits = (bits & LOW) * uint64(6)
            hp[one], ranks[one] = full[one], 4 * (np.int64(bits >> HALF) + speeds[one]) - one
        for one in range(4):
            mine = ranks[one]
            order[(ranks[0] > mine) + (ranks[1] > mine) + (ranks[2] > mine) + (ranks[3] > mine)] = one
        while (hp[0] + hp[1] > 0) & (hp[2] + hp[3] > 0):
            rounds += 1
            for turn in range(4):
                counter += GOLDEN
                attacker = order[turn]
                first = (attacker & uint64(2)) ^ uint64(2)
                # Less one and without a sign, the fallen have the most.
                target = first + uint64(uint64(hp[first + uint64(1)] - 1) < uint64(hp[first] - 1))
                dealt = damage[attacker, target, ((_mix(counter) >> HALF) * ways[attacker]) >> HALF]
                hp[target] = max(hp[target] - dealt * (hp[attacker] > 0), 0)
        won += hp[0] + hp[1] > 0
    return won / trials, rounds / trials


def skirmish(trials, *, seed=1):
    """The share won, and the mean rounds, of skirmish.py."""
    attacks = _attacks([(4, 1, 6, 0), (5, 1, 6, 0), (4, 1, 6, 1), (3, 1, 4, 0)], [15, 12, 13, 13])
    return _play_skirmishes(trials, seed, np.array([9, 6, 8, 5]), np.array([0, 2, 0, 1]), *attacks)


@njit(inline="always")
def _fallen(side, standing, place):
    """The order of turns is kept."""
    for later in range(place, standing - 1):
        side[later] = side[later + 1]
    return standing - 1


@njit(inline="always")
def _war_turns(counter, friends, many, foes, standing, hp, poison, stunned, powers, damage, ways):
    turn = 0
    while turn < many:
        one = friends[turn]
        sick = poison[one] > 0
        poison[one] -= sick
        hp[one] -= 2 * sick
        if hp[one] <= 0:
            many = _fallen(friends, many, turn)
            continue
        turn += 1
        if stunned[one] or not standing:
            stunned[one] = False
            continue
        counter += GOLDEN
        bits = _mix(counter)
        if powers[one] == HEALS:
            weakest = friends[0]
            for place in range(1, many):
                weakest = friends[place] if hp[friends[place]] < hp[weakest] else weakest
            if hp[weakest] < 10:
                hp[weakest] += 1 + np.int64(((bits >> HALF) * uint64(6)) >> HALF)
                continue
        place, throw = ((bits & LOW) * uint64(standing)) >> HALF, ((bits >> HALF) * ways[one]) >> HALF
        target = foes[place]
        dealt = damage[one, target, throw]
        hp[target] -= dealt
        poison[target] = 3 if (dealt > 0) & (powers[one] == POISONS) else poison[target]
        # Throws are in order of their natural roll, and 17 always hits.
        stunned[target] |= (powers[one] == STUNS) & (throw * uint64(5) >= ways[one] * uint64(4))
        if hp[target] <= 0:
            standing = _fallen(foes, standing, np.int64(place))
    return counter, many, standing


@njit
def _play_warbands(trials, seed, full, powers, damage, ways):
    counter, won, rounds = _mix(uint64(seed)), 0, 0
    hp, poison, stunned = full.copy(), np.zeros(10, np.int64), np.zeros(10, np.bool_)
    party, foes = np.empty(5, np.uint64), np.empty(5, np.uint64)
    for _ in range(trials):
        for one in range(10):
            hp[one], poison[one], stunned[one] = full[one], 0, False
        for one in range(5):
            party[one], foes[one] = one, 5 + one
        heroes, monsters = 5, 5
        while heroes and monsters:
            rounds += 1
            counter, heroes, monsters = _war_turns(
                counter, party, heroes, foes, monsters, hp, poison, stunned, powers, damage, ways
            )
            counter, monsters, heroes = _war_turns(
                counter, foes, monsters, party, heroes, hp, poison, stunned, powers, damage, ways
            )
        won += heroes > 0
    return won / trials, rounds / trials


def warbands(trials, *, seed=1):
    """The share won, and the mean rounds, of warbands.py."""
    heroes = [(34, 17, (6, 1, 8, 3), 0), (26, 15, (6, 1, 6, 3), STUNS), (22, 14, (7, 2, 6, 0), POISONS)]
    heroes += [(24, 15, (4, 1, 6, 1), HEALS), (16, 12, (6, 2, 8, 0), 0)]
    ogre, spider, orc = (48, 11, (5, 2, 8, 2), STUNS), (18, 13, (5, 1, 6, 1), POISONS), (24, 13, (5, 1, 12, 2), 0)
    hp, defences, attacks, powers = zip(*heroes, ogre, spider, spider, orc, orc, strict=True)
    return _play_warbands(trials, seed, np.array(hp), np.array(powers), *_attacks(attacks, defences))


@njit
def _play_decks(trials, seed, goal, start, coins_of, draws_of, buys, points_of):
    """One array holds the draw pile, then the hand, then the discards. A card that is drawn changes places."""
    counter, turns, sizes = _mix(uint64(seed)), 0, 0
    cards = np.empty(1024, np.uint8)
    for _ in range(trials):
        for place in range(10):
            cards[place] = start[place]
        pile, size, points = uint64(10), uint64(10), 3
        while points < goal:
            turns += 1
            coins, draws, held = 0, 5, uint64(0)
            while draws and held < size:
                if not pile:  # the hand goes to the far end, and the rest are the new pile
                    for place in range(min(held, size - held)):
                        far = size - uint64(1) - uint64(place)
                        cards[place], cards[far] = cards[far], cards[place]
                    pile = size - held
                counter += GOLDEN
                drawn = ((_mix(counter) >> HALF) * pile) >> HALF
                pile, held, card = pile - uint64(1), held + uint64(1), cards[drawn]
                cards[drawn], cards[pile] = cards[pile], card
                coins += coins_of[card]
                draws += draws_of[card] - 1
            bought = buys[min(coins, 8)]
            cards[size] = bought
            size += uint64(coins >= 3)
            points += points_of[bought]
        sizes += np.int64(size)
    return turns / trials, sizes / trials


def deck_builder(trials, *, seed=1, goal=27):
    """The mean turns and size of deck_builder.py. Its cards are numbered in the order of their table."""
    coins, draws, points = np.array([[0, 3, 1, 2, 0, 1], [0, 0, 1, 0, 0, 0], [6, 0, 0, 0, 1, 0]])
    start, buys = np.array([4] * 3 + [5] * 7, np.uint8), np.array([5, 5, 5, 3, 3, 2, 1, 1, 0], np.uint8)
    return _play_decks(trials, seed, goal, start, coins, draws, buys, points)


@njit
def _play_towers(trials, seed, full, start, damage_of, block_of, sweep_of, wound):
    """One array holds the draw pile and then the discards, so a reshuffle only moves the mark between them."""
    counter, wins, turns = _mix(uint64(seed)), 0, 0
    cards = np.empty(256, np.uint8)
    for _ in range(trials):
        pile = size = uint64(len(start))
        for place in range(len(start)):
            cards[place] = start[place]
        hp, first, second, third = full, 18, 24, 36
        while (hp > 0) & ((first > 0) | (second > 0) | (third > 0)):
            turns += 1
            block = 0
            for _ in range(3):
                pile = pile if pile else size
                counter += GOLDEN
                drawn = ((_mix(counter) >> HALF) * pile) >> HALF
                pile, card = pile - uint64(1), cards[drawn]
                cards[drawn], cards[pile] = cards[pile], card
                damage, sweep = damage_of[card], sweep_of[card]
                block += block_of[card]
                third -= sweep + damage * ((first <= 0) & (second <= 0))
                second -= sweep + damage * ((first <= 0) & (second > 0))
                first -= sweep + damage * (first > 0)
            counter += GOLDEN
            dice = np.int64(_mix(counter))  # three bits are a d8
            blow = (first > 0) * (2 + (dice & 7)) + (second > 0) * (2 + (dice >> 3 & 7))
            blow = max(blow + (third > 0) * (2 + (dice >> 6 & 7)) - block, 0)
            hp -= blow
            cards[size] = wound
            size += uint64(blow >= 8)
        wins += hp > 0
    return wins / trials, turns / trials


def tower(trials, *, seed=1, hp=45):
    """The chance to win tower.py, and its mean turns. Its cards are numbered in the order of their table."""
    damage, block, sweep = np.array([[6, 0, 4, 0, 12, 0], [0, 5, 3, 0, 0, 0], [0, 0, 0, 3, 0, 0]])
    return _play_towers(trials, seed, hp, np.arange(5, dtype=np.uint8).repeat([5, 4, 2, 2, 1]), damage, block, sweep, 5)
