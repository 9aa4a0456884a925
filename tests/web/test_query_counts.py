from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.accounts import profiles
from apps.accounts.relationships import actions as relationship_actions
from apps.posts import actions, photos
from tests.support.factories import AccountFactory, PostFactory
from tests.support.images import create_image_upload
from tests.support.pages import create_client, get_post_texts

PATHS = [
    *("/", "/top", "/new-posts", "/sidebar", "/compose", "/tags/bees", "/search?q=bees", "/search/people?q=bees"),
    *("/explore", "/explore/latest", "/explore/tags", "/explore/people"),
    *("/@reader", "/@reader/replies", "/@reader/photos", "/@reader/followers", "/@reader/following"),
    *("/@reader/{post}", "/@reader/{post}/likes", "/@reader/{post}/reposts"),
    *("/settings/profile", "/settings/requests", "/settings/muted", "/settings/blocked"),
]


def count_queries(client, path):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    # Buffered counters are flushed by whichever request comes next, every few seconds.
    return sum("outbox_total" not in query["sql"] for query in queries)


def create_content_for_every_page(reader, post):
    friend, requester, muted, blocked = AccountFactory.create_batch(4, display_name="Bees")
    for follower, followee in [(reader, friend), (friend, reader), (requester, reader), (friend, requester)]:
        relationship_actions.follow_account(follower, followee)
    relationship_actions.accept_follow_request(reader, friend)
    relationship_actions.mute_account(reader, muted, duration_seconds=600)
    relationship_actions.block_account(reader, blocked)
    actions.like_post(friend, post.pk)
    actions.create_repost(friend, post.pk)
    actions.create_repost(reader, PostFactory(author=requester, text=f"#bees #tag{requester.pk}").pk)
    PostFactory(author=friend, text="@reader bees", in_reply_to_id=post.pk)
    PostFactory(author=reader, text="#bees", photo_ids=[photos.upload_photo(reader, create_image_upload()).pk])


def test_query_count_of_each_page_is_independent_of_its_content(reader, drain):
    profiles.update_profile(reader, locked=True)
    post = PostFactory(author=reader, in_reply_to_id=PostFactory().pk)
    client, counts = create_client(reader), []
    for batch_count in (1, 4):
        for _ in range(batch_count):
            create_content_for_every_page(reader, post)
        drain()
        client.get("/")
        counts.append({path: count_queries(client, path.format(post=post.pk)) for path in PATHS})
    assert counts[1] == counts[0]


def test_full_home_page_runs_four_queries(reader, author, celebrity, drain):
    client = create_client(reader)
    for followee in (author, celebrity):
        PostFactory.create_batch(25, author=followee)
    drain()
    assert len(get_post_texts(client.get("/"))) == 20
    # The session with its account, the reader's state, the hydrated posts, and the notification badge.
    assert count_queries(client, "/") == 4
