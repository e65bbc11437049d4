"""A tiny castbook whose ids and words are awkward for a page."""

ODD_ID = "../A/12 #3?&<b>x</b>"
ODD_FEATURE = '<img src=x class="injected">'
ODD_NOTE = '</textarea><i class="injected">note</i>'
ODD_DEFECT = "<u class=injected>cold</u> lap & fold"


def fill(book):
    book.put_part(ODD_ID, ["rib", ODD_FEATURE], {"weight": 2.5}, name=ODD_NOTE, status="cast", price=10)
    book.put_part("B", ["rib", "boss"], {"weight": 3}, status="cast", attributes={"drawing": "first\nsecond"})
    book.put_part("C", ["boss"], status="design")
    book.record(ODD_ID, ODD_DEFECT, cause=ODD_FEATURE, cure=ODD_NOTE, notes=ODD_NOTE, episode="E/1 #")
    book.record("B", "misrun", cure="pour hotter", outcome="worked", episode="E2", poured=9, conditions={"heat": "12"})
    for month, quantity in enumerate([3, 9, 2, 8, 1, 7, 2, 9, 3, 8, 1, 9], 1):
        for part in (ODD_ID, "B", "only in demand"):
            book.put_demand(part, f"2024-{month:02}", quantity)
