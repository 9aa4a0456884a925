import re

import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret

from apps.accounts.models import Account, AccountState
from apps.moderation import actions, reports
from apps.ops.demo import images
from apps.posts import photos, queries
from tests.ops.helpers import (
    create_dead_lettered_job,
    create_logged_in_client,
    get_change_list_rows,
    get_change_url,
    submit_action,
)
from tests.support.factories import PostFactory


@pytest.fixture
def post(author):
    photo = photos.upload_photo(author, images.draw_avatar("Test Image"))
    return PostFactory(author=author, text="For followers <only>", visibility="private", photo_ids=[photo.pk])


@pytest.fixture
def report(reader, author, post):
    return reports.create_report(reader, author, post_ids=[post.pk], category="spam")


def get_account_state(account):
    return Account.objects.get(pk=account.pk).state


def test_staff_see_a_private_post_only_in_a_report(moderator_client, post, report, reader, celebrity):
    for url in (get_change_url(post), "/admin/posts/post/"):
        assert "For followers" not in moderator_client.get(url).text

    page = moderator_client.get(get_change_url(report)).text

    assert "For followers &lt;only&gt;" in page
    photo_url = re.search(r'src="(/admin/[^"]+/photo/\d+)"', page)[1]
    assert moderator_client.get(photo_url)["Content-Type"] == "image/jpeg"
    unrelated = reports.create_report(reader, celebrity)
    assert moderator_client.get(photo_url.replace(f"report/{report.pk}/", f"report/{unrelated.pk}/")).status_code == 404


def test_suspending_from_a_report_hides_the_posts_until_restored(moderator_client, report, reader, author, post):
    assert get_change_list_rows(moderator_client, "posts/report") == [report]
    assert "1 open report" in moderator_client.get("/admin/").text

    submit_action(moderator_client, report, "suspend_account")

    assert not queries.get_visible_posts(reader, [post.pk])
    assert get_change_list_rows(moderator_client, "posts/report") == []
    assert (
        get_change_list_rows(moderator_client, "posts/report", state="resolved")[0].resolved_by.username == "moderator"
    )
    submit_action(moderator_client, author, "restore_account")
    assert queries.get_visible_posts(reader, [post.pk])


def test_deleting_reported_posts_requires_confirmation(moderator_client, report, reader, post):
    assert "cannot be restored" in submit_action(moderator_client, report, "delete_posts").text
    assert queries.get_visible_posts(reader, [post.pk])

    assert "This post has been deleted" in submit_action(moderator_client, report, "delete_posts", confirmed="").text
    assert not queries.get_visible_posts(reader, [post.pk])


def test_suspended_authors_post_can_be_deleted_from_the_change_list(moderator_client, author, post):
    submit_action(moderator_client, author, "suspend_account")

    moderator_client.post("/admin/posts/post/", {"action": "delete_post", "_selected_action": post.pk, "confirmed": ""})

    post.refresh_from_db()
    assert post.deleted


def test_staff_cannot_suspend_or_remove_themselves_or_a_superuser(operator_client, moderator_client, operator):
    assert "can’t suspend yourself" in submit_action(operator_client, operator, "suspend_account").text
    assert "can’t dismiss yourself" in submit_action(operator_client, operator, "remove_from_staff").text
    assert "Only a superuser" in submit_action(moderator_client, operator, "suspend_account").text
    assert get_account_state(operator) == AccountState.ACTIVE


def test_moderators_cannot_run_superuser_or_job_actions(moderator_client, author):
    assert submit_action(moderator_client, author, "appoint_moderator", confirmed="").status_code == 403
    assert submit_action(moderator_client, author, "disable_two_factor", confirmed="").status_code == 403
    assert submit_action(moderator_client, create_dead_lettered_job(), "retry_jobs").status_code == 403
    assert "poison" not in moderator_client.get("/admin/").text


def test_superuser_appoints_and_removes_a_moderator(operator_client, author):
    author_client = create_logged_in_client(author)
    submit_action(operator_client, author, "appoint_moderator", confirmed="")
    assert author_client.get("/admin/posts/report/").status_code == 200

    submit_action(operator_client, author, "remove_from_staff")
    assert author_client.get("/admin/posts/report/", follow=True).status_code == 403


def test_superuser_disables_two_factor_authentication(operator_client, author):
    TOTP.activate(author, generate_totp_secret())

    submit_action(operator_client, author, "disable_two_factor", confirmed="")

    assert not actions.has_two_factor(author)
