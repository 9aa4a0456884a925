"""Records alert conditions as incidents, and emails the operators once about each."""

from datetime import datetime

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.template.loader import render_to_string

from apps.accounts import queries as account_queries
from apps.ops.models import Incident
from apps.ops.monitoring.alerts import ALERTS


def get_open_incidents() -> QuerySet[Incident]:
    return Incident.objects.filter(ended_at=None).order_by("alert", "id")


def get_firing_incidents() -> QuerySet[Incident]:
    return get_open_incidents().filter(has_fired=True)


@transaction.atomic
def update_incidents(violations: dict[tuple[str, str], str], evaluated_at: datetime) -> None:
    """Opens, fires and ends incidents to match `violations`, the result of `evaluate_alerts`."""
    resolved_ids = [
        incident.pk for incident in get_open_incidents() if (incident.alert, incident.subject) not in violations
    ]
    resolved = get_open_incidents().filter(pk__in=resolved_ids)
    resolved.filter(has_fired=False).delete()
    resolved.update(ended_at=evaluated_at)
    for (alert, subject), detail in violations.items():
        incident, _ = get_open_incidents().get_or_create(
            alert=alert, subject=subject, defaults={"began_at": evaluated_at}
        )
        has_fired = incident.has_fired or evaluated_at - incident.began_at >= ALERTS[alert].pending_period
        Incident.objects.filter(pk=incident.pk).update(detail=detail, has_fired=has_fired)


def delete_pending_incidents() -> None:
    get_open_incidents().filter(has_fired=False).delete()


def get_alert_recipients() -> list[str]:
    superusers = account_queries.get_active_accounts().filter(is_staff=True, is_superuser=True)
    addresses = list(superusers.exclude(email="").values_list("email", flat=True))
    # Without a mail server, mail is written to a directory, so any address will do.
    return addresses or ([] if settings.SENDS_MAIL else [f"admin@{settings.SITE_HOST}"])


@transaction.atomic
def send_incident_email() -> None:
    """Connects to the mail server directly, because the workers may be down. If that fails, the next call retries.

    One failure often triggers several alerts a few seconds apart, so the email also covers the pending ones.
    """
    unreported = list(get_open_incidents().filter(mailed_at=None).select_for_update(skip_locked=True))
    if any(incident.has_fired for incident in unreported) and (recipients := get_alert_recipients()):
        subject = f"[{settings.SITE_NAME}] Alert: {', '.join(sorted({incident.alert for incident in unreported}))}"
        body = render_to_string("admin/ops/alert_mail.txt", {"incidents": unreported, "site_url": settings.SITE_URL})
        send_mail(subject, body, None, recipients)
        Incident.objects.filter(pk__in=[incident.pk for incident in unreported]).update(mailed_at=Now(), has_fired=True)
