"""PRISM models, as in `storm_games`, of the games that were written after the tuning."""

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
