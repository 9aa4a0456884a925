"""Full-text search of the posts that a viewer may see, and search of hashtags."""

import re
from functools import partial

from django.core.exceptions import ValidationError
from django.db import OperationalError, transaction
from psycopg.errors import QueryCanceled

from apps.accounts.models import Account
from apps.accounts.search import MAX_QUERY_LENGTH
from apps.core import text_validation
from apps.core.db.statements import Statement
from apps.core.pagination import Page, Window
from apps.posts import markup, queries
from apps.posts.hydration import HydratedPost
from apps.posts.models import PERIOD_BITS

# A phrase of common words that are never adjacent makes Postgres recheck every post that contains them.
TIMEOUT_SECONDS = 1.0

_SET_TIMEOUT = Statement("SELECT set_config('statement_timeout', %(timeout)s::text, true)")
_PHRASE_PATTERN = re.compile(r'["“„][^"“”]+["“”]|\S+')
_SEARCH_POSTS = {
    ascending: Statement("posts/sql/search_posts.sql", ascending=ascending, period_bits=PERIOD_BITS)
    for ascending in (False, True)
}
_SEARCH_TAGS = Statement("posts/sql/search_tags.sql")


def search_posts(viewer: Account | None, query: str, window: Window) -> Page[HydratedPost]:
    """Returns posts that contain every word and "quoted phrase" of `query`, newest first."""
    phrases = _PHRASE_PATTERN.findall(_clean_query(query))

    def get_candidate_ids(batch_window: Window) -> list[int]:
        return _SEARCH_POSTS[batch_window.ascending].fetch_column(
            phrases=phrases, before=batch_window.before, after=batch_window.after, limit=batch_window.limit
        )

    if not phrases:
        return Page([], None, None)
    try:
        with transaction.atomic():
            _SET_TIMEOUT.execute(timeout=f"{TIMEOUT_SECONDS}s")
            return queries.fill_page(window, get_candidate_ids, partial(queries.get_listed_posts, viewer))
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        raise ValidationError("That search takes too long. Add a less common word.", code="slow") from error


def search_tags(query: str, limit: int) -> list[str]:
    """Returns tags of public posts that start with `query`, in alphabetical order."""
    prefix = markup.normalize_tag(_clean_query(query)).removeprefix("#")
    return _SEARCH_TAGS.fetch_column(prefix=prefix, limit=limit) if prefix else []


def _clean_query(query: str) -> str:
    return text_validation.clean_text(query, label="The search", max_length=MAX_QUERY_LENGTH)
