"""Reads and validates the environment variables that settings are built from. An empty variable counts as unset."""

import ipaddress
import os
import re
from email.utils import formataddr, parseaddr
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from feedsite.launcher.data_directory import DataDirectory

env = environ.Env()


def open_data_directory() -> DataDirectory:
    """Create the data directory. If `feedsite up` is running on it, use its variables for those that are unset."""
    data_directory = DataDirectory(get_string("FEEDSITE_DATA_DIR") or platformdirs.user_data_dir("feedsite"))
    try:
        data_directory.create()
    except OSError as error:
        raise ImproperlyConfigured(
            f"FEEDSITE_DATA_DIR must be a directory that this user can write to: {error}"
        ) from None
    for name, value in data_directory.load_environment().items():
        if not get_string(name):
            os.environ[name] = value
    return data_directory


def get_string(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def get_integer(name: str, default: int, *, minimum: int = 1, maximum: int = 2**31 - 1) -> int:
    value = get_string(name, str(default))
    if not value.isdecimal() or not minimum <= int(value) <= maximum:
        raise ImproperlyConfigured(f"{name} must be an integer from {minimum} to {maximum}, not {value!r}.")
    return int(value)


def get_choice(name: str, *choices: str) -> str:
    """The first of `choices` is the default."""
    value = get_string(name, choices[0]).lower()
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def get_ip_address(name: str, default: str) -> str:
    try:
        return str(ipaddress.ip_address(get_string(name, default)))
    except ValueError:
        raise ImproperlyConfigured(f"{name} must be an IP address, not {get_string(name)!r}.") from None


def get_networks(name: str, default: str) -> list[str]:
    try:
        return [str(ipaddress.ip_network(part)) for part in _split_list(get_string(name, default))]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must list IP addresses or networks: {error}.") from None


def get_origin(name: str, default: str) -> str:
    value = _validate_url(name, get_string(name, default), "https", "http").rstrip("/").lower()
    parts = urlsplit(value)
    if not parts.hostname or parts.username or value != f"{parts.scheme}://{parts.netloc}":
        raise ImproperlyConfigured(f"{name} must be a URL with no path, such as https://social.example.")
    return value


def get_port(name: str, default: int) -> int:
    return get_integer(name, default, maximum=65535)


def get_site_url() -> str:
    return get_origin("FEEDSITE_URL", f"http://127.0.0.1:{get_port('FEEDSITE_PORT', 8000)}")


def get_flower_url() -> str:
    return get_origin("FEEDSITE_FLOWER_URL", f"http://127.0.0.1:{get_port('FEEDSITE_FLOWER_PORT', 5555)}")


def get_url(name: str, default: str, *schemes: str) -> str:
    return _validate_url(name, get_string(name, default), *schemes)


def get_urls(name: str, default: str, *schemes: str) -> list[str]:
    values = [_validate_url(name, part, *schemes) for part in _split_list(get_string(name, default))]
    if not values or len(set(values)) < len(values):
        raise ImproperlyConfigured(f"{name} must list one or more URLs, without duplicates.")
    return values


def get_database_config(name: str, default: str) -> dict[str, Any]:
    config = env.db_url_config(get_url(name, default, "postgresql", "postgres"))
    if not config.get("NAME"):
        raise ImproperlyConfigured(f"{name} must end with the name of a database.")
    return config


def get_smtp_options(name: str) -> dict[str, Any]:
    """The OPTIONS of Django's SMTP backend, or an empty dict if the variable is unset."""
    if not get_string(name):
        return {}
    config = env.email_url_config(get_url(name, "", "smtp", "smtp+tls", "smtp+ssl"))
    if not config["EMAIL_HOST"]:
        raise ImproperlyConfigured(f"{name} must name a host.")
    return {
        "host": config["EMAIL_HOST"],
        "port": config["EMAIL_PORT"],
        "username": config["EMAIL_HOST_USER"],
        "password": config["EMAIL_HOST_PASSWORD"],
        "use_tls": config.get("EMAIL_USE_TLS", False),
        "use_ssl": config.get("EMAIL_USE_SSL", False),
    }


def get_sender_address(name: str, site_name: str, default: str) -> str:
    display_name, address = parseaddr(get_string(name, default))
    if "@" not in address:
        raise ImproperlyConfigured(f"{name} must be an email address, not {get_string(name)!r}.")
    return formataddr((display_name or site_name, address))


def get_32_byte_key(name: str) -> str:
    if not re.fullmatch(r"([A-Za-z0-9_-]{43}=?)?", get_string(name)):
        raise ImproperlyConfigured(f"{name} must be 32 bytes in URL-safe base64, which is 43 characters.")
    return get_string(name).rstrip("=")


def get_hosts(name: str) -> list[str]:
    values = _split_list(get_string(name).lower())
    if not all(re.fullmatch(r"[a-z0-9.-]+(:[0-9]+)?", value) for value in values):
        raise ImproperlyConfigured(f"{name} must list hosts, such as push.example or push.example:8443.")
    return values


def get_sms_provider(name: str, sender_variable: str) -> tuple[str, str]:
    """Return the provider's URL, with its credentials, and the sender. Both are empty if the URL is unset."""
    if not get_string(name):
        return "", ""
    parts = urlsplit(get_url(name, "", "https", "http"))
    # Plain HTTP would expose the token on the network.
    is_secure = parts.scheme == "https" or parts.hostname in ("127.0.0.1", "localhost")
    if not (is_secure and parts.hostname and parts.username and parts.password):
        raise ImproperlyConfigured(f"{name} must look like https://ACCOUNT_SID:AUTH_TOKEN@api.twilio.com.")
    if not get_string(sender_variable):
        raise ImproperlyConfigured(f"{sender_variable} must be set when {name} is.")
    return get_string(name).rstrip("/"), get_string(sender_variable)


def _split_list(value: str) -> list[str]:
    return value.replace(",", " ").split()


def _validate_url(name: str, value: str, *schemes: str) -> str:
    # The messages omit `value`, because it may contain a password.
    if not value.lower().startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise ImproperlyConfigured(f"{name} must start with {' or '.join(f'{scheme}://' for scheme in schemes)}")
    try:
        urlsplit(value).port  # noqa: B018
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} has an invalid host or port. Percent-encode a password's / # and ?."
        ) from None
    return value
