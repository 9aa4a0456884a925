"""Runs in the live site's shell. Creates the accounts that the browser tests use, and prints their session keys."""

import io

from django.core.files.base import ContentFile
from django.test import Client
from PIL import Image

from apps.accounts.models import Account
from apps.accounts.relationships import actions as relationship_actions
from apps.posts import actions, photos

names = ["writer", "scroller", "poster", "retrier", "neighbour", "muter", "requester", "viewer", "clicker", "leaver"]
accounts = {name: Account.objects.create_user(f"ui_{name}", bio=f"The {name}.") for name in names}
accounts["locked"] = Account.objects.create_user("ui_locked", locked=True)
writer, viewer = accounts["writer"], accounts["viewer"]

for name in ("scroller", "viewer"):
    relationship_actions.follow_account(accounts[name], writer)
relationship_actions.follow_account(accounts["muter"], accounts["neighbour"])
relationship_actions.follow_account(writer, viewer)
relationship_actions.mute_account(viewer, accounts["clicker"], duration_seconds=3600)
relationship_actions.block_account(viewer, accounts["retrier"])

actions.publish_post(accounts["neighbour"], "Over the fence")
actions.publish_post(accounts["locked"], "For my followers", visibility="private")
actions.publish_post(accounts["leaver"], "A note to myself", visibility="private")
for number in range(1, 23):
    actions.publish_post(writer, f"Chapter {number}")

encoded = io.BytesIO()
Image.new("RGB", (300, 200), "teal").save(encoded, "JPEG")
photo = photos.upload_photo(viewer, ContentFile(encoded.getvalue()), "A teal square")
root = actions.publish_post(viewer, "A #sample for @ui_writer at https://example.test/", photo_ids=[photo.pk])
reply = actions.publish_post(
    viewer, "A second thought", warning="Spoilers", visibility="unlisted", in_reply_to_id=root.pk
)
actions.like_post(viewer, root.pk)
actions.create_repost(viewer, root.pk)

for name, account in accounts.items():
    client = Client()
    client.force_login(account)
    print(name, client.cookies["sessionid"].value)
