"""The site's default settings, with the baselines installed."""

from feedsite.settings import *  # noqa: F403
from feedsite.settings import BASE_DIR, DATA_DIRECTORY, INSTALLED_APPS, TEMPLATES

INSTALLED_APPS = [*INSTALLED_APPS, "benchmarks.baselines"]
ROOT_URLCONF = "benchmarks.baselines.urls"
BASELINE_REDIS_URL = f"unix://{DATA_DIRECTORY.get_socket_path('baseline')}"
TEMPLATES[0]["DIRS"].append(BASE_DIR / "benchmarks" / "baselines" / "layouts")  # type: ignore[attr-defined]
