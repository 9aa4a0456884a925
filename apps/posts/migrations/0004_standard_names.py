from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("posts", "0003_search_and_reports")]

    operations = [
        migrations.AlterModelTable("CountChange", "posts_countchange"),
        migrations.RenameModel("CountChange", "CounterDelta"),
    ]
