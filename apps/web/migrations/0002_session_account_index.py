from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("web", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="session",
            name="account_id",
            field=models.IntegerField(db_index=True, null=True),
        ),
    ]
