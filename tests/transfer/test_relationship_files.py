from pathlib import Path

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile

from apps.transfer.relationships import parsing

SAMPLE_DIRECTORY = Path(__file__).parent / "samples"
FOLLOWS_CSV = (SAMPLE_DIRECTORY / "following_accounts.csv").read_text()
EXPECTED_ROWS = [
    ("maya", {"show_reposts": True, "notify": False}, ""),
    ("dev", {"show_reposts": False, "notify": True}, ""),
    ("luna_sings", {"show_reposts": True, "notify": True}, ""),
    ("", {}, "This account is on another server."),
]


def parse_file(content, kind="follows", name="accounts.csv"):
    file = ContentFile(content.encode() if isinstance(content, str) else content, name)
    return [(row.username, row.options, row.error) for row in parsing.parse_relationship_file(file, kind)]


@pytest.mark.parametrize(
    "content",
    [
        FOLLOWS_CSV,
        "\ufeff" + FOLLOWS_CSV.replace("\n", "\r\n"),
        FOLLOWS_CSV.replace("\n", "\r"),
        FOLLOWS_CSV.replace("\n", "\n\n,,,\n"),
        FOLLOWS_CSV.partition("\n")[2],
        FOLLOWS_CSV.replace(",", ";"),
        FOLLOWS_CSV.replace(",", "\t"),
        FOLLOWS_CSV.replace(",", " , "),
        FOLLOWS_CSV.replace("true", "TRUE").replace("Account address", "ACCOUNT_ADDRESS").replace("example", "Example"),
        FOLLOWS_CSV.replace("\nmaya", "\n@maya").replace("dev@example.test", "'@dev"),
        "Follows\nExported on 4 January, 2027\n\n" + FOLLOWS_CSV,
        "sep=;\n" + FOLLOWS_CSV.replace(",", ";"),
        "".join(f",{line}\n" for line in FOLLOWS_CSV.splitlines()),
        ("Notes, café\n" + FOLLOWS_CSV).encode("cp1252"),
    ],
    ids=range(14),
)
def test_format_variants_parse_to_the_same_rows(content):
    assert parse_file(content) == EXPECTED_ROWS


def test_block_and_mute_samples_are_parsed():
    assert parse_file((SAMPLE_DIRECTORY / "blocked_accounts.csv").read_bytes(), "blocks") == [
        ("spammer", {}, ""),
        ("troll", {}, ""),
    ]
    assert parse_file((SAMPLE_DIRECTORY / "muted_accounts.csv").read_bytes(), "mutes") == [
        ("loud", {"hide_notifications": True}, ""),
        ("chatty", {"hide_notifications": False}, ""),
    ]


def test_columns_can_be_missing_or_reordered():
    assert parse_file("ann\nbob,no") == [("ann", {}, ""), ("bob", {"show_reposts": False}, "")]
    assert parse_file("Notify on new posts,Account address\nyes,ann") == [("ann", {"notify": True}, "")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("Ann Smith", "isn’t an account address"),
        ("ann.smith", "isn’t a valid username"),
        ("a" * 31, "isn’t a valid username"),
        ("ann@example.test.elsewhere.test", "another server"),
        ("ann,perhaps", "“Show boosts” must be true or false, not “perhaps”"),
    ],
)
def test_invalid_row_gets_an_error_and_other_rows_are_parsed(row, reason):
    invalid_row, valid_row = parse_file(f"{row}\nbob")

    assert reason in invalid_row[2]
    assert valid_row == ("bob", {}, "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "lists no accounts"),
        ("Account address\n", "lists no accounts"),
        (FOLLOWS_CSV.encode("utf-16"), "CSV UTF-8"),
        ('ann\n"bob\ncat\ndan\n', "Line 2 .* quotation mark"),
        ("a" * 200_000, "Line 1 is too long"),
        ("ann\n" * 20_001, "20,000 rows"),
        ("a\n" * 1_000_000, "20,000 rows"),
        (" " * 3_000_000, "2 MB"),
        ("Account address,Hide notifications\nloud,true", "by its header this file lists mutes"),
    ],
    ids=range(9),
)
def test_invalid_file_is_rejected_with_the_cause(content, message):
    with pytest.raises(ValidationError, match=message):
        parse_file(content)


def test_file_named_for_another_kind_is_rejected():
    with pytest.raises(ValidationError, match="by its name this file lists blocks"):
        parse_file("troll", "follows", "blocked_accounts (1).csv")
