"""More PRISM models, as in `storm_games`."""

from math import comb

from tests.peers.storm_games import dice, on


def successes(count, chance):
    return {hits: comb(count, hits) * chance**hits * (1 - chance) ** (count - hits) for hits in range(count + 1)}


def shop(weeks=100, shelves=60):
    orders = [
        f"[order{n}] step=0 & week<{weeks} & stock+{n}<={shelves} -> (stock'=stock+{n})&(step'=1);" for n in range(21)
    ]
    costs = [f"[order{n}] true:{-4 * n - 25};" for n in range(1, 21)]
    # A reward cannot depend on a step's outcome, so each sale has its mean.
    takings = "+".join(
        f"{chance}*(12*min(stock,{asked})-floor(max(stock-{asked},0)/2))" for asked, chance in dice(2, 6).items()
    )
    sale = on(dice(2, 6), lambda asked: f"(stock'=max(stock-{asked},0))&(week'=week+1)&(step'=0)")
    text = f"""mdp module shop week:[0..{weeks}]; stock:[0..{shelves}]; step:[0..1];
        {" ".join(orders)} [sell] step=1 -> {sale};
        endmodule rewards {" ".join(costs)} [sell] true:{takings}; endrewards"""
    return text, f"Rmax=? [F week={weeks}]"


def ladder(top=5000):
    text = f"""dtmc module ladder rung:[0..{top}]; streak:[0..4];
        [] rung<{top} -> 0.5:(streak'=min(streak+1,4))&(rung'=min(rung+(streak>=2?2:1),{top}))
            + 0.5:(streak'=0)&(rung'=(mod(rung,10)=0)?rung:rung-1);
        endmodule rewards true:1; endrewards"""
    return text, f"R=? [F rung={top}]"


def rally(points=30, sets=4):
    playing, fresh = (
        f"won<{sets} & lost<{sets} & ours<{points} & theirs<{points}",
        "(ours'=0)&(theirs'=0)&(serving'=true)",
    )
    text = f"""dtmc module rally won:[0..{sets}]; lost:[0..{sets}]; ours:[0..{points}]; theirs:[0..{points}];
        serving:bool init true;
        [] {playing} & serving -> 0.55:(ours'=ours+1) + 0.45:(serving'=false);
        [] {playing} & !serving -> 0.45:(serving'=true) + 0.55:(theirs'=theirs+1);
        [] ours={points} -> (won'=won+1)&{fresh};
        [] theirs={points} -> (lost'=lost+1)&{fresh};
        endmodule"""
    return text, f"P=? [F won={sets}]"


def tomb():
    cards, traps = {"coin": 24, "gem": 12, "idol": 4, "snake": 4, "spider": 4, "fire": 4}, ["snake", "spider", "fire"]
    left = f"(52-{'-'.join(cards)})"
    draws = " + ".join(f"({count}-{card})/{left}:({card}'=min({card}+1,{count}))" for card, count in cards.items())
    alive = " & ".join(f"{trap}<3" for trap in traps)
    over = "&".join(["(over'=true)", *(f"({card}'=0)" for card in cards)])
    text = f"""mdp module tomb {" ".join(f"{card}:[0..{count}];" for card, count in cards.items())} over:bool;
        [] !over & {alive} -> {draws};
        [leave] !over & {alive} -> {over};
        [] !over & !({alive}) -> {over};
        endmodule rewards [leave] true:coin+4*gem+10*idol; endrewards"""
    return text, "Rmax=? [F over]"


def blaze(houses=250):
    def spread(hits):
        caught = f"min(standing,{hits})"
        return f"(standing'=standing-{caught})&(burning'=min(burning+{caught},40))&(step'=1)"

    fires = (
        f"[] step=0 & standing>0 & min(burning,12)={count} -> {on(successes(count, 1 / 3), spread)};"
        for count in range(1, 13)
    )
    text = f"""dtmc module blaze standing:[0..{houses}] init {houses - 6}; burning:[0..40] init 6; step:[0..1];
        {" ".join(fires)}
        [] step=1 -> {on(successes(7, 1 / 2), lambda hits: f"(burning'=max(burning-{hits},0))&(step'=0)")};
        endmodule"""
    return text, "P=? [F standing=0]"


def smithy(room=30):
    smelts = f"ore>0 & bars<{room}"
    text = f"""dtmc module smithy ore:[0..{room}]; bars:[0..{room}]; swords:[0..{room}];
        [] swords<{room} -> 4/15:(ore'=min({room},ore+1))
            + 4/15:(ore'=({smelts})?ore-1:ore)&(bars'=({smelts})?bars+1:bars)
            + 4/15:(bars'=max(0,bars-1))&(swords'=bars>0?swords+1:swords) + 3/15:(swords'=max(0,swords-1));
        endmodule rewards true:1; endrewards"""
    return text, f"R=? [F swords={room}]"


def maze(size=24):
    inside = f"min(x,y,z)>0 & max(x,y,z)<{size}"
    text = f"""dtmc module maze {" ".join(f"{axis}:[0..{size}] init {size // 2};" for axis in "xyz")}
        [] {inside} -> {" + ".join(f"1/6:({axis}'={axis}{way}1)" for axis in "xyz" for way in "+-")};
        endmodule rewards true:1; endrewards"""
    return text, f"R=? [F !({inside})]"


def upgrade(top=60, most=150):
    works, fails = "odds:(level'=level+1)&(pity'=floor(pity/2))", f"1-odds:(pity'=min({most},pity+1))"
    text = f"""mdp formula odds=min(0.95,0.2+pity/300); module upgrade level:[0..{top}]; pity:[0..{most}];
        [plain] level<{top} -> {works} + {fails}&(level'=max(0,level-2));
        [blessed] level<{top} -> {works} + {fails};
        [practice] level<{top} -> {on(dice(1, 3), lambda gain: f"(pity'=min({most},pity+{gain}))")};
        endmodule rewards [plain] true:level+1; [blessed] true:5*(level+1); [practice] true:3; endrewards"""
    return text, f"Rmin=? [F level={top}]"


def hexes():
    ways, inside = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)], "min(x,y)>=0 & max(x,y)<90"
    moves = " + ".join(f"(1-deadly)/6:(x'=x+({east}))&(y'=y+({north}))" for east, north in ways)
    text = f"""dtmc formula deadly=mod(x*7+y*y*3+x*y,11)=0?0.002:0;
        module hexes x:[-1..90] init 45; y:[-1..90] init 45; dead:bool;
        [] {inside} & !dead -> deadly:(dead'=true) + {moves};
        endmodule"""
    return text, f"P=? [F !({inside})]"


def pilgrim(miles=4000):
    walks = on(dice(2, 4), lambda total: f"(walked'=min({miles},walked+max(1,{total}-tired)))&(step'=2)")
    text = f"""dtmc module pilgrim walked:[0..{miles}]; tired:[0..5]; step:[0..2];
        [day] step=0 & walked<{miles} & tired=5 -> (tired'=0);
        [day] step=0 & walked<{miles} & tired>=3 & tired<5 -> 1/3:(tired'=0) + 2/3:(step'=1);
        [day] step=0 & walked<{miles} & tired<3 -> (step'=1);
        [] step=1 -> {walks};
        [] step=2 -> 0.5:(tired'=min(tired+1,5))&(step'=0) + 0.5:(step'=0);
        endmodule rewards [day] true:1; endrewards"""
    return text, f"R=? [F walked={miles}]"


def broadside(ours=70, theirs=75):
    most = (max(ours, theirs) + 2) // 3

    def fire(step, firing, struck, unsaved):
        for count in range(most + 1):
            aimed = on(successes(count, 1 / 3), lambda hits: f"(hits'={hits})&(step'={step + 1})")
            lost = on(
                successes(count, unsaved),
                lambda harm: f"({struck}'=max({struck}-{harm},0))&(hits'=0)&(step'={(step + 2) % 4})",
            )
            yield f"[] step={step} & {firing}>0 & {struck}>0 & floor(({firing}+2)/3)={count} -> {aimed};"
            yield f"[] step={step + 1} & hits={count} -> {lost};"

    text = f"""dtmc module broadside ours:[0..{ours}] init {ours}; theirs:[0..{theirs}] init {theirs};
        hits:[0..{most}]; step:[0..3];
        {" ".join([*fire(0, "ours", "theirs", 2 / 3), *fire(2, "theirs", "ours", 1 / 2)])}
        endmodule"""
    return text, "P=? [F theirs=0]"


def hunt(glades=120):
    steps = (
        f"[go] !bolts & hunter!=stag -> (hunter'=mod(hunter+{glades + way},{glades}))&(bolts'=true);"
        for way in (-1, 0, 1)
    )
    bolts = on(dice(1, 5, -3), lambda way: f"(stag'=mod(stag+{glades + way},{glades}))&(bolts'=false)")
    text = f"""mdp module hunt hunter:[0..{glades - 1}]; stag:[0..{glades - 1}] init {glades // 2}; bolts:bool;
        {" ".join(steps)} [] bolts & hunter!=stag -> {bolts};
        endmodule rewards [go] true:1; endrewards"""
    return text, "Rmin=? [F hunter=stag]"


def suits(limit=9):
    cards = {"low": 20, "high": 6, "spades": 26, "others": 52}
    left = f"(104-{'-'.join(cards)})"
    draws = " + ".join(f"({count}-{card})/{left}:({card}'=min({card}+1,{count}))" for card, count in cards.items())
    over = "&".join(["(over'=true)", *(f"({card}'=0)" for card in cards)])
    text = f"""mdp module suits {" ".join(f"{card}:[0..{count}];" for card, count in cards.items())} over:bool;
        [] !over & spades<{limit} -> {draws};
        [stop] !over & spades<{limit} -> {over};
        [] !over & spades={limit} -> {over};
        endmodule rewards [stop] true:low+3*high; endrewards"""
    return text, "Rmax=? [F over]"


def colony(winters=60):
    def harvest(crop):
        stored = f"(food+floor(people*{crop}/3)-people)"
        people = f"{stored}<0?max(0,people+floor({stored}/2)):people"
        return f"(year'=year+1)&(people'={people})&(food'=max(0,min({stored},60)))&(fed'={stored}>=0)"

    text = f"""dtmc module colony year:[0..{winters}]; people:[0..50] init 20; food:[0..60] init 30; fed:bool;
        [] !fed & year<{winters} & people>0 -> {on(dice(1, 6), harvest)};
        [] fed -> {on(dice(1, 3, -1), lambda births: f"(people'=min(50,people+{births}))&(fed'=false)")};
        endmodule"""
    return text, f"P=? [F !fed & year={winters} & people>=40]"


def heirs(throne=100):
    swings = " + ".join(
        f"1/12:({heir}'=max(0,{heir}+{face}-(angry?4:3)))&(broods'=true)"
        for heir in ("elder", "younger")
        for face in range(1, 7)
    )
    text = f"""dtmc module heirs elder:[0..{throne + 2}] init 40; younger:[0..{throne + 2}] init 30;
        angry:bool; broods:bool;
        [] !broods & max(elder,younger)<{throne} -> {swings};
        [] broods -> 0.2:(angry'=!angry)&(broods'=false) + 0.8:(broods'=false);
        endmodule"""
    return text, f"P=? [F elder>={throne}]"
