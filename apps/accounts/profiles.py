"""Updates an account's profile fields and avatar."""

import re
import zoneinfo
from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction

from apps.accounts import queries, state
from apps.accounts.events import AccountUnlocked
from apps.accounts.models import Account, AccountState, FollowRequest
from apps.accounts.relationships import actions
from apps.core import text_validation
from apps.media import storage
from apps.outbox.producer import emit

# Only a process that handles an image loads Pillow.

MAX_NAME_LENGTH = 50
MAX_BIO_LENGTH = 500
AVATAR_SIDE_PIXELS = 400
ACCEPT_BATCH_SIZE = 100

# Bidirectional control characters would let a display name reverse the text that follows it.
_BIDI_CONTROL_PATTERN = re.compile("[\u202a-\u202e\u2066-\u2069]")

get_time_zones = cache(zoneinfo.available_timezones)


def update_profile(
    account: Account,
    *,
    display_name: str | None = None,
    bio: str | None = None,
    locked: bool | None = None,
    time_zone: str | None = None,
    avatar: File[Any] | None = None,
    remove_avatar: bool = False,
) -> None:
    """Updates the fields whose arguments are not None. A ValidationError leaves every field unchanged."""
    changes: dict[str, Any] = {}
    if display_name is not None:
        single_line_name = " ".join(_BIDI_CONTROL_PATTERN.sub("", display_name).split())
        changes["display_name"] = text_validation.clean_text(
            single_line_name, label="The display name", max_length=MAX_NAME_LENGTH
        )
    if bio is not None:
        changes["bio"] = text_validation.clean_text(bio, label="The bio", max_length=MAX_BIO_LENGTH)
    if locked is not None:
        changes["locked"] = locked
    if time_zone is not None:
        if time_zone and time_zone not in get_time_zones():
            raise ValidationError("Choose a time zone by its name, such as Europe/Lisbon.", code="time_zone")
        changes["time_zone"] = time_zone
    if avatar:
        changes["avatar"] = _store_avatar(avatar)
    elif remove_avatar:
        changes["avatar"] = ""

    with transaction.atomic():
        if locked is False:
            state.lock_account_exclusive(account)
        previous = queries.get_active_accounts().select_for_update(no_key=True).get(pk=account.pk)
        Account.objects.filter(pk=account.pk).update(**changes)
        if "avatar" in changes:
            storage.schedule_file_deletion([previous.avatar.name])
        if previous.locked and locked is False:
            emit(AccountUnlocked(account_id=account.pk))
    for field, value in changes.items():
        setattr(account, field, value)


def accept_pending_follow_requests(account_id: int) -> bool:
    """Accepts one batch, unless the account has been locked again, and returns whether more may remain."""
    requests = FollowRequest.objects.filter(followee_id=account_id, followee__locked=False)
    requests = requests.exclude(follower__state=AccountState.DELETED).exclude(followee__state=AccountState.DELETED)
    batch = requests.select_related("followee", "follower").order_by("id")[:ACCEPT_BATCH_SIZE]
    for request in batch:
        actions.accept_follow_request(request.followee, request.follower)
    return len(batch) == ACCEPT_BATCH_SIZE


def _store_avatar(upload: File[Any]) -> str:
    from apps.media import decoding

    image = decoding.decode_image(upload, AVATAR_SIDE_PIXELS * 4)
    file = decoding.encode_image(decoding.crop_to_square(image, AVATAR_SIDE_PIXELS))
    return default_storage.save(f"avatars/{file.name}", file)
