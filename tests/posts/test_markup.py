import re
from html import unescape

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from apps.posts import markup

USERNAMES = {"ANN": "Ann"}


def get_link_targets(text):
    return [unescape(href) for href in re.findall(r'href="([^"]*)"', markup.render_markup(text, USERNAMES).html)]


@pytest.mark.parametrize(
    ("text", "expected_url"),
    [
        ("See https://a.test/x.", "https://a.test/x"),
        ("(at HTTP://a.test/x?y=1&z=2)!", "HTTP://a.test/x?y=1&z=2"),
        ("https://a.test/Mercury_(planet)", "https://a.test/Mercury_(planet)"),
        ("[https://a.test/?ids[]]", "https://a.test/?ids[]"),
        ("https://a.test/@ann#top", "https://a.test/@ann#top"),
        ("見て（https://例え.test/東京）すごい", "https://例え.test/東京"),
        ("«https://a.test/Москва»", "https://a.test/Москва"),
        ("https://a.test/می\u200cشود؟", "https://a.test/می\u200cشود"),
        ("https://a.test/\u202egpj.exe", "https://a.test/"),
        ('https://a.test/"onclick="x', "https://a.test/"),
    ],
)
def test_url_excludes_surrounding_punctuation(text, expected_url):
    assert get_link_targets(text) == [expected_url]


@pytest.mark.parametrize("text", ["javascript:alert(1)", "https://", "https://...", "https://" + "a" * 300])
def test_invalid_url_is_not_linked(text):
    assert get_link_targets(text) == []


def test_long_label_is_truncated_after_the_host():
    host = "bank.test." + "x" * 50 + ".elsewhere.test"

    assert f">{host}/…</a>" in markup.render_markup(f"https://{host}/path", {}).html


@pytest.mark.parametrize(
    "text", ["@ann", "(@ANN)", "@ann's", "@ann.", "こんにちは@annさん", "مرحبا @ann،", "@ann님", "@ann@Example.test."]
)
def test_mention_is_found_and_linked(text, settings):
    settings.SITE_HOST = "example.test"

    assert markup.find_mentioned_usernames(text) == ["ANN"]
    assert get_link_targets(text) == ["/@Ann"]


@pytest.mark.parametrize(
    "text", ["me@ann.test", "josé@ann.test", "jose\u0301@ann", "иван@ann", "@ann@elsewhere.test", "@anné", "@annя"]
)
def test_email_addresses_and_remote_handles_are_not_mentions(text):
    assert markup.find_mentioned_usernames(text) == get_link_targets(text) == []


@pytest.mark.parametrize(
    ("text", "expected_tags"),
    [
        ("#Django, #django #DJANGO_5", ["django", "django_5"]),
        ("#Café #cafe\u0301", ["café"]),
        ("#Москва #Straße #ΟΔΟΣ", ["москва", "strasse", "οδοσ"]),
        ("今日は＃東京 #ｶﾌｪ #ハリー・ポッター・", ["東京", "カフェ", "ハリー・ポッター"]),
        ("#हिन्दी #ภาษาไทย #عَرَبي #한국어", ["हिन्दी", "ภาษาไทย", "عَرَبي", "한국어"]),
        ("#می\u200cشود #col·legi #བོད་སྐད", ["می\u200cشود", "col·legi", "བོད་སྐད"]),
        ("#1 #2027 C#x слово#тег &#x27; #\ufe0f\u20e3a #___", []),
        ("#" + "a" * 101, []),
    ],
)
def test_hashtags_are_found_in_any_script(text, expected_tags):
    assert markup.render_markup(text, {}).tags == expected_tags


def test_newlines_become_paragraphs_and_line_breaks():
    assert markup.render_markup("a\nb\n\n\n<c>", {}).html == "<p>a<br>b</p><p>&lt;c&gt;</p>"


@seed(1)
@settings(max_examples=200, database=None, deadline=None)
@given(st.lists(st.sampled_from(["https://", "@ann", *"@#<>\"'&\n /)ﷺ"]) | st.text(max_size=3)).map("".join))
def test_input_text_cannot_inject_html(text):
    html, tags = markup.render_markup(text, USERNAMES)

    allowed_html_pattern = r'</?p>|<br>|</a>|<a href="(?:/|(?i:https?)://)[^"<>]*"(?: (?:class|rel|target)="[\w -]+")+>'
    assert not set('<>"') & set(re.sub(allowed_html_pattern, "", html))
    assert all(map(markup.is_valid_tag, tags))
