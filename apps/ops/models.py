from django.db import models
from django.db.models import Q


class MetricSample(models.Model):
    """The values that the dashboard charts, for one sampling interval."""

    interval_number = models.BigIntegerField(primary_key=True)  # Sampling intervals since the Unix epoch.
    sampled_at = models.DateTimeField()
    values = models.JSONField(null=True)  # A `SampleValues`. None until the process that inserted the row has sampled.

    class Meta:
        db_table = "ops_reading"

    def __str__(self) -> str:
        return f"sample at {self.sampled_at}"


class Incident(models.Model):
    """One continuous period in which an alert's condition held for one subject, such as a queue, shard or channel."""

    alert = models.TextField()
    subject = models.TextField()
    detail = models.TextField()
    began_at = models.DateTimeField()
    has_fired = models.BooleanField(default=False)  # False while the alert is pending.
    mailed_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["alert", "subject"], condition=Q(ended_at=None), name="incident_open_once")
        ]

    def __str__(self) -> str:
        return self.alert
