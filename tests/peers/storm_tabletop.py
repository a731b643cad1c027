"""PRISM models of games with cups, hands, spells and several players, as in `storm_games`."""

from tests.peers.storm_games import dice, on
from tests.peers.storm_models import either


def zombie_dice():
    """A die goes from the cup to the hand. One that shows feet waits until the whole hand is thrown."""
    counts, brains = {"green": 6, "yellow": 4, "red": 3}, {"green": 3, "yellow": 2, "red": 1}
    colours = list(counts)
    cup, hand = (f"({'+'.join(f'{place}_{colour}' for colour in colours)})" for place in ("cup", "hand"))

    def draw(colour):
        return f"cup_{colour}/{cup}", f"(cup_{colour}'=max(cup_{colour}-1,0))&(hand_{colour}'=hand_{colour}+1)"

    def throw(colour):
        in_order = "".join(f" & hand_{earlier}=0" for earlier in colours[: colours.index(colour)])
        thrown = f"(hand_{colour}'=hand_{colour}-1)"
        return f"""[] step=2 & hand_{colour}>0{in_order} -> {brains[colour]}/6:{thrown}&(brains'=brains+1)
            + 2/6:{thrown}&(feet_{colour}'=feet_{colour}+1)
            + {4 - brains[colour]}/6:{thrown}&(shots'=min(shots+1,3));"""

    places = (
        f"cup_{colour}:[0..{count}] init {count}; hand_{colour}:[0..3]; feet_{colour}:[0..3];"
        for colour, count in counts.items()
    )
    runners = "&".join(f"(hand_{colour}'=feet_{colour})&(feet_{colour}'=0)" for colour in colours)
    text = f"""mdp module zombies {" ".join(places)} brains:[0..13]; shots:[0..3]; step:[0..3];
        [] step=0 & {cup}+{hand}>=3 -> (step'=1);
        [stop] step=0 -> (step'=3);
        [] step=1 & {hand}<3 -> {either(map(draw, colours))};
        [] step=1 & {hand}=3 -> (step'=2);
        {" ".join(map(throw, colours))}
        [] step=2 & {hand}=0 -> (step'=shots=3?3:0)&{runners};
        endmodule rewards [stop] true:brains; endrewards"""
    return text, "Rmax=? [F step=3]"


def battle_mage():
    def strike(damage, cost):
        return on(damage, lambda harm: f"(hydra'=max(hydra-{harm},0))&(mana'=mana-{cost})&(step'=1)")

    mends = on(dice(2, 4), lambda healed: f"(hp'=min(hp+{healed},30))&(mana'=mana-4)&(step'=1)")
    bites = on(dice(1, 6), lambda harm: f"(hp'=max(hp-{harm},0))&(step'=0)")
    regrows = "(hydra'=min(hydra+2,45))"
    text = f"""mdp module mage hp:[0..30] init 30; mana:[0..8] init 8; hydra:[0..45] init 45; step:[0..2];
        [] step=0 & hp>0 -> (mana'=min(mana+3,8))&(step'=1);
        [] step=0 & hp>0 & mana>=1 -> {strike(dice(1, 4, 1), 1)};
        [] step=0 & hp>0 & mana>=5 -> {strike(dice(4, 6), 5)};
        [] step=0 & hp>0 & mana>=4 -> {mends};
        [] step=1 & hydra>0 -> 0.55:{regrows}&(step'=2) + 0.45:{regrows}&(step'=0);
        [] step=2 -> {bites};
        endmodule"""
    return text, "Pmax=? [F hydra=0]"


def dreidel(nuts=15):
    def spin(player):
        takings = dict.fromkeys(("0", "pot", "ceil(pot/2)", "-1"), 0.25)
        sides = on(takings, lambda taken: f"(nuts{player}'=nuts{player}+({taken}))&(turn'={(player + 1) % 3})")
        return f"[spin] turn={player} & pot>0 & {fewest}>0 -> {sides};"

    fewest = "min(nuts0,nuts1,nuts2)"
    piles = (f"nuts{player}:[0..{3 * nuts}] init {nuts};" for player in range(3))
    text = f"""dtmc formula pot={3 * nuts}-nuts0-nuts1-nuts2;
        module dreidel {" ".join(piles)} turn:[0..2];
        [] pot=0 & {fewest}>0 -> (nuts0'=nuts0-1)&(nuts1'=nuts1-1)&(nuts2'=nuts2-1);
        {" ".join(map(spin, range(3)))}
        endmodule rewards [spin] true:1; endrewards"""
    return text, f"R=? [F {fewest}=0]"


def night_watch():
    """Rooms are numbered in the order of the file's table. The thief is caught at step 4."""
    doors = [[1, 2], [0, 3, 6], [0, 9, 7], [1, 4], [3, 5, 6], [4, 12], [1, 4, 7, 11], [2, 6, 8], [7, 10], [2, 10]]
    doors += [[9, 8, 14], [6, 12, 13], [5, 11], [11, 14], [10, 13]]
    gate, barracks, tower, vault = 0, 4, 12, 14
    escaped = f"thief={gate} & loot=3"

    def move(step, walker, room):
        def enter(to):
            robs = "&(loot'=min(loot+1,3))" if walker == "thief" and to == vault else ""
            return f"1/{len(doors[room])}", f"({walker}'={to})&(step'={step + 1}){robs}"

        inside = f" & !({escaped})" if walker == "thief" else ""
        return f"[] step={step} & {walker}={room}{inside} -> {either(map(enter, doors[room]))};"

    walkers = ("thief", "guard1", "guard2")
    moves = (move(step, walker, room) for step, walker in enumerate(walkers) for room in range(len(doors)))
    text = f"""dtmc module manor thief:[0..14]; guard1:[0..14] init {barracks}; guard2:[0..14] init {tower};
        loot:[0..3]; step:[0..4];
        {" ".join(moves)}
        [] step=3 & (thief=guard1|thief=guard2) -> 1/6:(step'=4) + 5/6:(step'=0);
        [] step=3 & thief!=guard1 & thief!=guard2 -> (step'=0);
        endmodule"""
    return text, f"P=? [F step=0 & {escaped}]"


def left_centre_right(players=4):
    def turn(player):
        left, right = (player + 1) % players, (player - 1) % players
        gives = f"(chips{player}'=chips{player}-1)&(throws'=throws-1)"
        return f"""[] throws=0 & turn={right} & still_in>1 -> (turn'={player})&(throws'=min(chips{player},3));
            [] throws>0 & turn={player} -> 1/2:(throws'=throws-1) + 1/6:{gives}
            + 1/6:{gives}&(chips{left}'=chips{left}+1) + 1/6:{gives}&(chips{right}'=chips{right}+1);"""

    still_in = "+".join(f"(chips{player}>0?1:0)" for player in range(players))
    piles = (f"chips{player}:[0..{3 * players}] init 3;" for player in range(players))
    text = f"""dtmc formula still_in={still_in};
        module lcr {" ".join(piles)} turn:[0..{players - 1}] init {players - 1}; throws:[0..3];
        {" ".join(map(turn, range(players)))}
        endmodule"""
    return text, f"P=? [F throws=0 & ({still_in})=1 & chips0>0]"


def goldfish():
    """The library's size counts the turns: the first begins with the eighth card, and the sixth leaves 47."""
    library = {"land": 22, "bolt": 14, "lance": 14, "blast": 10}

    def draw(card):
        return f"{card}s/size", f"({card}s'=max({card}s-1,0))&(held_{card}'=held_{card}+1)&(step'=size<=53?1:0)"

    casts, no_dearer = [], "step=2"
    for spell, cost, damage in (("blast", 4, 6), ("lance", 2, 4), ("bolt", 1, 3)):
        castable = f"held_{spell}>0 & mana>={cost}"
        cast = f"(held_{spell}'=held_{spell}-1)&(mana'=mana-{cost})&(life'=max(life-{damage},0))"
        casts.append(f"[] {no_dearer} & {castable} -> {cast};")
        no_dearer += f" & !({castable})"
    cards = (f"{card}s:[0..{copies}] init {copies}; held_{card}:[0..13];" for card, copies in library.items())
    lands = "played+min(held_land,1)"
    text = f"""dtmc formula size=lands+bolts+lances+blasts;
        module goldfish {" ".join(cards)} played:[0..6]; mana:[0..6]; life:[0..20] init 20; step:[0..2];
        [] step=0 & size>47 & life>0 -> {either(map(draw, library))};
        [] step=1 -> (held_land'=max(held_land-1,0))&(played'={lands})&(mana'={lands})&(step'=2);
        {" ".join(casts)}
        [] {no_dearer} -> (mana'=0)&(step'=0);
        endmodule"""
    return text, "P=? [F life=0]"
