"""Renders a post's text as HTML, and finds its mentions and hashtags."""

import unicodedata
from collections.abc import Mapping
from html import escape
from typing import NamedTuple
from urllib.parse import quote

import regex

from apps.accounts.queries import parse_local_username

MAX_TAG_LENGTH = 100
MAX_LINK_LABEL_LENGTH = 40
COUNTED_URL_LENGTH = 23  # The length that Mastodon clients assume for a URL.

# Catalan, Japanese and Tibetan use these three separators inside words.
_TAG_PATTERN = regex.compile(r"(?!\p{M})\w++(?:[·・་]\w++)*+")
# Cased scripts separate words with spaces, so an @ or # next to one of their letters does not start a token.
_WORD_CHARACTERS = r"\p{Cased}\u0300-\u036f0-9_"
# Invisible characters could disguise a link, but Persian and Indic words need the two joiners.
_URL_CHARACTER = r"""(?:[^\s<>"\p{Cc}\p{Cf}。、，！？（）「」『』【】«»“]|[\u200c\u200d])"""
_TOKEN_PATTERN = regex.compile(
    rf"""
      (?<![A-Za-z0-9])(?P<url>(?i:https?)://(?!(?:(?!/){_URL_CHARACTER}){{256}}){_URL_CHARACTER}+)
    | (?<![{_WORD_CHARACTERS}/@])@(?P<mention>[A-Za-z0-9_]{{1,30}}+(?:@[A-Za-z0-9-]++(?:[.:][A-Za-z0-9-]++)*+)?+)
      (?![{_WORD_CHARACTERS}]|@\w)
    | (?<![{_WORD_CHARACTERS}/&\#])[\#＃](?=[\w·・་]*?\p{{L}})(?P<tag>{_TAG_PATTERN.pattern})
    """,
    regex.VERBOSE,
)
_TRAILING_PUNCTUATION = ".,:;!?'’”…،؟।"
_OPENING_BRACKETS = {")": "(", "]": "[", "}": "{"}


class Markup(NamedTuple):
    html: str
    tags: list[str]


def normalize_tag(tag: str) -> str:
    return unicodedata.normalize("NFKC", tag).casefold()


def is_valid_tag(text: str) -> bool:
    return len(text) <= MAX_TAG_LENGTH and bool(_TAG_PATTERN.fullmatch(text))


def truncate_urls_for_counting(text: str) -> str:
    """Truncates each URL in `text` to COUNTED_URL_LENGTH, for checking the length limit."""
    return _TOKEN_PATTERN.sub(lambda token: token["url"][:COUNTED_URL_LENGTH] if token["url"] else token[0], text)


def find_mentioned_usernames(text: str) -> list[str]:
    """Returns distinct usernames in upper case, to match the username index."""
    return list(dict.fromkeys(filter(None, map(_parse_mention, _TOKEN_PATTERN.finditer(text)))))


def render_markup(text: str, usernames: Mapping[str, str]) -> Markup:
    """`usernames` maps each upper-case username that exists to its stored spelling. Other mentions stay plain text."""
    parts, tags, position = [], [], 0
    for token in _TOKEN_PATTERN.finditer(text):
        parts.append(escape(text[position : token.start()]))
        position = token.end()
        if token["url"]:
            parts.append(_render_link(token["url"]))
        elif token["tag"] and is_valid_tag(tag := normalize_tag(token["tag"])):
            tags.append(tag)
            parts.append(f'<a href="/tags/{quote(tag)}" class="mention hashtag" rel="tag">#{escape(token["tag"])}</a>')
        elif username := usernames.get(_parse_mention(token)):
            parts.append(f'<a href="/@{username}" class="u-url mention">@{username}</a>')
        else:
            parts.append(escape(token[0]))
    parts.append(escape(text[position:]))
    paragraphs = regex.split(r"\n{2,}", "".join(parts)) if text else []
    html = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs).replace("\n", "<br>")
    return Markup(html, list(dict.fromkeys(tags)))


def _parse_mention(token: regex.Match[str]) -> str:
    return (parse_local_username(token["mention"] or "") or "").upper()


def _render_link(matched_text: str) -> str:
    url = matched_text
    # Trailing punctuation is not part of the URL, unless it closes a bracket that the URL opened.
    while url[-1] in _TRAILING_PUNCTUATION or _ends_with_unmatched_bracket(url):
        url = url[:-1]
    label = url.partition("://")[2]
    if not label:
        return escape(matched_text)
    # The host is never truncated, so the label cannot disguise the destination.
    max_length = max(MAX_LINK_LABEL_LENGTH, len(label.partition("/")[0]) + 1)
    if len(label) > max_length:
        label = f"{label[:max_length]}…"
    anchor = f'<a href="{escape(url)}" rel="nofollow noopener noreferrer" target="_blank">{escape(label)}</a>'
    return anchor + escape(matched_text[len(url) :])


def _ends_with_unmatched_bracket(url: str) -> bool:
    bracket = url[-1]
    return bracket in _OPENING_BRACKETS and url.count(bracket) > url.count(_OPENING_BRACKETS[bracket])
