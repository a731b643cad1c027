"""A two-player deck-builder with a market row."""

from sims.rules import deck, procedure, record, table

cards = table(
    {
        "Scout": {"cost": 0, "trade": 1, "combat": 0, "heal": 0, "copies": 0},
        "Viper": {"cost": 0, "trade": 0, "combat": 1, "heal": 0, "copies": 0},
        "Shuttle": {"cost": 1, "trade": 2, "combat": 0, "heal": 0, "copies": 6},
        "Fighter": {"cost": 2, "trade": 0, "combat": 3, "heal": 0, "copies": 8},
        "Cutter": {"cost": 3, "trade": 2, "combat": 1, "heal": 2, "copies": 6},
        "Freighter": {"cost": 4, "trade": 4, "combat": 0, "heal": 0, "copies": 4},
        "Cruiser": {"cost": 5, "trade": 0, "combat": 6, "heal": 0, "copies": 5},
        "Flagship": {"cost": 7, "trade": 0, "combat": 8, "heal": 3, "copies": 3},
    }
)


def new_player():
    return record(life=40, library=deck([cards["Scout"]] * 8 + [cards["Viper"]] * 2), discard=[])


def draw_hand(player):
    hand = []
    for _ in range(5):
        if len(player.library) == 0:
            player.library = deck(player.discard)
            player.discard = []
        hand.append(player.library.draw())
    return hand


def take_turn(player, enemy, row, supply):
    hand = draw_hand(player)
    enemy.life -= sum(card.combat for card in hand)
    player.life += sum(card.heal for card in hand)
    money = sum(card.trade for card in hand)
    affordable = [card for card in row if card.cost <= money]
    if affordable:
        best = max(affordable, key=lambda card: card.cost)
        row.remove(best)
        player.discard.append(best)
        if len(supply) > 0:
            row.append(supply.draw())
    player.discard.extend(hand)


@procedure
def duel():
    supply = deck(cards, copies="copies")
    row = [supply.draw() for _ in range(5)]
    first, second = new_player(), new_player()
    rounds = 0
    while first.life > 0 and second.life > 0:
        rounds += 1
        take_turn(first, second, row, supply)
        if second.life > 0:
            take_turn(second, first, row, supply)
    return {"first_wins": second.life <= 0, "rounds": rounds}
