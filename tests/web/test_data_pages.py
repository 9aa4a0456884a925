import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from apps.accounts.models import RelationshipImport
from apps.web.views import account_data
from tests.support.factories import PASSWORD

pytestmark = pytest.mark.django_db


@pytest.fixture
def reader_client(client, reader):
    client.force_login(reader)
    return client


def upload_csv(reader_client, text, **fields):
    file = SimpleUploadedFile("list.csv", text.encode())
    return reader_client.post("/settings/data", {"kind": "follows", "file": file, **fields}, follow=True)


@pytest.mark.parametrize("path", ["", "/archive.zip", "/muted_accounts.csv", "/imports/1", "/delete"])
def test_anonymous_requests_redirect_to_sign_in(client, path):
    assert client.get(f"/settings/data{path}").url.startswith("/accounts/login/")


def test_archive_and_relationship_exports_are_downloadable(reader_client):
    archive = reader_client.get("/settings/data/archive.zip")

    assert "no-store" in archive["Cache-Control"]
    assert "posts.json" in zipfile.ZipFile(io.BytesIO(archive.getvalue())).namelist()
    assert (
        b"\nauthor@127.0.0.1:8000,true,false," in reader_client.get("/settings/data/following_accounts.csv").getvalue()
    )
    assert reader_client.get("/settings/data/other.csv").status_code == 404


def test_concurrent_downloads_are_limited(reader_client):
    first, second, third = (reader_client.get("/settings/data/archive.zip") for _ in range(3))
    assert (second.status_code, third.status_code) == (200, 429)

    first.getvalue()
    second.getvalue()

    assert reader_client.get("/settings/data/archive.zip").getvalue().startswith(b"PK")


def test_import_page_shows_progress_then_skip_reasons(reader_client, stranger, drain):
    page = upload_csv(reader_client, "stranger\nnobody\n<b>x</b>")
    assert "1 of 3 done" in page.text

    drain()

    finished = reader_client.get(page.request["PATH_INFO"]).text
    assert "<b>1</b> followed" in finished
    assert "Nobody here has this name." in finished
    assert "&lt;b&gt;x" in finished
    assert "every 2s" not in finished


def test_replacing_import_previews_removals_with_pagination(reader_client, reader, stranger, drain, monkeypatch):
    monkeypatch.setattr(account_data, "IMPORT_PAGE_SIZE", 1)
    page = upload_csv(reader_client, "stranger", replace="on")
    path = page.request["PATH_INFO"]

    assert "2 accounts will be unfollowed" in page.text
    assert "@author" in page.text
    assert f"{path}?min_id=1" in page.text
    assert "@celebrity" in reader_client.get(f"{path}?min_id=1").text

    reader_client.post(f"{path}/confirm")
    drain()
    assert reader.follows_out.get().followee == stranger


def test_import_is_visible_only_to_its_owner(reader_client, stranger):
    path = upload_csv(reader_client, "stranger", replace="on").request["PATH_INFO"]
    reader_client.force_login(stranger)

    assert reader_client.get(path).status_code == reader_client.post(f"{path}/confirm").status_code == 404
    assert RelationshipImport.objects.get().state == "preview"


def test_invalid_file_shows_a_form_error(reader_client):
    page = upload_csv(reader_client, "a\0b", replace="on")

    assert page.status_code == 400
    assert "CSV UTF-8" in page.text
    assert page.text.count(" checked") == 2


def test_account_deletion_requires_the_password_and_ends_every_session(reader_client, reader):
    other_client = Client()
    other_client.force_login(reader)

    rejected = reader_client.post("/settings/data/delete", {"password": "wrong", "understood": "on"})
    assert "That isn’t your password" in rejected.text
    assert other_client.get("/settings/data").status_code == 200

    reader_client.post("/settings/data/delete", {"password": PASSWORD, "understood": "on"})
    assert reader_client.get("/settings/data").status_code == other_client.get("/settings/data").status_code == 302
