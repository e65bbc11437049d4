"""Words that notes and answers share."""

SKETCHY = "The design is too briefly described: the nearest part has all its features and many more. Name more."


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
