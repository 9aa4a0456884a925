import subprocess
import sys

PRINT_WORKER_MODULES = """
import sys
from feedsite.celery import app
app.loader.import_default_modules()
print(*sys.modules)
"""


def test_worker_does_not_import_rarely_used_libraries(settings):
    command = [sys.executable, "-c", PRINT_WORKER_MODULES]
    module_names = set(subprocess.check_output(command, cwd=settings.BASE_DIR, text=True).split())
    assert "apps.notifications.tasks" in module_names
    assert module_names & {"aiohttp", "phonenumbers", "PIL", "py_vapid", "requests", "rest_framework"} == set()
