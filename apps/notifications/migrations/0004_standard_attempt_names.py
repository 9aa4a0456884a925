from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("notifications", "0003_standard_names")]

    operations = [
        migrations.RenameField("breaker", "failures", "failure_count"),
        migrations.RenameField("delivery", "reached", "delivered_destination_ids"),
        migrations.RenameField("delivery", "next_try_at", "next_attempt_at"),
        migrations.RenameField("delivery", "first_tried_at", "first_attempt_at"),
        migrations.RenameField("phone", "guesses", "verification_attempts"),
        migrations.RenameField("quota", "used", "used_count"),
        migrations.AlterField(
            "delivery",
            "status",
            models.CharField(
                choices=[
                    ("collecting", "Collecting"),
                    ("sending", "Sending"),
                    ("sent", "Sent"),
                    ("skipped", "Skipped"),
                    ("failed", "Failed"),
                ],
                db_default="collecting",
                max_length=10,
            ),
        ),
        # Neither index is rebuilt: Postgres renames one, and updates the other when its column is renamed.
        migrations.RunSQL(
            "ALTER INDEX delivery_collects_alone RENAME TO unique_collecting_delivery",
            "ALTER INDEX unique_collecting_delivery RENAME TO delivery_collects_alone",
            state_operations=[
                migrations.RemoveConstraint("delivery", "delivery_collects_alone"),
                migrations.AddConstraint(
                    "delivery",
                    models.UniqueConstraint(
                        fields=["recipient", "channel", "category"],
                        condition=models.Q(status="collecting"),
                        name="unique_collecting_delivery",
                    ),
                ),
                migrations.RemoveIndex("delivery", "delivery_by_recipient"),
                migrations.AddIndex(
                    "delivery",
                    models.Index(
                        fields=["recipient", "channel", "category", "first_attempt_at"], name="delivery_by_recipient"
                    ),
                ),
            ],
        ),
    ]
