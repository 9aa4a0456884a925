import pytest

from apps.core import rate_limits


def test_rate_limit_is_per_key_and_reports_the_retry_time(settings, monkeypatch):
    settings.RATE_LIMITS = True
    monkeypatch.setitem(rate_limits.RATE_LIMITS, "post", rate_limits.RateLimit(2, 10**9))

    assert [rate_limits.consume_rate_limit("post", key).remaining for key in (1, 1, 2)] == [1, 0, 1]
    with pytest.raises(rate_limits.RateLimitExceeded, match="Try again in"):
        rate_limits.consume_rate_limit("post", 1)
