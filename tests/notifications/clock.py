"""Simulates the passing of time by moving stored timestamps back."""

from datetime import timedelta

from django.db.models import DateTimeField, F

from apps.notifications.models import AccountMail, Breaker, Delivery, Phone
from apps.outbox.models import Job
from tests.support.outbox import drain_outbox, shift_next_run


def advance_time(**duration):
    """Takes the arguments of `timedelta`, and runs the jobs that become due."""
    elapsed = timedelta(**duration)
    shift_next_run(Job.objects.all(), -elapsed)
    for model in (Delivery, Breaker, AccountMail):
        field_names = [field.name for field in model._meta.fields if isinstance(field, DateTimeField)]
        model.objects.update(**{name: F(name) - elapsed for name in field_names})
    drain_outbox()


def backdate_phone_codes(**duration):
    Phone.objects.update(code_issued_at=F("code_issued_at") - timedelta(**duration))
