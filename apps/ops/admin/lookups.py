"""Finds an account or a post from the text that an operator enters."""

import re

from apps.accounts.models import USERNAME_PATTERN, Account
from apps.posts.models import Post


def find_account(text: str) -> Account | None:
    """By username or profile URL, in any state."""
    match = re.fullmatch(rf"(?:\S*/)?@?({USERNAME_PATTERN})/?", text.strip())
    return Account.objects.filter(username__iexact=match[1]).first() if match else None


def find_post(text: str) -> Post | None:
    """By id or URL, including deleted posts."""
    match = re.fullmatch(r"(?:\S*/)?([0-9]{1,19})/?(?:[?#]\S*)?", text.strip())
    return Post.objects.select_related("author").filter(pk=int(match[1])).first() if match else None
