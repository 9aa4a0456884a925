from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("outbox", "0002_queue_indexes")]

    operations = [
        migrations.RenameModel("Event", "Job"),
        migrations.AlterModelTable("Total", "outbox_total"),
        migrations.RenameModel("Total", "CounterShard"),
        # Django cannot alter a composite primary key, so the column is renamed directly.
        migrations.SeparateDatabaseAndState(
            database_operations=[
                migrations.RunSQL(
                    "ALTER TABLE outbox_total RENAME stripe TO shard",
                    "ALTER TABLE outbox_total RENAME shard TO stripe",
                )
            ],
            state_operations=[
                migrations.RenameField("countershard", "stripe", "shard"),
                migrations.AlterField(
                    "countershard",
                    "pk",
                    models.CompositePrimaryKey(
                        "name", "shard", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
            ],
        ),
    ]
