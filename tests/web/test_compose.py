import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from apps.core import rate_limits
from apps.posts import actions
from apps.posts.models import Photo, Post
from tests.support.factories import PostFactory
from tests.support.images import create_image_upload
from tests.support.pages import (
    HTMX,
    create_client,
    get_error_message,
    get_form_fields,
    get_page_text,
    get_post_texts,
    parse_html,
)


@pytest.fixture
def client(author):
    return create_client(author)


@pytest.fixture
def form(client):
    return get_form_fields(client.get("/compose"))


def test_new_post_is_first_on_its_authors_home_without_a_worker(client, author, form):
    PostFactory(author=author, text="Older")
    assert get_post_texts(client.post("/compose", form | {"text": "Newer"}, follow=True)) == ["Newer", "Older"]


def test_post_shows_its_warning_and_visibility(client, form):
    home = parse_html(
        client.post("/compose", form | {"text": "x", "warning": "Food", "visibility": "private"}, follow=True)
    )
    assert home.select_one("details.warning:not([open]):has(.text) summary").get_text() == "Food"
    assert home.select_one(".post [role=img]")["aria-label"] == "Followers only"


@pytest.mark.parametrize("with_photo", [False, True])
def test_duplicate_submission_creates_one_post(client, form, with_photo):
    for _ in range(2):
        response = client.post(
            "/compose", form | {"text": "Once", "files": [create_image_upload()] if with_photo else []}
        )
        assert response.status_code == 302
    assert Post.objects.count() == 1


def test_changed_text_with_the_same_nonce_creates_a_new_post(client, form):
    for text in ("First", "Second"):
        client.post("/compose", form | {"text": text})
    assert get_post_texts(client.get("/")) == ["Second", "First"]


def test_attached_photos_can_be_given_alt_text_or_removed_before_posting(client, form):
    draft = get_form_fields(
        client.post(
            "/compose", form | {"text": "Trip", "files": [create_image_upload(), create_image_upload()], "attach": ""}
        )
    )
    kept_id, removed_id = draft["photo"]
    assert not Post.objects.exists()
    home = client.post("/compose", draft | {f"alt{kept_id}": 'A "quiet" bay', "discard": removed_id}, follow=True)
    assert [image["alt"] for image in parse_html(home).select(".photos img")] == ['A "quiet" bay']
    assert get_post_texts(home) == ["Trip"]


def create_truncated_upload():
    return SimpleUploadedFile("cut.jpg", create_image_upload((400, 400)).read()[:700])


@pytest.mark.parametrize(
    ("create_overrides", "expected_message"),
    [
        (lambda: {"text": "x" * 501}, "501 characters long; the limit is 500"),
        (lambda: {"text": "nul \0 here"}, "NUL"),
        (lambda: {"warning": "w" * 201}, "limit is 200"),
        (lambda: {"visibility": "everyone"}, "Visibility must be"),
        (lambda: {"files": [SimpleUploadedFile("notes.txt", b"hello")]}, "notes.txt: That file isn’t a JPEG"),
        (lambda: {"files": [create_truncated_upload()]}, "cut.jpg: That image is damaged"),
        (lambda: {"files": [SimpleUploadedFile("film.jpg", bytes(30 * 2**20))]}, "limit is 20 MB"),
        (lambda: {"files": [create_image_upload((9000, 9000), "PNG", mode="1", colour=0)]}, "64 megapixels"),
        (lambda: {"files": [create_image_upload() for _ in range(8)]}, "at most 4 photos"),
        (lambda: {"photo": ["999999"]}, "has expired"),
    ],
)
def test_validation_error_shows_its_message_and_preserves_the_draft(client, form, create_overrides, expected_message):
    draft = get_form_fields(client.post("/compose", form | {"files": [create_image_upload()], "attach": ""}))
    alt_field = f"alt{draft['photo'][0]}"
    draft |= {
        "text": ["\n</textarea> & more"],
        "warning": ['"Quoted"'],
        "visibility": ["unlisted"],
        alt_field: ["A bay"],
    }
    overrides = {
        name: [*draft.get(name, ()), *value] if name == "photo" else value for name, value in create_overrides().items()
    }

    response = client.post("/compose", draft | overrides)

    assert response.status_code == 400
    assert expected_message in get_error_message(response)
    assert not Post.objects.exists()
    preserved = get_form_fields(response)
    for name in {"text", "warning", alt_field} | ({"visibility"} - set(overrides)):
        assert preserved[name] == ([overrides[name]] if name in overrides else draft[name])


def test_oversized_upload_is_truncated_and_later_fields_are_parsed(rf):
    files = [SimpleUploadedFile("film.jpg", bytes(30 * 2**20)), *(create_image_upload() for _ in range(9))]
    request = rf.post("/compose", {"files": files, "text": "After the files"})
    preserved = request.FILES.getlist("files")
    assert (len(preserved), preserved[0].size < 22 * 2**20, request.POST["text"]) == (5, True, "After the files")
    request.close()


def test_rate_limited_post_preserves_the_draft(client, form, settings, monkeypatch):
    settings.RATE_LIMITS = True
    monkeypatch.setitem(rate_limits.RATE_LIMITS, "post", rate_limits.RateLimit(1, 10**9))
    client.post("/compose", form | {"text": "One"})
    response = client.post("/compose", form | {"text": "Two"})
    assert (response.status_code, get_form_fields(response)["text"]) == (429, ["Two"])
    assert "too many" in get_error_message(response)
    assert int(response["Retry-After"]) > 0


@pytest.mark.parametrize("headers", [{}, HTMX])
@pytest.mark.parametrize(("enforces_csrf", "expected_message"), [(False, "Sign in"), (True, "Reload")])
def test_expired_session_or_csrf_failure_shows_the_draft_text(db, headers, enforces_csrf, expected_message):
    response = Client(enforce_csrf_checks=enforces_csrf).post("/compose", {"text": "Long thought"}, headers=headers)
    assert response.status_code == 403
    assert expected_message in get_error_message(response)
    assert parse_html(response).select_one("#draft").get_text() == "Long thought"


def test_photo_of_another_account_cannot_be_attached_or_given_alt_text(stranger, client, form):
    client.post("/compose", form | {"files": [create_image_upload()], "attach": ""})
    photo = Photo.objects.get()
    response = create_client(stranger).post("/compose", {"photo": photo.pk, f"alt{photo.pk}": "Mine"})
    photo.refresh_from_db()
    assert (response.status_code, photo.alt, photo.post) == (400, "", None)


def test_reply_defaults_to_the_visibility_warning_and_mentions_of_its_parent(client, author, stranger, reader):
    parent = PostFactory(author=stranger, text="@author @reader psst", visibility="direct", warning="Plans")
    form = get_form_fields(client.get(parent.get_absolute_url()))
    assert (form["text"], form["visibility"], form["warning"]) == (["@stranger @reader "], ["direct"], ["Plans"])
    page = client.post(f"/posts/{parent.pk}/reply", form | {"text": "@stranger yes"}, follow=True)
    assert (
        get_post_texts(page)
        == get_post_texts(create_client(stranger).get(parent.get_absolute_url()))
        == [parent.text, "@stranger yes"]
    )


def test_reply_to_a_deleted_post_preserves_the_draft(client, stranger):
    parent = PostFactory(author=stranger)
    actions.delete_post(stranger, parent.pk)
    response = client.post(f"/posts/{parent.pk}/reply", {"text": "Too late"})
    assert "has been deleted" in get_error_message(response)
    assert get_form_fields(response)["text"] == ["Too late"]


def test_edit_is_visible_immediately_and_marked(client, reader, form, drain):
    client.post("/compose", form | {"text": "Teh", "files": [create_image_upload()]})
    drain()
    edit_path = f"/posts/{Post.objects.get().pk}/edit"
    draft = get_form_fields(client.get(edit_path))
    client.post(edit_path, draft | {"text": "The", f"alt{draft['photo'][0]}": "Teal"})
    home = create_client(reader).get("/")
    assert get_post_texts(home) == ["The"]
    assert "edited" in get_page_text(home)
    assert parse_html(home).select_one(".photos img")["alt"] == "Teal"


def test_rejected_edit_changes_nothing(client, form):
    client.post("/compose", form | {"text": "Before", "files": [create_image_upload()]})
    edit_path = f"/posts/{Post.objects.get().pk}/edit"
    draft = get_form_fields(client.get(edit_path))
    response = client.post(edit_path, draft | {"text": "After", f"alt{draft['photo'][0]}": "x" * 1501})
    assert get_form_fields(response)["text"] == ["After"]
    assert Post.objects.values_list("text", "edited_at").get() == ("Before", None)


def test_delete_asks_for_confirmation_and_redirects_from_the_deleted_post(client, author):
    post = PostFactory(author=author, text="Oops")
    confirmation = client.get(f"/posts/{post.pk}/delete", headers={"Referer": post.get_absolute_url()})
    assert get_post_texts(confirmation) == ["Oops"]
    response = client.post(f"/posts/{post.pk}/delete", get_form_fields(confirmation, ".form"), follow=True)
    assert (response.request["PATH_INFO"], get_post_texts(response)) == ("/@author", [])


@pytest.mark.parametrize("verb", ["edit", "delete"])
def test_only_the_author_can_edit_or_delete(author, reader, verb):
    post = PostFactory(author=author, text="Mine")
    assert create_client(reader).post(f"/posts/{post.pk}/{verb}", {"text": "Yours"}).status_code == 404
    assert Post.objects.get().text == "Mine"
