"""Normalizes and validates user-supplied text."""

from collections.abc import Callable

import regex
from django.core.exceptions import ValidationError

# Emoji sequences and combining accents take several code points per grapheme cluster, but fewer than this on average.
MAX_CODE_POINTS_PER_GRAPHEME = 10

_UNSTORABLE_PATTERN = regex.compile(r"[\x00\ud800-\udfff]")
_GRAPHEME_PATTERN = regex.compile(r"\X")


def clean_text(text: str, *, label: str, max_length: int, transform: Callable[[str], str] = str) -> str:
    """Strips `text`, and checks that `transform(text)` has at most `max_length` grapheme clusters."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if _UNSTORABLE_PATTERN.search(text):
        raise ValidationError(f"{label} contains a NUL or broken character that can’t be stored.", code="character")
    if len(text) > max_length:
        has_too_many_code_points = len(text) > max_length * MAX_CODE_POINTS_PER_GRAPHEME
        length = len(text) if has_too_many_code_points else len(_GRAPHEME_PATTERN.findall(transform(text)))
        if length > max_length:
            raise ValidationError(f"{label} is {length:,} characters long; the limit is {max_length:,}.", code="length")
    return text
