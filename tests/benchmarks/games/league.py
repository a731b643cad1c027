"""A season of a football board game: six teams, home and away."""

from sims.rules import procedure, record, roll

ratings = [6, 5, 5, 4, 4, 3]


def goals(attack):
    return roll(f"{attack}d6>=5")


@procedure
def season():
    teams = [record(rating=r, points=0, difference=0, form=0) for r in ratings]
    for i, home in enumerate(teams):
        for j, away in enumerate(teams):
            if i == j:
                continue
            scored = goals(home.rating + 1 + home.form)
            conceded = goals(away.rating + away.form)
            home.difference += scored - conceded
            away.difference += conceded - scored
            if scored > conceded:
                home.points += 3
                home.form, away.form = 1, -1
            elif scored < conceded:
                away.points += 3
                home.form, away.form = -1, 1
            else:
                home.points += 1
                away.points += 1
                home.form, away.form = 0, 0
    standings = sorted(teams, key=lambda t: (t.points, t.difference), reverse=True)
    return {
        "favourite_wins": standings[0].rating == 6,
        "top": standings[0].points,
        "gap": standings[0].points - standings[-1].points,
    }
