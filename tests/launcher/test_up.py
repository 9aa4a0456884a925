import json
import socket
import stat

import psutil
import pytest
import requests

import celeryconfig
from feedsite.launcher.process import find_free_port
from feedsite.launcher.role_process import WebProcess
from tests.support.live_site import LiveSite
from tests.support.polling import wait_until


@pytest.fixture
def site(tmp_path):
    """Not started. Its path is too long for a socket, and needs quoting in a shell or a configuration file."""
    site = LiveSite(tmp_path / f"my data #1 100%; {'long' * 20}", "--no-workers", FEEDSITE_FEED_CAP="50")
    site.data_directory.create()
    yield site
    site.stop()
    site.data_directory.remove()


def get_descendants(site):
    return psutil.Process(site.pid).children(recursive=True)


def filter_running(processes):
    return [process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]


def test_printed_credentials_log_in_to_the_admin(live_site):
    assert f"{live_site.url}/admin/  login: admin / {live_site.admin_password}" in live_site.output
    browser = requests.Session()
    form = browser.get(f"{live_site.url}/admin/")
    login = {"login": "admin", "password": live_site.admin_password}

    browser.post(form.url, {**login, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})

    assert browser.get(f"{live_site.url}/admin/", allow_redirects=False).status_code == 200


def test_push_worker_consumes_the_sms_queues_when_sms_is_not_configured(live_site):
    assert live_site.get_process("sms").pid is None
    assert json.loads(live_site.run_command("status", "--json").stdout)["queues"]["sms"]["consumers"] == 1


def test_static_files_are_served(live_site):
    assert requests.get(f"{live_site.url}/static/admin/css/base.css").headers["Content-Type"].startswith("text/css")


def test_only_web_and_flower_listen_on_tcp_and_only_on_loopback(live_site):
    listening_urls = {
        f"http://{connection.laddr.ip}:{connection.laddr.port}"
        for process in filter_running(get_descendants(live_site))
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }

    assert listening_urls == {live_site.url, live_site.flower_url}
    assert stat.S_IMODE(live_site.data_directory.sockets.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("path", "expected_status"),
    [
        *((path, 200) for path in ["/", "/metrics", "/healthcheck", "/api/tasks", "/static/favicon.ico"]),
        ("/missing", 404),
    ],
)
def test_flower_requires_authentication_on_every_path(live_site, path, expected_status):
    url = live_site.flower_url + path

    assert requests.get(url).status_code == 401
    assert requests.get(url, auth=("admin", "incorrect")).status_code == 401
    password = live_site.data_directory.get_key("flower")
    assert requests.get(url, auth=("admin", password)).status_code == expected_status


def test_second_up_on_the_same_data_directory_is_rejected(live_site):
    result = live_site.run_command("up", "--port", find_free_port(), check=False)

    assert result.returncode == 1
    assert (
        result.stderr
        == f"Feedsite is already running on {live_site.data_directory.path}, as process {live_site.pid}.\n"
    )


def test_error_names_the_port_in_use(site):
    with socket.create_server(("127.0.0.1", site.port)):
        result = site.run_command("up", "--port", site.port, check=False)

    assert result.returncode == 1
    assert result.stderr.startswith(f"Cannot listen on port {site.port} of 127.0.0.1: address already in use.")


def test_error_names_the_unreachable_data_service(site, postgres, broker, feed_redis):
    service_urls = {
        "DATABASE_URL": postgres.url,
        "CELERY_BROKER_URL": broker.celery_url,
        "FEEDSITE_FEED_REDIS_URLS": f"{feed_redis.url},unix://{site.data_directory.get_socket_path('absent')}",
    }

    result = site.run_command("up", "--port", site.port, check=False, **service_urls)

    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert line.startswith("Cannot reach feed shard 2 of FEEDSITE_FEED_REDIS_URLS")
    assert not (site.data_directory.path / "postgres").exists()


def test_site_recovers_from_crashes_and_stops_cleanly(site):
    """One scenario, because each start takes seconds."""
    site.start()
    site.execute_sql("CREATE TABLE notes AS SELECT 'kept' AS note")

    # Other commands use the variables that `up` was started with.
    assert (
        site.run_python("from django.conf import settings; print(settings.FEED_CAP, settings.SITE_URL)")
        == f"50 {site.url}"
    )

    # Flower shows the queues although no worker consumes them.
    queue_lengths = requests.get(
        f"{site.flower_url}/api/queues/length", auth=("admin", site.data_directory.get_key("flower"))
    ).json()
    queues = {queue for role in celeryconfig.worker_roles.values() for queue in role}
    assert {queue["name"] for queue in queue_lengths["active_queues"]} == queues

    # A killed process is restarted, and its children exit.
    web = psutil.Process(site.get_process("web").pid)
    web_workers = web.children()
    web.kill()
    wait_until(lambda: not filter_running(web_workers) and WebProcess(site.data_directory, site.port).is_ready())

    # The worst case: the supervisor cannot clean up after `up`, and Postgres leaves a stale pid file.
    old_processes = get_descendants(site)
    psutil.Process(site.get_process("supervisor").pid).suspend()
    site.get_process("postgres").kill()
    site.kill()
    site.start()
    assert site.execute_sql("SELECT note FROM notes") == [("kept",)]
    assert not filter_running(old_processes)

    new_processes = get_descendants(site)
    assert site.send_sigint() == 0
    assert not filter_running(new_processes)
    assert "Is `feedsite up` running" in site.run_command("migrate", check=False).stderr
