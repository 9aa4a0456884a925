"""The composer's state. Every field is sent back with a validation error, so a rejected post loses no input."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from apps.accounts.models import Account
from apps.core import rate_limits
from apps.posts import content, photos
from apps.posts.hydration import HydratedPost
from apps.posts.models import Photo, Post

MAX_ID_DIGITS = 18


@dataclass(slots=True)
class Draft:
    text: str = ""
    warning: str = ""
    visibility: str = "public"
    photos: dict[int, str] = field(default_factory=dict)  # Alt text by photo id.
    nonce: str = field(default_factory=lambda: secrets.token_hex(8))

    @classmethod
    def from_form(cls, form: QueryDict) -> Draft:
        photo_ids = [photo_id for photo_id in form.getlist("photo") if photo_id not in form.getlist("discard")]
        return cls(
            text=form.get("text", ""),
            warning=form.get("warning", ""),
            visibility=form.get("visibility", "public"),
            photos={int(photo_id): form.get(f"alt{photo_id}", "") for photo_id in photo_ids if _is_id(photo_id)},
            nonce=form.get("nonce") or secrets.token_hex(8),
        )

    @classmethod
    def from_post(cls, post: Post) -> Draft:
        alt_texts = dict(post.photos.order_by("position").values_list("id", "alt"))
        return cls(post.text, post.warning, post.visibility, alt_texts)

    @classmethod
    def create_reply(cls, parent: HydratedPost, viewer: Account) -> Draft:
        """Copies the visibility of `parent` and mentions its participants, so that they can read a private reply."""
        usernames = dict.fromkeys([parent.author.username, *(parent.mentioned_names or ())])
        return cls(
            "".join(f"@{name} " for name in usernames if name != viewer.username), parent.warning, parent.visibility
        )

    def get_idempotency_key(self, files: list[UploadedFile[Any]]) -> str:
        """Equal for a form submitted twice, but not for new text in a form that the Back button restored."""
        return ascii((self, [(file.name, file.size) for file in files]))

    def upload_photos(self, owner: Account, files: list[UploadedFile[Any]]) -> None:
        """Stores `files` and adds them to the draft. If one is rejected, those before it remain in the draft."""
        for file in files:
            if len(self.photos) >= content.MAX_PHOTOS:
                raise ValidationError(f"A post can have at most {content.MAX_PHOTOS} photos.")
            rate_limits.consume_rate_limit("photo", owner.pk)
            try:
                self.photos[photos.upload_photo(owner, file).pk] = ""
            except ValidationError as error:
                raise ValidationError(f"{file.name}: {error.messages[0]}") from None

    def save_alt_texts(self, owner: Account) -> None:
        for photo_id, alt in self.photos.items():
            try:
                photos.set_alt_text(owner, photo_id, alt)
            except Photo.DoesNotExist:
                raise ValidationError("One of the photos has expired. Remove it and add it again.") from None


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= MAX_ID_DIGITS
