from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("feeds", "0002_standard_names")]

    operations = [
        migrations.RenameField("shardconfiguration", "paced_until", "throttled_until"),
        migrations.RenameField("ranking", "made_at", "created_at"),
    ]
