from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("feeds", "0001_initial")]

    operations = [
        migrations.AlterModelTable("CacheLayout", "feeds_cachelayout"),
        migrations.RenameModel("CacheLayout", "ShardConfiguration"),
        migrations.RenameField("ranking", "entry_ids", "item_ids"),
    ]
