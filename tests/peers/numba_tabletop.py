"""Tuned one-thread numba loops for board and card games, as in `numba_fights`.

One word of random bits gives several dice: each takes the top of the word, and leaves the rest for the next. The
tables are globals, which numba compiles as constants. An index without a sign spares the check for a negative one.
"""

import numpy as np
from numba import int64, njit, uint64

from tests.peers.numba_fights import HALF
from tests.peers.numba_models import GOLDEN, _mix


@njit(inline="always")
def _word(counter):
    """The next counter, and its 64 random bits."""
    counter += GOLDEN
    return counter, _mix(counter)


@njit(inline="always")
def _below(bits, limit):
    """The bits that are left, and a number from 0 to `limit` - 1."""
    return bits * uint64(limit), int64(((bits >> HALF) * uint64(limit)) >> HALF)


@njit(inline="always")
def _roll(bits, count, sides):
    """The bits that are left, and the total of the dice."""
    total = count
    for _ in range(count):
        bits, face = _below(bits, sides)
        total += face
    return bits, total


def _goals(most):
    """For each number of dice up to `most`, the goals of every throw. A die is a digit in base 3, and 0 scores."""
    scores = np.arange(3**most) // 3 ** np.arange(most)[:, None] % 3 == 0
    return np.array([scores[:count].sum(axis=0) for count in range(most + 1)], np.int8)


RATINGS = np.array([6, 5, 5, 4, 4, 3])
GOALS = _goals(8)
THROWS = GOALS.shape[1]


@njit(error_model="numpy")
def _play_seasons(trials, seed):
    counter, wins, tops, gaps = _mix(uint64(seed)), 0, 0, 0
    points, difference, form = np.zeros(6, np.int64), np.zeros(6, np.int64), np.zeros(6, np.int64)
    for _ in range(trials):
        points[:], difference[:], form[:] = 0, 0, 0
        for home in range(6):
            for away in range(6):
                if home == away:
                    continue
                counter, bits = _word(counter)
                bits, home_throw = _below(bits, THROWS)
                bits, away_throw = _below(bits, THROWS)
                scored = int64(GOALS[uint64(RATINGS[home] + 1 + form[home]), uint64(home_throw)])
                margin = scored - GOALS[uint64(RATINGS[away] + form[away]), uint64(away_throw)]
                difference[home] += margin
                difference[away] -= margin
                points[home] += 3 * (margin > 0) + (margin == 0)
                points[away] += 3 * (margin < 0) + (margin == 0)
                result = int(margin > 0) - int(margin < 0)
                form[home], form[away] = result, -result
        rival, top, bottom = -9999, points[0], points[0]
        for team in range(1, 6):
            rival = max(rival, 1000 * points[team] + difference[team])
            top, bottom = max(top, points[team]), min(bottom, points[team])
        wins += 1000 * points[0] + difference[0] >= rival
        tops += top
        gaps += top - bottom
    return wins / trials, tops / trials, gaps / trials


def league(trials, *, seed=1):
    """The share that the favourite wins, and the mean top score and gap, of league.py."""
    return _play_seasons(trials, seed)


# Cards are numbered in the order of their table, which is also the order of their costs.
SCOUT, VIPER = 0, 1
COSTS = np.array([0, 0, 1, 2, 3, 4, 5, 7])
TRADE, COMBAT, HEAL = np.array([[1, 0, 2, 0, 2, 4, 0, 0], [0, 1, 0, 3, 1, 0, 6, 8], [0, 0, 0, 0, 2, 0, 0, 3]])
EFFECTS = TRADE + (COMBAT << 8) + (HEAL << 16)
SUPPLY = np.arange(8).repeat([0, 0, 6, 8, 6, 4, 5, 3])


@njit(inline="always")
def _deal(bits, supply, unsold):
    """The card goes just past those still unsold, so the supply is whole for the next game."""
    bits, place = _below(bits, unsold)
    card = supply[place]
    supply[place], supply[unsold - 1] = supply[unsold - 1], card
    return bits, unsold - 1, card


@njit(error_model="numpy")
def _play_traders(trials, seed):
    """A player's card is its three effects, a byte each, so one sum totals a hand."""
    counter, wins, rounds = _mix(uint64(seed)), 0, 0
    supply, row, hand = SUPPLY.copy(), np.zeros(5, np.int64), np.zeros(5, np.int64)
    library, discard = np.zeros((2, 64), np.int64), np.zeros((2, 64), np.int64)
    in_library, in_discard, life = np.zeros(2, np.int64), np.zeros(2, np.int64), np.zeros(2, np.int64)
    for _ in range(trials):
        counter, bits = _word(counter)
        unsold = len(SUPPLY)
        for place in range(5):
            bits, unsold, row[place] = _deal(bits, supply, unsold)
        for player in range(2):
            for place in range(10):
                library[player, place] = EFFECTS[SCOUT] if place < 8 else EFFECTS[VIPER]
            in_library[player], in_discard[player], life[player] = 10, 0, 40
        turns = 0
        while life[0] > 0 and life[1] > 0:
            player = turns & 1
            turns += 1
            counter, bits = _word(counter)
            left, spent, effects = in_library[player], in_discard[player], 0
            for held in range(5):
                if left == 0:
                    for place in range(spent):
                        library[player, place] = discard[player, place]
                    left, spent = spent, 0
                bits, drawn = _below(bits, left)
                left -= 1
                card = library[player, uint64(drawn)]
                library[player, uint64(drawn)] = library[player, uint64(left)]
                hand[held] = card
                effects += card
            life[1 - player] -= (effects >> 8) & 255
            life[player] += effects >> 16
            money, best = effects & 255, 0
            for place in range(5):  # an offer is 8 × its card + its place
                card = row[place]
                best = max(best, 8 * card + place if COSTS[uint64(card)] <= money else 0)
            if best >= 8:
                discard[player, spent] = EFFECTS[best >> 3]
                spent += 1
                card = SCOUT  # stands for an empty place, and is never bought
                if unsold:
                    bits, unsold, card = _deal(bits, supply, unsold)
                row[best & 7] = card
            for held in range(5):
                discard[player, uint64(spent + held)] = hand[held]
            in_library[player], in_discard[player] = left, spent + 5
        wins += life[1] <= 0
        rounds += (turns + 1) >> 1
    return wins / trials, rounds / trials


def star_traders(trials, *, seed=1):
    """The share that the first player wins, and the mean rounds, of star_traders.py."""
    return _play_traders(trials, seed)


# A foe's kind is its face of the d6, from 0. The last kind hits with a second die.
FOE_HP = np.array([5, 5, 5, 9, 9, 18])
FOE_SIDES = np.array([4, 4, 4, 6, 6, 6])


@njit(error_model="numpy")
def _play_gates(trials, seed):
    """The queue runs from `head` to `tail`. Places past it take spare shots, and foes who may not arrive."""
    counter, held, kills, waiting = _mix(uint64(seed)), 0, 0, 0
    hp, kinds = np.zeros(64, np.int64), np.zeros(64, np.int64)
    for _ in range(trials):
        counter, bits = _word(counter)
        for place in range(3):
            bits, kind = _below(bits, 6)
            kinds[place], hp[place] = kind, FOE_HP[kind]
        head, tail, gate = 0, 3, 90
        for _hour in range(20):
            counter, bits = _word(counter)
            for _archer in range(3):
                bits, aim = _below(bits, 3)
                bits, face = _below(bits, 8)
                left = hp[uint64(head)] - (face + 1) * (aim > 0)
                hp[uint64(head)] = left
                head += (left <= 0) & (head < tail)
            for place in range(2):
                kind = kinds[uint64(head + place)]
                bits, first = _below(bits, FOE_SIDES[uint64(kind)])
                bits, second = _below(bits, 6)
                gate -= (first + 1 + (second + 1) * (kind == 5)) * (head + place < tail)
            bits, arrivals = _below(bits, 3)
            for place in range(2):
                bits, kind = _below(bits, 6)
                kinds[uint64(tail + place)], hp[uint64(tail + place)] = kind, FOE_HP[uint64(kind)]
            tail = min(tail + arrivals, head + 8)
            if gate <= 0:
                break
        held += gate > 0
        kills += head
        waiting += tail - head
    return held / trials, kills / trials, waiting / trials


def gatehouse(trials, *, seed=1):
    """The share held, and the mean kills and foes waiting, of gatehouse.py."""
    return _play_gates(trials, seed)


FIGHTER, ROGUE, CLERIC, WIZARD = range(4)
HERO_HP = np.array([44, 31, 35, 24])
HERO_AC = np.array([18, 15, 17, 12])
LICH_AC, SKELETON_AC = 17, 13
NOBODY = 999


@njit(inline="always")
def _attack(bits, bonus, count, sides, plus, defence):
    """The damage of an attack, without a branch. A natural 20 rolls twice, and beats every defence here."""
    bits, natural = _roll(bits, 1, 20)
    bits, first = _roll(bits, count, sides)
    bits, second = _roll(bits, count, sides)
    return (first + plus + (second + plus) * (natural == 20)) * (natural + bonus >= defence)


@njit(error_model="numpy")
def _play_raids(trials, seed):
    counter, won, rounds, survivors = _mix(uint64(seed)), 0, 0, 0
    hp, party, skeletons = HERO_HP.copy(), np.zeros(4, np.int64), np.zeros(5, np.int64)
    for _ in range(trials):
        for hero in range(4):
            hp[hero], party[hero] = HERO_HP[hero], hero
        lich, raised, heals, blasts, standing = 110, 0, 3, 2, 4
        while lich > 0 and standing > 0:
            rounds += 1
            if hp[FIGHTER] > 0:
                counter, bits = _word(counter)
                if raised:
                    skeletons[0] -= _attack(bits, 7, 2, 6, 4, SKELETON_AC)
                    if skeletons[0] <= 0:
                        raised -= 1
                        skeletons[0], skeletons[1], skeletons[2] = skeletons[1], skeletons[2], skeletons[3]
                else:
                    lich -= _attack(bits, 7, 2, 6, 4, LICH_AC)
            if hp[ROGUE] > 0:
                counter, bits = _word(counter)
                lich -= _attack(bits, 7, 3, 6, 3, LICH_AC)
            if hp[CLERIC] > 0:
                counter, bits = _word(counter)
                weakest = NOBODY  # or 4 × hit points + the hero
                if heals:
                    for hero in range(4):
                        hurt = (hp[hero] > 0) & (hp[hero] < HERO_HP[hero] >> 1)
                        weakest = min(weakest, 4 * hp[hero] + hero if hurt else NOBODY)
                if weakest < NOBODY:
                    patient = weakest & 3
                    bits, healed = _roll(bits, 2, 8)
                    hp[patient] = min(HERO_HP[patient], hp[patient] + healed + 3)
                    heals -= 1
                else:
                    lich -= _attack(bits, 5, 1, 8, 2, LICH_AC)
            if hp[WIZARD] > 0:
                counter, bits = _word(counter)
                if blasts and raised >= 2:
                    bits, blast = _roll(bits, 6, 6)
                    blasts -= 1
                    kept = 0
                    for place in range(raised):
                        bits, save = _roll(bits, 1, 20)
                        skeletons[kept] = skeletons[place] - (blast >> (save >= 12))
                        kept += skeletons[kept] > 0
                    raised = kept
                    bits, save = _roll(bits, 1, 20)
                    lich -= blast >> (save >= 12)
                else:
                    lich -= _attack(bits, 6, 2, 10, 0, LICH_AC)
            if lich > 0:
                for foe in range(raised + 1):  # the lich goes first
                    counter, bits = _word(counter)
                    bits, place = _below(bits, standing)
                    target = uint64(party[uint64(place)])
                    if foe == 0:
                        hp[target] -= _attack(bits, 9, 4, 8, 0, HERO_AC[target])
                    else:
                        hp[target] -= _attack(bits, 4, 1, 6, 2, HERO_AC[target])
                    if hp[target] <= 0:
                        standing -= 1
                        party[place] = party[standing]
                        if standing == 0:
                            break
                if raised < 4:
                    skeletons[raised] = 13
                    raised += 1
        won += lich <= 0
        survivors += standing
    return won / trials, rounds / trials, survivors / trials


def boss_raid(trials, *, seed=1):
    """The share won, and the mean rounds and heroes standing, of boss_raid.py."""
    return _play_raids(trials, seed)


@njit(error_model="numpy")
def _play_floods(trials, seed):
    """The town is rows and columns 1 to 5. A border takes the water that spills over its edge."""
    counter, saved, all_water, all_breaches = _mix(uint64(seed)), 0, 0, 0
    water = np.zeros((7, 8), np.int8)
    for _ in range(trials):
        water[:] = 0
        breaches = 0
        for _turn in range(15):
            counter, bits = _word(counter)
            for _surge in range(3):
                bits, x = _roll(bits, 1, 5)
                bits, y = _roll(bits, 1, 5)
                if water[x, y] < 2:
                    water[x, y] += 1
                else:
                    breaches += 1
                    water[x - 1, y] = min(2, water[x - 1, y] + 1)
                    water[x + 1, y] = min(2, water[x + 1, y] + 1)
                    water[x, y - 1] = min(2, water[x, y - 1] + 1)
                    water[x, y + 1] = min(2, water[x, y + 1] + 1)
            bits, effort = _below(bits, 3)
            rank = 0  # by depth, and then the first row
            for x in range(1, 6):
                depth = water[x, 1] + water[x, 2] + water[x, 3] + water[x, 4] + water[x, 5]
                rank = max(rank, 8 * depth + 7 - x)
            worst = 7 - (rank & 7)
            for y in range(1, 6):
                water[worst, y] = max(0, water[worst, y] - (effort > 0))
            if breaches >= 4:
                break
        left = 0
        for x in range(1, 6):
            for y in range(1, 6):
                left += water[x, y]
        saved += breaches < 4
        all_water += left
        all_breaches += breaches
    return saved / trials, all_water / trials, all_breaches / trials


def flood(trials, *, seed=1):
    """The share saved, and the mean water and breaches, of flood.py."""
    return _play_floods(trials, seed)


PRICES = np.array([0, 60, 60, 0, 100, 120, 0, 140, 160, 0, 180, 200, 0, 220, 260, 0, 300, 400])
WINDFALLS = np.array([-50, -20, 0, 20, 50])
SQUARES = len(PRICES)
BANK = -1


@njit(error_model="numpy")
def _play_landlords(trials, seed):
    """A player in debt is out. Where no rent is due, a rent of 0 is paid."""
    counter, bankrupt, richest, first_cash = _mix(uint64(seed)), 0, 0, 0
    owners, squares, cash = np.zeros(SQUARES, np.int64), np.zeros(3, np.int64), np.zeros(3, np.int64)
    for _ in range(trials):
        owners[:], squares[:], cash[:] = BANK, 0, 600
        for _round in range(30):
            counter, bits = _word(counter)
            for player in range(3):
                purse = cash[player]
                if purse < 0:
                    continue
                bits, steps = _roll(bits, 2, 6)
                square = squares[player] + steps
                lapped = square >= SQUARES
                square -= SQUARES * lapped
                purse += 40 * lapped
                squares[player] = square
                price, owner = PRICES[uint64(square)], owners[uint64(square)]
                bits, card = _below(bits, 5)
                purse += WINDFALLS[uint64(card)] * (price == 0)
                buys = (price > 0) & (owner < 0) & (purse >= price + 50)
                owners[uint64(square)] = player if buys else owner
                rent = (price >> 1) * ((owner >= 0) & (owner != player))
                cash[uint64(max(owner, 0))] += rent
                purse -= rent + price * buys
                cash[player] = purse
                if purse < 0:
                    for street in range(SQUARES):
                        if owners[street] == player:
                            owners[street] = BANK
        bankrupt += (cash[0] < 0) + (cash[1] < 0) + (cash[2] < 0)
        richest += max(cash[0], cash[1], cash[2])
        first_cash += cash[0]
    return bankrupt / trials, richest / trials, first_cash / trials


def landlord(trials, *, seed=1):
    """The mean bankrupts, the richest player's cash and the first player's, of landlord.py."""
    return _play_landlords(trials, seed)
