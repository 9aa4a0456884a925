from datetime import UTC, datetime

from django.core.management import call_command
from django.db import connection

from apps.notifications.models import Breaker, Delivery, Phone, Quota


def test_migration_keeps_breakers_of_single_provider_channels(db):
    call_command("migrate", "notifications", "0001", verbosity=0)
    connection.cursor().execute(
        "INSERT INTO notifications_breaker (channel, failures, last_error) VALUES ('push', 6, ''), ('sms', 7, '')"
    )
    call_command("migrate", "notifications", verbosity=0)

    assert list(Breaker.objects.values_list("name", "failure_count")) == [("sms", 7)]


def test_migration_keeps_the_values_of_renamed_fields(author):
    first_attempt_at, next_attempt_at = datetime(2027, 1, 1, tzinfo=UTC), datetime(2027, 1, 2, tzinfo=UTC)
    with connection.cursor() as cursor:
        # Postgres cannot alter a table that has deferred constraint checks pending.
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        call_command("migrate", "notifications", "0003", verbosity=0)
        cursor.execute(
            "INSERT INTO notifications_delivery (id, recipient_id, channel, category, first_tried_at, next_try_at)"
            " VALUES (gen_random_uuid(), %s, 'push', 'personal', %s, %s)",
            [author.pk, first_attempt_at, next_attempt_at],
        )
        cursor.execute(
            "INSERT INTO notifications_phone (account_id, number, verified, rejection_reason, code_issued_at, guesses)"
            " VALUES (%s, '', false, '', now(), 3)",
            [author.pk],
        )
        cursor.execute("INSERT INTO notifications_quota (day, name, used) VALUES (current_date, 'sms', 4)")
    call_command("migrate", "notifications", verbosity=0)

    delivery = Delivery.objects.get()
    assert (delivery.first_attempt_at, delivery.next_attempt_at) == (first_attempt_at, next_attempt_at)
    assert (Phone.objects.get().verification_attempts, Quota.objects.get().used_count) == (3, 4)
