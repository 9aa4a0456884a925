"""The HTTP client for providers' APIs."""

from functools import cache
from typing import TYPE_CHECKING, Any

# Requests is imported in functions, so that only the workers that send push or SMS load it.
from apps.notifications.channels.base import ProviderOutageError

if TYPE_CHECKING:
    import requests


def send_post_request(url: str, *, timeout_seconds: float, **options: Any) -> requests.Response:
    """Does not follow redirects. Raises `ProviderOutageError` on a connection error, a timeout or a 5xx status."""
    import requests

    try:
        response = _get_session().post(url, timeout=timeout_seconds, allow_redirects=False, **options)
    except requests.RequestException as error:
        # The exception's message contains `url`, which is a secret.
        raise ProviderOutageError(type(error).__name__) from None
    if response.status_code >= 500:
        raise ProviderOutageError(f"HTTP {response.status_code}", get_retry_after_seconds(response))
    return response


def get_retry_after_seconds(response: requests.Response) -> float:
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


@cache
def _get_session() -> requests.Session:
    import requests

    return requests.Session()
