"""PRISM models of the games that were written after the tuning, as in `storm_games`."""

from tests.peers.storm_games import dice, on
from tests.peers.storm_trials import successes


def rapids(miles=6000):
    drifts = on(dice(1, 10), lambda current: f"(left'=max(0,left-{current}))&(rocks'={str(current >= 8).lower()})")
    holes = on(dice(1, 4), lambda harm: f"(hull'=max(0,hull-{harm}))&(rocks'=false)")
    text = f"""dtmc module rapids left:[0..{miles}] init {miles}; hull:[0..8] init 8; rocks:bool;
        [day] !rocks & left>0 & hull<=2 -> {on(dice(1, 6), lambda mended: f"(hull'=hull+{mended})")};
        [day] !rocks & left>0 & hull>2 -> {drifts};
        [] rocks & left>0 -> {holes};
        endmodule rewards [day] true:1; endrewards"""
    return text, "R=? [F left=0]"


def horde(dead=90, planks=120):
    shots = on(successes(20, 1 / 6), lambda hits: f"(dead'=max(0,dead-{hits}))&(step'=1)")
    claws = (
        f"[] step=1 & dead={count} -> "
        + on(successes(count, 1 / 12), lambda hits: f"(planks'=max(0,planks-{hits}))&(step'=2)")
        for count in range(dead + 1)
    )
    nails = on(dice(1, 3, -1), lambda more: f"(planks'=min(120,planks+{more}))&(step'=0)")
    text = f"""dtmc module horde dead:[0..{dead}] init {dead}; planks:[0..120] init {planks}; step:[0..2];
        [] step=0 & dead>0 -> {shots}; {";".join(claws)}; [] step=2 & planks>0 -> {nails};
        endmodule"""
    return text, "P=? [F dead=0]"


def balloon(ceiling=160):
    lifts = on(dice(2, 4, -5), lambda lift: f"(height'=max(0,min({ceiling},height+({lift}))))&(blown'=true)")
    winds = on(dice(1, 6), lambda face: f"(miles'=max(0,min(240,miles+{face}-(height>80?3:4))))&(blown'=false)")
    text = f"""dtmc module balloon height:[0..{ceiling}] init 60; miles:[0..240] init 120; blown:bool;
        [] !blown & height>0 & miles>0 -> {lifts}; [] blown & height>0 -> {winds};
        endmodule"""
    return text, "P=? [F miles=0]"


def fishery(seasons=60):
    def haul(boats):
        return on(dice(1, 6), lambda face: f"(fish'=max(0,fish-{boats * face}))&(breeds'=true)")

    breeds = on(dice(1, 4), lambda face: f"(fish'=min(200,fish+floor(fish*{face}/20)))&(breeds'=false)&(year'=year+1)")
    # A reward cannot depend on a step's outcome, so each haul has its mean.
    catches = (f"[send{n}] true:({'+'.join(f'min(fish,{n * face})' for face in range(1, 7))})/6;" for n in range(6))
    text = f"""mdp module fishery year:[0..{seasons}]; fish:[0..200] init 100; breeds:bool;
        {" ".join(f"[send{n}] !breeds & year<{seasons} -> {haul(n)};" for n in range(6))}
        [] breeds & year<{seasons} -> {breeds};
        endmodule rewards {" ".join(catches)} endrewards"""
    return text, f"Rmax=? [F year={seasons}]"


def omens(needed=16):
    text = f"""dtmc formula left=76-drawn-moons-stars-comets;
        module omens drawn:[0..30]; suns:[0..{needed}]; moons:[0..{needed}]; stars:[0..{needed}]; comets:[0..2];
        [] max(suns,moons,stars)<{needed} -> (30-drawn)/left:(drawn'=min(drawn+1,30))&(suns'=suns+1)
            + (24-moons)/left:(moons'=moons+1) + (20-stars)/left:(stars'=stars+1)
            + (2-comets)/left:(comets'=min(comets+1,2))&(suns'=0);
        endmodule"""
    return text, f"P=? [F suns={needed}]"
