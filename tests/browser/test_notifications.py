import json
from urllib.parse import parse_qs

from playwright.sync_api import expect

from tests.support.polling import wait_until

# The real PushManager would contact the browser vendor's push service.
FAKE_PUSH_MANAGER = """
PushManager.prototype.getSubscription = async () => null;
PushManager.prototype.subscribe = async ({ applicationServerKey }) => ({
  toJSON: () => ({ endpoint: "https://unknown.test/1", keys: { p256dh: applicationServerKey, auth: "secret" } }),
});
null
"""


def test_badge_shows_unread_notifications_until_the_inbox_is_opened(open_page):
    page = open_page("/", "writer")
    wait_until(lambda: page.reload() and page.locator("#unread").text_content())
    page.get_by_role("link", name="Notifications").click()
    expect(page.locator(".entry.unread", has_text="ui_viewer mentioned you")).to_be_visible()
    expect(page.locator("#unread")).to_be_hidden()


def test_enabling_push_posts_the_subscription_and_the_service_worker_displays_messages(open_page, live_site):
    page = open_page("/settings/notifications", "viewer", permissions=["notifications"])
    page.evaluate(FAKE_PUSH_MANAGER)
    key = page.locator("#push").get_attribute("data-key")
    with page.expect_request("**/push/on*") as posted:
        page.get_by_role("button", name="Turn on in this browser").click()
    assert parse_qs(posted.value.post_data)["p256dh"] == [key]
    expect(page.locator("#push [role=alert]")).to_contain_text("isn’t one that this site sends to")

    cdp_session, registrations = page.context.new_cdp_session(page), []
    cdp_session.on(
        "ServiceWorker.workerRegistrationUpdated", lambda update: registrations.extend(update["registrations"])
    )
    cdp_session.send("ServiceWorker.enable")
    wait_until(lambda: page.title() and registrations)
    push = json.dumps({"title": "Maya mentioned you", "body": "Hello", "tag": "1", "url": live_site.url})
    message = {"origin": live_site.url, "registrationId": registrations[0]["registrationId"], "data": push}
    get_notifications_script = (
        "navigator.serviceWorker.ready.then(r => r.getNotifications()).then(all => all.map(n => [n.title, n.body]))"
    )

    def deliver_push_message():
        # Chromium can drop a message during worker startup or getNotifications(). The tag deduplicates retries.
        cdp_session.send("ServiceWorker.deliverPushMessage", message)
        page.wait_for_timeout(300)
        return page.evaluate(get_notifications_script)

    assert wait_until(deliver_push_message, 20) == [["Maya mentioned you", "Hello"]]
