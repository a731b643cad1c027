"""An election"""

from sims.rules import procedure, roll


@procedure
def election(weeks=16):
    """Each week the party canvasses one of seven districts, and its rival the one where it is furthest ahead"""
    leads = [0, 0, 0, 0, 0, 0, 0]
    for _ in range(weeks):
        leads[roll("d7") - 1] += roll("d4")
        leads[leads.index(max(leads))] -= roll("d3")
    seats = sum(1 for lead in leads if lead > 0)
    return {"majority": seats >= 4, "seats": seats}
