import re

import pytest

from apps.posts import actions
from tests.support.factories import PostFactory

# The home timeline returns only committed posts.
pytestmark = pytest.mark.django_db(transaction=True)


def test_post_appears_in_followers_home_until_deleted(api, author, stranger, drain):
    follower = api(stranger)
    account = follower.get("accounts/lookup", {"acct": "Author"})
    assert follower.post(f"accounts/{account['id']}/follow")["following"]
    post = api(author).post("statuses", {"status": "Hello <world>"}, status=201)
    drain()
    assert follower.get("timelines/home")[0]["content"] == "<p>Hello &lt;world&gt;</p>"
    assert api(author).delete(f"statuses/{post['id']}")["text"] == "Hello <world>"
    follower.get(f"statuses/{post['id']}", status=404)
    assert follower.get("timelines/home") == []


def test_link_header_pagination_returns_each_post_once(api, reader, author, celebrity, drain):
    post_ids = [PostFactory(author=account).pk for account in [author, celebrity] * 4]
    drain()
    client, url, received_ids = api(reader), "timelines/home?limit=3", []
    while url:
        response = client.request("get", url)
        received_ids += [int(post["id"]) for post in response.json()]
        link = re.match(r'<http://[^/]+([^>]+)>; rel="next"', response.get("Link", ""))
        url = link and link[1]
    assert received_ids == post_ids[::-1]
    assert client.get_ids("timelines/home", since_id=post_ids[1], limit=2) == [post_ids[7], post_ids[6]]
    assert client.get_ids("timelines/home", min_id=post_ids[1], limit=2) == [post_ids[3], post_ids[2]]


def test_home_query_count_is_constant(api, reader, author, celebrity, stranger, drain, django_assert_num_queries):
    for _ in range(10):
        PostFactory(author=celebrity, text="#tag for @reader")
        actions.create_repost(author, PostFactory(author=stranger).pk)
    drain()
    client = api(reader)
    client.get("timelines/home")
    # The token, the commit watermark, the reader state and the hydrated posts.
    with django_assert_num_queries(4):
        assert len(client.get("timelines/home", {"limit": 10})) == 10


def test_link_header_keeps_other_parameters_and_replaces_cursors(api, reader, author, drain, settings):
    post_id = PostFactory(author=author).pk
    drain()
    response = api(reader).request("get", "timelines/home?since_id=1&x[]=a+b&x[]=é")
    url = f"{settings.SITE_URL}/api/v1/timelines/home?x%5B%5D=a+b&x%5B%5D=%C3%A9&min_id={post_id}"
    assert response["Link"] == f'<{url}>; rel="prev"'
