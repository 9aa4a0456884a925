"""The API's entities, as ModelSerializers."""

from datetime import datetime
from typing import Any

from rest_framework import serializers
from rest_framework.fields import BooleanField, CharField, IntegerField, SerializerMethodField

from apps.accounts.models import Account
from apps.api import links
from apps.api.entities import media, statuses, values
from apps.posts.models import OPEN_VISIBILITIES, Post


class TimestampField(serializers.DateTimeField):
    def to_representation(self, value: datetime) -> str:
        return values.format_timestamp(value)


class AccountSerializer(serializers.ModelSerializer[Account]):
    id = CharField()
    acct = CharField(source="username")
    created_at = TimestampField(source="date_joined")
    statuses_count = IntegerField(source="posts_count")

    class Meta:
        model = Account
        fields = [
            *("id", "username", "acct", "display_name", "locked", "created_at"),
            *("statuses_count", "followers_count", "following_count"),
        ]

    def to_representation(self, account: Account) -> dict[str, Any]:
        # Constant and derived values are added directly, which is faster than a field for each.
        url, header = links.PROFILE.build_url(account.username), links.build_blank_header_url()
        avatar = links.build_avatar_url(account.avatar.name or "")
        return super().to_representation(account) | {
            **{"url": url, "uri": url, "note": account.bio and f"<p>{account.bio}</p>"},
            **{"avatar": avatar, "avatar_static": avatar, "header": header, "header_static": header},
            **{"bot": False, "group": False, "discoverable": True, "indexable": True, "hide_collections": False},
            **{"last_status_at": None, "fields": [], "emojis": [], "roles": []},
        }


class OriginalSerializer(serializers.ModelSerializer[Post]):
    id = CharField()
    created_at = TimestampField()
    edited_at = TimestampField()
    account = AccountSerializer(source="author")
    spoiler_text = CharField(source="warning")
    reblogs_count = IntegerField(source="reposts_count")
    favourites_count = IntegerField(source="likes_count")
    in_reply_to_id = CharField()
    in_reply_to_account_id = CharField()
    favourited = BooleanField(source="liked", default=False)
    reblogged = BooleanField(source="reposted", default=False)
    media_attachments = SerializerMethodField()

    class Meta:
        model = Post
        fields = [
            *("id", "created_at", "edited_at", "account", "visibility", "sensitive", "spoiler_text"),
            *("reblogs_count", "favourites_count", "replies_count", "in_reply_to_id", "in_reply_to_account_id"),
            *("favourited", "reblogged", "media_attachments"),
        ]

    def get_media_attachments(self, post: Post) -> list[media.MediaAttachment]:
        signed_for = None if post.visibility in OPEN_VISIBILITIES else self.context["reader"]
        photos = post.photos.all() if post.has_photos else []
        return [media.serialize_attachment(vars(photo), signed_for=signed_for) for photo in photos]

    def to_representation(self, post: Post) -> dict[str, Any]:
        original = post.repost_of or post
        return super().to_representation(post) | {
            "uri": links.POST.build_url(post.author.username, post.pk),
            "url": links.POST.build_url(original.author.username, original.pk),
            "content": values.make_links_absolute(post.html),
            "tags": [statuses.serialize_status_tag(name) for name in post.tags],
            **{"mentions": [], "emojis": [], "poll": None, "card": None, "language": None},
            **{"muted": False, "bookmarked": False},
        }


class StatusSerializer(OriginalSerializer):
    reblog = OriginalSerializer(source="repost_of")

    class Meta(OriginalSerializer.Meta):
        fields = [*OriginalSerializer.Meta.fields, "reblog"]

    def to_representation(self, post: Post) -> dict[str, Any]:
        status = super().to_representation(post)
        if original := status["reblog"]:
            original["reblog"] = None
            status |= {"content": "", "favourites_count": 0}
            status |= {"favourited": original["favourited"], "reblogged": original["reblogged"]}
        return status
