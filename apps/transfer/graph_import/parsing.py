"""Parses a file of `follower followee` pairs."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from apps.accounts.models import USERNAME_PATTERN

MAX_LINE_LENGTH = 4096
# Column names are also valid usernames, so only well-known headers can be distinguished from a follow.
KNOWN_HEADERS = {("follower", "followee"), ("follower", "followed"), ("follower", "following"), ("source", "target")}
KNOWN_HEADERS |= {("from", "to"), ("src", "dst")}

_GZIP_MAGIC = b"\x1f\x8b"
_HEADER_SCAN_LINE_COUNT = 6
_PADDING = r"""\s,;"'"""
_NAME = rf"@?({USERNAME_PATTERN})"
_PAIR_PATTERN = re.compile(rf"""[{_PADDING}]*{_NAME}["']?([\s,;][{_PADDING}]*){_NAME}(?:[{_PADDING}]+(?:#.*)?\s*)?""")
_BLANK_OR_COMMENT_PATTERN = re.compile(rf"[{_PADDING}]*+(?:#.*)?\s*")


class GraphFileError(Exception):
    pass


class _Line(NamedTuple):
    number: int
    follower: str
    separator: str
    followee: str


def read_follow_pairs(file: io.BufferedReader) -> Iterator[tuple[str, str]]:
    """Yields (follower, followee) from a plain or gzipped file. Raises GraphFileError with the line number."""
    lines = _parse_lines(file)
    for line in chain(_strip_header(list(islice(lines, _HEADER_SCAN_LINE_COUNT))), lines):
        yield line.follower, line.followee


def _parse_lines(file: io.BufferedReader) -> Iterator[_Line]:
    stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
    number = 0
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH + 1), ""), start=1):
            if len(line) > MAX_LINE_LENGTH:
                raise GraphFileError(f"Line {number} is longer than {MAX_LINE_LENGTH:,} characters.")
            if match := _PAIR_PATTERN.fullmatch(line):
                yield _Line(number, *match.groups())
            elif not _BLANK_OR_COMMENT_PATTERN.fullmatch(line):
                raise GraphFileError(f"Line {number} {_describe_invalid_line(line)}.")
    except (OSError, EOFError, zlib.error) as error:
        raise GraphFileError(f"The file is corrupt after line {number}: {error}.") from error


def _strip_header(first_lines: list[_Line]) -> list[_Line]:
    """Drops a header line, and rejects a two-word title, which would otherwise be parsed as a follow."""
    if not first_lines or _is_header(first_lines[0]):
        return first_lines[1:]
    first, *rest = first_lines
    separators = {line.separator for line in rest}
    has_different_separator = (
        first.separator == " " and len(rest) > 2 and len(separators) == 1 and " " not in separators
    )
    if has_different_separator or any(map(_is_header, rest)):
        raise GraphFileError(
            f"Line {first.number} looks like a title: '{first.follower} {first.followee}'. "
            "Start it with #, or write it like the follows below it."
        )
    return first_lines


def _is_header(line: _Line) -> bool:
    left, right = (
        re.sub(r"_?(node)?(id|name|username)$", "", column_name.lower())
        for column_name in (line.follower, line.followee)
    )
    if (right, left) in KNOWN_HEADERS:
        raise GraphFileError(
            f"Line {line.number} puts {line.follower} first, but the first column must be the follower."
        )
    return (left, right) in KNOWN_HEADERS


def _describe_invalid_line(line: str) -> str:
    if "\0" in line:
        return "contains NUL bytes. Save the file as UTF-8 text"
    values = re.findall(rf"[^{_PADDING}]+", line.partition("#")[0])
    excerpt = repr(line.strip()[:80])
    if len(values) != 2:
        return f"should contain two usernames, not {len(values)}: {excerpt}. Start a title or a comment with #"
    return f"contains an invalid username (1 to 30 of A-Z, a-z, 0-9 and _): {excerpt}"
