"""A polar expedition"""

from sims.rules import procedure, roll


@procedure
def expedition(miles=300):
    """Dogs pull the sledge, eat the stores and are lost to crevasses, while the cold wears the party down"""
    gone, food, dogs, warmth = 0, 120, 12, 30
    while gone < miles and warmth > 0 and dogs > 0:
        weather = roll("d10")
        if weather <= 2:
            warmth -= roll("d6")
        else:
            gone += dogs // 2 + roll("2d6")
            warmth = min(warmth + 1, 30)
        if weather == 10:
            food += roll("2d8")
        if roll("d12") == 1:
            dogs -= 1
        food = max(food - dogs // 3 - 1, 0)
        if food == 0:
            warmth -= 3
    return {"arrived": gone >= miles, "dogs": dogs}
