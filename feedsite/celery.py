import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "feedsite.settings")
# Django's system checks import every view, which would only waste a worker's memory.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("feedsite")
app.config_from_object("celeryconfig")
app.autodiscover_tasks()
