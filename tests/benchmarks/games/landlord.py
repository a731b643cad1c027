"""Three players buy streets and pay rent round a board."""

from sims.rules import pick, procedure, record, roll

prices = [0, 60, 60, 0, 100, 120, 0, 140, 160, 0, 180, 200, 0, 220, 260, 0, 300, 400]


@procedure
def game(rounds=30):
    players = [record(seat=i, square=0, cash=600, out=False) for i in range(3)]
    owner = [None] * len(prices)
    for _ in range(rounds):
        for player in players:
            if player.out:
                continue
            player.square += roll("2d6")
            if player.square >= len(prices):
                player.square -= len(prices)
                player.cash += 40
            price = prices[player.square]
            if price == 0:
                player.cash += pick([-50, -20, 0, 20, 50])
            elif owner[player.square] is None:
                if player.cash >= price + 50:
                    player.cash -= price
                    owner[player.square] = player.seat
            elif owner[player.square] != player.seat:
                rent = price // 2
                player.cash -= rent
                players[owner[player.square]].cash += rent
            if player.cash < 0:
                player.out = True
                owner = [None if o == player.seat else o for o in owner]
    return {
        "bankrupt": sum(p.out for p in players),
        "richest": max(p.cash for p in players),
        "first_cash": players[0].cash,
    }
