"""Words for a terminal. This module stays cheap to import."""


def plain(text: str, *, keep_lines: bool = False) -> str:
    """Users' text with control characters spelled out, so that it cannot act on a terminal."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or (keep_lines and char == "\n") else repr(char)[1:-1]
        for char in text
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
