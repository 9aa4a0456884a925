"""Parses an uploaded CSV file. An invalid row gets an `error`; an invalid file raises ValidationError."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.core.files.base import File

from apps.accounts import queries
from apps.accounts.models import USERNAME_PATTERN
from apps.transfer.relationships.formats import ADDRESS_COLUMN, CSV_FORMATS

MAX_BYTES = 2 * 2**20
MAX_ROWS = 20_000
HEADER_SCAN_ROW_COUNT = 10
MAX_EXCERPT_LENGTH = 100

_FIRST_SEPARATOR_PATTERN = re.compile(r"^[^,;\t|\n]*+([,;\t|])", re.MULTILINE)
_ADDRESS_PATTERN = re.compile(r"@?[\w.-]+(@[\w.:-]+)?")
_PADDING = " \t\xa0\u200b\ufeff'\"‘’“”"
_BOOLEAN_VALUES: dict[str, bool] = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
_BOOLEAN_VALUES |= dict.fromkeys(["false", "f", "no", "n", "0"], False)


class ParsedRow(NamedTuple):
    line: int
    address: str
    username: str  # Empty unless `address` is a valid local address.
    options: dict[str, bool]
    error: str  # The reason to skip the row, or empty.


def parse_relationship_file(upload: File[Any], kind: str) -> list[ParsedRow]:
    for file_kind, csv_format in CSV_FORMATS.items():
        if (upload.name or "").lower().startswith(csv_format.stem):
            _require_kind(kind, file_kind, "name")
    rows = list(_parse_rows(_strip_preamble(_read_records(_decode_upload(upload))), kind))
    if not rows:
        raise ValidationError("That file lists no accounts.", code="empty")
    if len(rows) > MAX_ROWS:
        raise _create_row_limit_error()
    return rows


def _decode_upload(upload: File[Any]) -> str:
    if upload.size > MAX_BYTES:
        raise ValidationError(f"That file is too big; the limit is {MAX_BYTES >> 20} MB.", code="limit")
    text = io.StringIO(upload.read().decode("utf-8-sig", errors="replace"), newline=None).read()
    if "\0" in text:
        raise ValidationError("That file isn’t UTF-8 text. Save it as “CSV UTF-8” and try again.", code="encoding")
    return text


def _read_records(text: str) -> list[tuple[int, list[str]]]:
    """Returns the starting line number and the cells of each record that is not blank or a comment."""
    if text.rstrip().count("\n") > MAX_ROWS * 3:
        raise _create_row_limit_error()
    # An address contains no separator, so the first one on a line is the delimiter.
    separators = Counter(_FIRST_SEPARATOR_PATTERN.findall(text))
    separator = max(separators, key=separators.__getitem__, default=",")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    records, line = [], 1
    try:
        for record in reader:
            cells = [cell.strip().strip(_PADDING) for cell in record]
            if any(cells) and not cells[0].startswith("#"):
                records.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise ValidationError(f"Line {line} is too long, or has a quotation mark out of place.", code="csv") from None
    return records


def _strip_preamble(records: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    header_index = next(
        (index for index, (_, cells) in enumerate(records[:HEADER_SCAN_ROW_COUNT]) if _is_header(cells)), 0
    )
    return [record for record in records[:header_index] if "@" in record[1][0]] + records[header_index:]


def _parse_rows(records: list[tuple[int, list[str]]], kind: str) -> Iterator[ParsedRow]:
    default_column_names = [_normalize_column_name(name) for name in CSV_FORMATS[kind].header]
    column_names: list[str] = []
    for line, cells in records:
        if _is_header(cells):
            column_names = [_normalize_column_name(cell) for cell in cells]
            for file_kind, csv_format in CSV_FORMATS.items():
                if any(_normalize_column_name(column_name) in column_names for column_name in csv_format.options):
                    _require_kind(kind, file_kind, "header")
        elif column_names:
            yield _parse_row(line, dict(zip(column_names, cells, strict=False)), kind)
        else:
            first_index = next(index for index, cell in enumerate(cells) if cell)
            yield _parse_row(line, dict(zip(default_column_names, cells[first_index:], strict=False)), kind)


def _parse_row(line: int, cells: dict[str, str], kind: str) -> ParsedRow:
    address = cells.get(_normalize_column_name(ADDRESS_COLUMN), "")
    row = ParsedRow(line, address[:MAX_EXCERPT_LENGTH], "", {}, "")
    if not _ADDRESS_PATTERN.fullmatch(address):
        return row._replace(error="This isn’t an account address.")
    username = queries.parse_local_username(address)
    if username is None:
        return row._replace(error="This account is on another server.")
    if not re.fullmatch(USERNAME_PATTERN, username):
        return row._replace(error="This isn’t a valid username.")
    row = row._replace(username=username)
    for column_name, option in CSV_FORMATS[kind].options.items():
        if value := cells.get(_normalize_column_name(column_name), "").lower():
            if value not in _BOOLEAN_VALUES:
                return row._replace(error=f"“{column_name}” must be true or false, not “{value[:MAX_EXCERPT_LENGTH]}”.")
            row.options[option] = _BOOLEAN_VALUES[value]
    return row


def _is_header(cells: list[str]) -> bool:
    return any(_normalize_column_name(cell) == _normalize_column_name(ADDRESS_COLUMN) for cell in cells)


def _normalize_column_name(column_name: str) -> str:
    return "".join(column_name.lower().replace("_", " ").replace("-", " ").split())


def _require_kind(selected_kind: str, detected_kind: str, detected_from: str) -> None:
    """Importing a file as the wrong kind could follow every blocked account, or block every followee."""
    if selected_kind != detected_kind:
        message = f"You chose {selected_kind}, but by its {detected_from} this file lists {detected_kind}."
        raise ValidationError(f"{message} Choose {detected_kind}, or change the {detected_from}.", code="kind")


def _create_row_limit_error() -> ValidationError:
    return ValidationError(f"That file is too long; the limit is {MAX_ROWS:,} rows.", code="limit")
