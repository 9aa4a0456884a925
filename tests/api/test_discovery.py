from tests.support.factories import AccountFactory, PostFactory


def get_search_results(client, query, **options):
    """Returns the ids, or hashtag names, of suggestion result type that has any."""
    results = client.get("/api/v2/search", {"q": query, **options})
    return {key: [item.get("name") or int(item["id"]) for item in items] for key, items in results.items() if items}


def test_public_timelines_contain_only_public_posts(api, author, reader):
    public_id = PostFactory(author=author, text="#Café").pk
    for visibility in ("unlisted", "private"):
        PostFactory(author=author, text="#Café", visibility=visibility)
    for path in ("timelines/public", "timelines/tag/CAFÉ"):
        assert api().get_ids(path) == api(reader).get_ids(path, local="true", only_media="false") == [public_id]
        assert api().get_ids(path, remote="true") == []


def test_search_returns_only_visible_results_of_each_type(api, author, reader):
    account_id = AccountFactory(username="heron").pk
    public_id = PostFactory(author=author, text="A heron #herons").pk
    private_id = PostFactory(author=author, text="My heron", visibility="private").pk
    assert get_search_results(api(), "heron") == {
        "accounts": [account_id],
        "statuses": [public_id],
        "hashtags": ["herons"],
    }
    assert get_search_results(api(reader), "heron", type="statuses") == {"statuses": [private_id, public_id]}
    assert get_search_results(api(reader), "heron", type="statuses", limit=1, offset=1) == {"statuses": [public_id]}
    assert get_search_results(api(reader), "heron", type="statuses", max_id=private_id) == {"statuses": [public_id]}
    assert api(reader).get_ids("accounts/search", q="heron", following="true") == []
    assert api(reader).get_ids("accounts/search", q="auth", following="true") == [author.pk]


def test_search_resolves_local_post_and_profile_urls(api, author, reader):
    post = api(author).post("statuses", {"status": "Hi", "visibility": "private"})
    assert get_search_results(api(reader), post["url"], resolve="true") == {"statuses": [int(post["id"])]}
    assert get_search_results(api(), post["url"]) == {}
    assert get_search_results(api(), post["account"]["url"]) == {"accounts": [author.pk]}
    assert get_search_results(api(), f"{post['account']['url']}/") == {"accounts": [author.pk]}
    assert get_search_results(api(reader), f"{post['account']['url']}/{2**64}") == {}


def test_trends_and_suggestions_include_recent_activity(api, author, reader):
    post_id = PostFactory(author=author, text="#ponds").pk
    assert api().get_ids("trends/statuses") == [post_id]
    assert [tag["name"] for tag in api().get("trends/tags")] == ["ponds"]
    follower = AccountFactory(follows=[reader])
    assert "author" in [suggestion["account"]["acct"] for suggestion in api(follower).get("/api/v2/suggestions")]
    assert api().get("tags/Ponds")["name"] == "ponds"
