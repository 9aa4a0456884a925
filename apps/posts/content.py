"""Validates and saves a post's text, tags, mentions and photos, for both publishing and editing."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db.models.functions import Upper

from apps.accounts import queries as account_queries
from apps.core import text_validation
from apps.posts import markup
from apps.posts.models import Photo, Post, Tagging, Visibility

MAX_POST_LENGTH = 500
MAX_WARNING_LENGTH = 200
MAX_PHOTOS = 4


def save_post_content(post: Post, *, text: str, warning: str, sensitive: bool, photo_ids: Sequence[int]) -> None:
    """Saves `post` with its tags and photos. Must be called inside a transaction."""
    post.text = text_validation.clean_text(
        text, label="The post", max_length=MAX_POST_LENGTH, transform=markup.truncate_urls_for_counting
    )
    post.warning = text_validation.clean_text(warning, label="The content warning", max_length=MAX_WARNING_LENGTH)
    photos = _lock_photos(post, list(dict.fromkeys(photo_ids)))
    if not post.text and not photos:
        raise ValidationError("Write something or add a photo.", code="empty")

    had_tags, had_photos = bool(post.tags), post.has_photos
    usernames_by_id = _resolve_mentions(post.text)
    usernames = list(usernames_by_id.values())
    post.html, post.tags = markup.render_markup(post.text, {username.upper(): username for username in usernames})
    post.mentioned_ids, post.mentioned_names = list(usernames_by_id), usernames
    post.sensitive = sensitive or bool(post.warning)
    post.has_photos = bool(photos)
    post.save(force_insert=post._state.adding)

    if had_tags:
        Tagging.objects.filter(post=post).delete()
    if post.tags and post.visibility == Visibility.PUBLIC:
        Tagging.objects.bulk_create(Tagging(tag=tag, post=post) for tag in post.tags)
    if had_photos:
        post.photos.update(post=None)
    for position, photo in enumerate(photos):
        Photo.objects.filter(pk=photo.pk).update(post=post, position=position)


def _lock_photos(post: Post, photo_ids: list[int]) -> list[Photo]:
    if len(photo_ids) > MAX_PHOTOS:
        raise ValidationError(f"A post can have at most {MAX_PHOTOS} photos.", code="photos")
    if not photo_ids:
        return []
    owned_photos = Photo.objects.select_for_update().filter(owner=post.author, pk__in=photo_ids)
    attachable_photos = {photo.pk: photo for photo in owned_photos if photo.post_id in (None, post.pk)}
    if len(attachable_photos) < len(photo_ids):
        raise ValidationError("One of the photos is missing or belongs to another post.", code="photos")
    return [attachable_photos[photo_id] for photo_id in photo_ids]


def _resolve_mentions(text: str) -> dict[int, str]:
    """Returns the usernames of the active accounts that `text` mentions, by account id."""
    usernames = markup.find_mentioned_usernames(text)
    if not usernames:
        return {}
    accounts = account_queries.get_active_accounts().alias(upper=Upper("username")).filter(upper__in=usernames)
    return dict(accounts.order_by("id").values_list("id", "username"))
