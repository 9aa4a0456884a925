import os
import runpy
import stat
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.mail.backends.smtp import EmailBackend

from feedsite import settings
from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.role_process import FEEDSITE_COMMAND, get_command_environment


@pytest.fixture
def load_settings(monkeypatch):
    def load_with_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(settings.__file__)

    return load_with_variables


@pytest.fixture
def run_feedsite(data_directory):
    def run_command(*arguments, **variables):
        environment = os.environ | get_command_environment(data_directory) | variables
        return subprocess.run([*FEEDSITE_COMMAND, *arguments], env=environment, capture_output=True, text=True)

    return run_command


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FEEDSITE_DATA_DIR", "/dev/null/data"),
        ("FEEDSITE_URL", "social.example"),
        ("FEEDSITE_URL", "https://social.example/feedsite"),
        ("FEEDSITE_URL", "https://"),
        ("FEEDSITE_PORT", "80000"),
        ("FEEDSITE_BIND", "everywhere"),
        ("FEEDSITE_TRUSTED_PROXIES", "*"),
        ("DATABASE_URL", "sqlite:///site.db"),
        ("DATABASE_URL", "postgresql://db.example"),
        ("DATABASE_URL", "postgresql://ann:hunter2/x@db.example/site"),
        ("CELERY_BROKER_URL", "amqp://ann:hunter2@broker.example"),
        ("FEEDSITE_FEED_REDIS_URLS", ","),
        ("FEEDSITE_FEED_REDIS_URLS", "redis://a.example,redis://a.example"),
        ("FEEDSITE_EMAIL_URL", "mail.example"),
        ("FEEDSITE_EMAIL_URL", "smtp://"),
        ("FEEDSITE_EMAIL_FROM", "nobody"),
        ("FEEDSITE_VAPID_KEY", "hunter2"),
        ("FEEDSITE_PUSH_HOSTS", "https://push.example/"),
        ("FEEDSITE_SMS_URL", "https://sms.example"),
        ("FEEDSITE_SMS_URL", "http://ann:hunter2@sms.example"),
        ("FEEDSITE_SMS_URL", "https://ann:hunter2@sms.example"),  # With no sender.
        ("FEEDSITE_FEED_CAP", "-1"),
        ("FEEDSITE_PUSH_BELOW", "100001"),
        ("FEEDSITE_RATE_LIMITS", "maybe"),
    ],
)
def test_invalid_value_is_rejected_with_the_variable_name(load_settings, name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as error:
        load_settings(**{name: value})

    assert "hunter2" not in str(error.value)


def test_configuration_error_is_one_line(run_feedsite):
    result = run_feedsite("up", FEEDSITE_PULL_AT="lots")

    assert result.returncode == 1
    assert result.stderr == "FEEDSITE_PULL_AT must be an integer from 1 to 2147483647, not 'lots'.\n"


@pytest.mark.parametrize("argument", ["--version", "version"])
def test_version_is_the_project_version_and_needs_no_settings(run_feedsite, argument):
    project = tomllib.loads((settings.BASE_DIR / "pyproject.toml").read_text())["project"]

    result = run_feedsite(argument, FEEDSITE_PULL_AT="invalid")

    assert (result.returncode, result.stdout) == (0, f"{project['version']}\n")


def test_empty_variable_counts_as_unset(load_settings):
    loaded = load_settings(FEEDSITE_FEED_CAP="", FEEDSITE_URL="", FEEDSITE_EMAIL_URL="")

    assert (loaded["FEED_CAP"], loaded["SITE_URL"], loaded["SENDS_MAIL"]) == (800, "http://127.0.0.1:8000", False)


def test_email_url_sets_the_smtp_options(load_settings):
    loaded = load_settings(FEEDSITE_EMAIL_URL="smtp+tls://ann%40mail.example:p%2Fss@mail.example")

    assert loaded["SENDS_MAIL"]
    backend = EmailBackend(alias="default", **loaded["MAILERS"]["default"]["OPTIONS"])
    assert backend.use_tls
    assert (backend.host, backend.port) == ("mail.example", 587)
    assert (backend.username, backend.password) == ("ann@mail.example", "p/ss")


def test_deployment_check_passes_with_an_https_url(run_feedsite):
    result = run_feedsite("check", "--deploy", "--fail-level=WARNING", FEEDSITE_URL="https://social.example")

    assert result.returncode == 0, result.stderr


def test_concurrent_callers_get_the_same_private_key(tmp_path):
    data_directory = DataDirectory(tmp_path)

    with ThreadPoolExecutor(8) as pool:
        keys = set(pool.map(data_directory.get_key, ["shared"] * 8))

    assert len(keys) == 1
    assert stat.S_IMODE((data_directory.keys / "shared").stat().st_mode) == 0o600
    data_directory.remove()
