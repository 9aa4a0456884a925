import requests

from tests.support.polling import wait_until

PUBLISH_TO_TWO_PAGES = """
from apps.accounts.models import Account
from apps.feeds.actions import warm_feeds
from apps.posts.actions import publish_post
from apps.transfer.graph_import.loading import import_graph

import_graph((f"flower_reader_{number}", "flower_author") for number in range(1200))
sum(warm_feeds(Account.objects.filter(username__in=["flower_reader_1100", "flower_reader_1101"])))
post = publish_post(Account.objects.get(username="flower_author"), "Two pages")
print(f"post_id={post.pk} author_id={post.author_id}")
"""


def test_flower_shows_the_post_author_page_and_counters_of_each_task(live_site):
    post_arguments = live_site.run_python(PUBLISH_TO_TWO_PAGES)

    def get_results():
        login = ("admin", live_site.data_directory.get_key("flower"))
        query = {"taskname": "feeds.fan_out_large", "state": "SUCCESS"}
        tasks = requests.get(f"{live_site.flower_url}/api/tasks", query, auth=login).json().values()
        return {task["args"]: task["result"] for task in tasks if post_arguments in task["args"]}

    wait_until(lambda: len(get_results()) == 2)
    # The first page also includes the author's own feed.
    assert get_results() == {
        f"{post_arguments} page=1": "{'feed_inserts': 0, 'feeds_skipped': 1001}",
        f"{post_arguments} page=2": "{'feed_inserts': 2, 'feeds_skipped': 198}",
    }
