from apps.ops.monitoring.consumers import ConsumerHeartbeat
from feedsite.celery import app

app.steps["consumer"].add(ConsumerHeartbeat)
