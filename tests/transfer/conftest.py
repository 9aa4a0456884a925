import pytest


@pytest.fixture(autouse=True)
def _use_sample_host(settings):
    """The addresses in samples/ use this host."""
    settings.SITE_HOST, settings.SITE_URL = "example.test", "https://example.test"
