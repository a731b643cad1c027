"""Designers' games as plain PRISM models for Storm, in which each roll is its own step.

Each function gives the model's text and the question. `answer` builds and checks it, on one thread.
"""

from collections import Counter
from itertools import product
from math import comb

from stormpy.environments import EquationSolverType

from tests.peers.storm_models import build, check, either


def answer(text, question, solver=EquationSolverType.TOPOLOGICAL):
    return check(*build(text, question), solver).get_value(0)


def dice(count, sides, bonus=0):
    """Each total with its chance."""
    totals = Counter(sum(faces) + bonus for faces in product(range(1, sides + 1), repeat=count))
    return {total: ways / sides**count for total, ways in totals.items()}


def on(odds, update):
    return either((chance, update(value)) for value, chance in odds.items())


def risk(attackers=5, defenders=5):
    def round_of(red, blue):
        pairs, hits = min(red, blue), Counter()
        for faces in product(range(1, 7), repeat=red + blue):
            attack, defence = sorted(faces[:red], reverse=True), sorted(faces[red:], reverse=True)
            hits[sum(a > d for a, d in zip(attack, defence, strict=False))] += 6.0 ** -(red + blue)
        return on(hits, lambda won: f"(red'=red-{pairs - won})&(blue'=blue-{won})")

    rounds = (f"[] min(red,3)={r} & min(blue,2)={b} -> {round_of(r, b)};" for r in (1, 2, 3) for b in (1, 2))
    text = f"""dtmc module risk red:[0..{attackers}] init {attackers}; blue:[0..{defenders}] init {defenders};
        {" ".join(rounds)} endmodule"""
    return text, "P=? [F blue=0]"


def pig_alone(goal=100):
    def rolled(face):
        if face == 1:
            return "(pot'=0)&(over'=true)"
        wins = f"bank+pot+{face}>={goal}"
        return f"(bank'=({wins})?{goal}:bank)&(pot'=({wins})?0:pot+{face})&(over'=({wins}))"

    text = f"""mdp module pig bank:[0..{goal}]; pot:[0..{goal}]; over:bool;
        [] !over & bank<{goal} -> {on(dice(1, 6), rolled)};
        [] !over & bank<{goal} -> (bank'=bank+pot)&(pot'=0)&(over'=true);
        [] over -> (over'=false);
        endmodule rewards over:1; endrewards"""
    return text, f"Rmin=? [F bank={goal} & !over]"


def duel(hp=20, foe_hp=22):
    text = f"""dtmc module duel hero:[0..{hp}] init {hp}; foe:[0..{foe_hp}] init {foe_hp}; step:[0..3];
        [] step=0 & hero>0 & foe>0 -> 0.5:(step'=1) + 0.5:(step'=2);
        [] step=1 -> {on(dice(1, 8, 2), lambda damage: f"(foe'=max(foe-{damage},0))&(step'=2)")};
        [] step=2 & foe>0 -> 0.35:(step'=3) + 0.65:(step'=0);
        [] step=3 -> {on(dice(2, 6), lambda damage: f"(hero'=max(hero-{damage},0))&(step'=0)")};
        endmodule"""
    return text, "P=? [F foe=0]"


def tug_of_war(size=200):
    moves = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1)]
    text = f"""dtmc module tug north:[0..{size + 1}] init {size // 2}; east:[0..{size + 1}] init {size // 3};
        [] north>0 & north<={size} & east>0 & east<={size} ->
            {either((0.2, f"(north'=north+({up}))&(east'=east+({across}))") for up, across in moves)};
        endmodule"""
    return text, f"P=? [F north>{size}]", EquationSolverType.EIGEN


def long_road(squares=30_000):
    def moved(face):
        to = f"square+{face}"
        return f"(square'=({to}<{squares} & mod({to},7)=0)?{to}-3:min({to},{squares}))"

    text = f"""dtmc module road square:[0..{squares}]; [] square<{squares} -> {on(dice(1, 6), moved)};
        endmodule rewards true:1; endrewards"""
    return text, f"R=? [F square={squares}]"


def mass_battle(red=45, blue=45):
    def sixes(count):
        return {hits: comb(count, hits) * 5 ** (count - hits) / 6**count for hits in range(count + 1)}

    def volley(hits):
        return f"(hits'={hits})&(step'=1)"

    def reply(hits):
        return f"(red'=max(red-{hits},0))&(blue'=max(blue-hits,0))&(hits'=0)&(step'=0)"

    text = f"""dtmc module battle red:[0..{red}] init {red}; blue:[0..{blue}] init {blue}; hits:[0..{red}]; step:[0..1];
        {" ".join(f"[] step=0 & red={count} & blue>0 -> {on(sixes(count), volley)};" for count in range(1, red + 1))}
        {" ".join(f"[] step=1 & blue={count} -> {on(sixes(count), reply)};" for count in range(1, blue + 1))}
        endmodule"""
    return text, "P=? [F blue=0 & red>0]", EquationSolverType.EIGEN


def market(gold=300, goal=900):
    text = f"""dtmc module market gold:[0..{goal}] init {gold}; price:[1..20] init 10; step:[0..1];
        [] step=0 & gold>0 & gold<{goal} -> {
        on(dice(1, 3, -2), lambda by: f"(price'=min(max(price+({by}),1),20))&(step'=1)")
    };
        [] step=1 -> price/20:(gold'=min(gold+3,{goal}))&(step'=0)
            + 1-price/20:(gold'=max(gold-(price>5?3:4),0))&(step'=0);
        endmodule"""
    return text, f"P=? [F gold={goal}]", EquationSolverType.EIGEN


def potions(most=60, foe=80, potions=3):
    text = f"""mdp module duel hero:[0..{most}] init {most}; foe:[0..{foe}] init {foe};
        potions:[0..{potions}] init {potions}; step:[0..3];
        [] step=0 & hero>0 & foe>0 -> 0.65:(step'=1) + 0.35:(step'=2);
        [] step=0 & hero>0 & foe>0 & potions>0 ->
            {on(dice(4, 4, 4), lambda heal: f"(hero'=min(hero+{heal},{most}))&(potions'=potions-1)&(step'=2)")};
        [] step=1 -> {on(dice(1, 8, 3), lambda damage: f"(foe'=max(foe-{damage},0))&(step'=2)")};
        [] step=2 & foe>0 -> 0.55:(step'=3) + 0.45:(step'=0);
        [] step=3 -> {on(dice(2, 6, 1), lambda damage: f"(hero'=max(hero-{damage},0))&(step'=0)")};
        endmodule"""
    return text, "Pmax=? [F foe=0]"


def exact_sum(target=70):
    cards = range(1, 6)
    total = "+".join(f"{card}*(8-left{card})" for card in cards)
    size = "+".join(f"left{card}" for card in cards)
    text = f"""dtmc module deal {" ".join(f"left{card}:[0..8] init 8;" for card in cards)}
        [] {total}<{target} -> {
        either((f"left{card}/({size})", f"(left{card}'=max(left{card}-1,0))") for card in cards)
    };
        endmodule"""
    return text, f"P=? [F {total}={target}]"


def red_and_black(each=150):
    # Storm takes no negative rewards. Best play never stops at a loss, since drawing every card gives 0.
    text = f"""mdp module cards red:[0..{each}] init {each}; black:[0..{each}] init {each}; over:bool;
        [] !over & red+black>0 -> red/(red+black):(red'=max(red-1,0)) + black/(red+black):(black'=max(black-1,0));
        [stop] !over -> (over'=true)&(red'=0)&(black'=0);
        endmodule rewards [stop] true:max(black-red,0); endrewards"""
    return text, "Rmax=? [F over]"


def bold_play(purse=70, goal=300):
    stakes = (
        f"[] purse>={stake} & purse<={goal - stake} -> 0.45:(purse'=purse+{stake}) + 0.55:(purse'=purse-{stake});"
        for stake in range(1, goal // 2 + 1)
    )
    text = f"mdp module gamble purse:[0..{goal}] init {purse}; {' '.join(stakes)} endmodule"
    return text, f"Pmax=? [F purse={goal}]"


def three_clocks(size=40):
    text = f"""dtmc module heist progress:[0..{size}]; alarm:[0..{size}]; time:[0..{size}]; step:[0..1];
        [] step=0 & progress<{size} & alarm<{size} & time<{size} -> 91/216:(progress'=min(progress+2,{size}))
            + 98/216:(progress'=progress+1)&(alarm'=min(alarm+2,{size})) + 27/216:(step'=1);
        [] step=1 -> {on(dice(1, 8), lambda lost: f"(time'=min(time+{lost},{size}))&(step'=0)")};
        endmodule"""
    return text, f"P=? [F progress={size}]"


def siege(strength=200, patience=120):
    text = f"""dtmc module siege wall:[0..{strength}] init {strength}; patience:[0..{patience}] init {patience};
        step:[0..2];
        [] step=0 & wall>0 & patience>0 -> {on(dice(1, 6, -1), lambda hit: f"(wall'=max(wall-{hit},0))&(step'=1)")};
        [] step=1 & wall>0 -> {on(dice(1, 4, -1), lambda mended: f"(wall'=min(wall+{mended},{strength}))&(step'=2)")};
        [] step=2 -> 0.5:(patience'=patience-1)&(step'=0) + 0.5:(step'=0);
        endmodule"""
    return text, "P=? [F wall=0]"


def delve(hp=40, rooms=25):
    most = rooms * (6 + rooms // 5)
    text = f"""mdp module delve hp:[0..{hp}] init {hp}; depth:[0..{rooms}]; gold:[0..{most}]; step:[0..3];
        [] step=0 & depth<{rooms} -> (6+floor((depth+1)/5))/20:(depth'=depth+1)&(step'=1)
            + 1-(6+floor((depth+1)/5))/20:(depth'=depth+1)&(step'=2);
        [out] step=0 -> (step'=3)&(hp'=0)&(depth'=0)&(gold'=0);
        [] step=1 -> {on(dice(1, 10), lambda damage: f"(hp'=max(hp-{damage},0))&(step'=2)")};
        [] step=2 & hp>0 -> {on(dice(1, 6), lambda found: f"(gold'=gold+{found}+floor(depth/5))&(step'=0)")};
        [] step=2 & hp=0 -> (step'=3)&(depth'=0)&(gold'=0);
        endmodule rewards [out] true:gold; endrewards"""
    return text, "Rmax=? [F step=3]"


def venom(hero=70, troll=120):
    text = f"""dtmc module fight hero:[0..{hero}] init {hero}; troll:[0..{troll}] init {troll};
        doses:[0..6]; step:[0..4];
        [] step=0 & hero>0 -> 0.6:(step'=1) + 0.4:(step'=2);
        [] step=1 -> {on(dice(1, 6), lambda hit: f"(troll'=max(troll-{hit},0))&(doses'=min(doses+2,6))&(step'=2)")};
        [] step=2 & troll>0 ->
            (troll'=(doses>0)?max(troll-doses,0):min(troll+3,{troll}))&(doses'=max(doses-1,0))&(step'=3);
        [] step=3 & troll>0 -> 0.45:(step'=4) + 0.55:(step'=0);
        [] step=4 -> {on(dice(1, 12), lambda damage: f"(hero'=max(hero-{damage},0))&(step'=0)")};
        endmodule"""
    return text, "P=? [F troll=0]"


def album(stickers=1000, swap=20):
    text = f"""dtmc module album have:[0..{stickers}]; spares:[0..{swap - 1}];
        [] have<{stickers} -> 1-have/{stickers}:(have'=have+1)
            + have/{stickers}:(have'=(spares={swap - 1})?have+1:have)&(spares'=mod(spares+1,{swap}));
        endmodule rewards true:1; endrewards"""
    return text, f"R=? [F have={stickers}]"


def chase(squares=100):
    def moves(mine, theirs):
        def moved(face):
            to = f"{mine}+{face}"
            return f"({mine}'=min({to},{squares}))&({theirs}'=({to}={theirs})?0:{theirs})&(second'=!second)"

        return on(dice(1, 6), moved)

    text = f"""dtmc module chase red:[0..{squares}]; blue:[0..{squares}]; second:bool;
        [] !second & blue<{squares} -> {moves("red", "blue")};
        [] second & red<{squares} -> {moves("blue", "red")};
        endmodule"""
    return text, f"P=? [F red={squares}]"


def farms(seasons=30, most=12):
    onward = "(season'=season+1)&(step'=0)"
    text = f"""mdp module farms season:[0..{seasons}]; grain:[0..{2 * most * seasons}]; farms:[1..{most}]; step:[0..2];
        [] step=0 & season<{seasons} & farms<{most} & grain>=4*farms ->
            (grain'=grain-4*farms)&(farms'=farms+1)&(step'=1);
        [] step=0 & season<{seasons} -> (step'=1);
        [] step=1 -> 1/6:(grain'=floor(grain/2))&{onward} + 4/6:(grain'=grain+farms)&{onward}
            + 1/6:(grain'=grain+2*farms)&{onward};
        [count] step=0 & season={seasons} -> (step'=2)&(grain'=0)&(farms'=1);
        endmodule rewards [count] true:grain; endrewards"""
    return text, "Rmax=? [F step=2]"


def moor(size=20, oil=70):
    def moved(up, across):
        north, east = f"min(max(north+({up}),0),{size})", f"min(max(east+({across}),0),{size})"
        return f"(north'={north})&(east'={east})&(oil'=max(oil-(mod({north}+2*{east},5)=0?3:1),0))"

    ways = (
        f"[] oil>0 & north+east<{2 * size} -> 1/6:{moved(-1, 0)} + 1/6:{moved(across, up)} + 4/6:{moved(up, across)};"
        for up, across in [(1, 0), (0, 1), (-1, 0), (0, -1)]
    )
    text = f"mdp module moor north:[0..{size}]; east:[0..{size}]; oil:[0..{oil}] init {oil}; {' '.join(ways)} endmodule"
    return text, f"Pmax=? [F north+east={2 * size}]"


def voyage(size=100):
    def moved(up, across):
        return f"(north'=min(max(north+({up}),0),{size}))&(east'=min(max(east+({across}),0),{size}))"

    ways = (
        f"[] north+east<{2 * size} -> 4/6:{moved(*way)} + 1/6:{moved(-1, 0)} + 1/6:{moved(0, -1)};"
        for way in [(1, 0), (0, 1), (-1, 0), (0, -1)]
    )
    text = f"""mdp module voyage north:[0..{size}]; east:[0..{size}]; {" ".join(ways)} endmodule
        rewards true:(mod(3*north+east*east,7)=0?3:1); endrewards"""
    return text, f"Rmin=? [F north+east={2 * size}]"
