"""Two heirs win and lose the favour of a moody king, until one has it all."""

from sims.rules import chance, procedure, roll


@procedure
def heirs(throne=100):
    elder, younger, angry, months = 40, 30, False, 0
    while elder < throne and younger < throne:
        months += 1
        swing = roll("d6") - (4 if angry else 3)
        if chance(0.5):
            elder = max(0, elder + swing)
        else:
            younger = max(0, younger + swing)
        if chance(0.2):
            angry = not angry
    return {"elder_wins": elder >= throne, "months": months}
