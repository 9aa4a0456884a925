from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("ops", "0002_admin_indexes")]

    operations = [
        migrations.AlterModelTable("Reading", "ops_reading"),
        migrations.RenameModel("Reading", "MetricSample"),
        migrations.RenameField("metricsample", "turn", "interval_number"),
        migrations.RenameField("metricsample", "at", "sampled_at"),
        migrations.RenameField("metricsample", "figures", "values"),
        migrations.RenameField("incident", "raised", "has_fired"),
        migrations.RunSQL(
            "ALTER INDEX account_out_of_the_ordinary RENAME TO account_admin_filters",
            "ALTER INDEX account_admin_filters RENAME TO account_out_of_the_ordinary",
        ),
        migrations.RunSQL(
            "ALTER INDEX published_parked RENAME TO published_dead_lettered",
            "ALTER INDEX published_dead_lettered RENAME TO published_parked",
        ),
    ]
