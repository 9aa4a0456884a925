from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("notifications", "0002_breaker_for_each_provider")]

    operations = [
        migrations.RenameField("accountmail", "gave_up", "failed"),
        migrations.RenameField("accountmail", "note", "last_error"),
        migrations.RenameField("delivery", "note", "last_error"),
        migrations.RenameField("phone", "refusal", "rejection_reason"),
        migrations.RenameField("preferences", "email_pace", "email_frequency"),
        migrations.RenameField("delivery", "lane", "category"),
        # Postgres updates these indexes when the column is renamed, so only Django's state changes.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveConstraint("delivery", "delivery_collects_alone"),
                migrations.RemoveIndex("delivery", "delivery_by_recipient"),
                migrations.RemoveIndex("delivery", "delivery_backlog"),
                migrations.AddConstraint(
                    "delivery",
                    models.UniqueConstraint(
                        fields=["recipient", "channel", "category"],
                        condition=models.Q(status="collecting"),
                        name="delivery_collects_alone",
                    ),
                ),
                migrations.AddIndex(
                    "delivery",
                    models.Index(
                        fields=["recipient", "channel", "category", "first_tried_at"], name="delivery_by_recipient"
                    ),
                ),
                migrations.AddIndex(
                    "delivery",
                    models.Index(
                        fields=["channel", "category", "ready_at"],
                        condition=models.Q(finished_at=None),
                        name="delivery_backlog",
                    ),
                ),
            ]
        ),
    ]
