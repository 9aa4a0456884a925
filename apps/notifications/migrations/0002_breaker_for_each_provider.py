from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("notifications", "0001_initial")]

    operations = [
        # No send would ever close it, now that each push service has a breaker of its own.
        migrations.RunSQL("DELETE FROM notifications_breaker WHERE channel = 'push'", migrations.RunSQL.noop),
        migrations.RenameField("breaker", "channel", "name"),
        migrations.AlterField("breaker", "name", models.TextField(primary_key=True, serialize=False)),
    ]
