import pandas as pd

from cbr.importing.results import TABLES

RUN = {"date": "2026-05-04", "part": "A", "defect": "misrun", "heat": "H5001", "poured": 100, "scrapped": 7}


def table(*rows):
    return pd.DataFrame(list(rows))


def counts(report):
    return report.added, report.changed, report.unchanged


def long_log():
    """25 rows without ids, and 110 pieces scrapped."""
    rows = [
        {"date": f"2026-03-{day:02}", "part": "AB"[day % 2], "defect": ["misrun", "blowhole", "scab"][day % 3]}
        | {"cause": f"cause {day % 4}", "cure": f"cure {day % 5}", "poured": 50, "scrapped": 4 + (day <= 10)}
        for day in range(1, 26)
    ]
    return table(*rows)


def everything(book):
    """All that users can read back."""
    parts = [each.part for each in book.parts(limit=1000).parts]
    revisions = {(part, each): book.part(part, revision=each) for part in parts for each in book.part(part).revisions}
    files = [each for part in parts for each in book.attachments(part=part).attachments]
    return {
        "parts": {key: vars(part) | {"features": set(part.features)} for key, part in revisions.items()},
        "episodes": {each.episode: each for each in book.episodes(limit=10_000).episodes},
        "files": {each: book.attached_file(each.attachment).content for each in files},
        "aliases": book.aliases(),
        **{name: book.export(name).to_csv() for name in TABLES[2:]},
    }
