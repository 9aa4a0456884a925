import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image

from apps.accounts import profiles
from tests.support.images import create_image_upload

pytestmark = pytest.mark.django_db


def test_omitted_fields_are_unchanged(author):
    profiles.update_profile(author, display_name=" Ann\n\u202eLee ", bio="Hello", time_zone="Europe/Lisbon")
    profiles.update_profile(author, bio="")

    author.refresh_from_db()
    assert (author.display_name, author.bio, author.time_zone) == ("Ann Lee", "", "Europe/Lisbon")


@pytest.mark.parametrize(
    "invalid_fields",
    [{"display_name": "a" * 51}, {"bio": "\0"}, {"time_zone": "../UTC"}, {"avatar": ContentFile(b"x", "a.png")}],
)
def test_one_invalid_field_rejects_the_whole_update(author, invalid_fields):
    with pytest.raises(ValidationError):
        profiles.update_profile(author, locked=True, **invalid_fields)

    author.refresh_from_db()
    assert not author.locked


def test_avatar_is_cropped_square_and_the_previous_file_is_deleted(author, drain):
    profiles.update_profile(author, avatar=create_image_upload())
    previous_name = author.avatar.name

    profiles.update_profile(author, avatar=create_image_upload((900, 500)))
    drain()

    assert Image.open(author.avatar).size == (400, 400)
    assert not default_storage.exists(previous_name)
