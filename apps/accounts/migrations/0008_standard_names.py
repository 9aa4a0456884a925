from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0007_vacuum_follows_often")]

    operations = [
        migrations.AlterModelTable("CountChange", "accounts_countchange"),
        migrations.RenameModel("CountChange", "CounterDelta"),
        migrations.AlterModelTable("ModeFlip", "accounts_modeflip"),
        migrations.RenameModel("ModeFlip", "ModeChange"),
        migrations.AlterModelTable("ListImport", "accounts_listimport"),
        migrations.RenameModel("ListImport", "RelationshipImport"),
        # Django cannot alter a composite primary key, so the column is renamed directly.
        migrations.SeparateDatabaseAndState(
            database_operations=[
                migrations.RunSQL(
                    "ALTER TABLE accounts_importrow RENAME list_import_id TO relationship_import_id",
                    "ALTER TABLE accounts_importrow RENAME relationship_import_id TO list_import_id",
                )
            ],
            state_operations=[
                migrations.RenameField("importrow", "list_import", "relationship_import"),
                migrations.AlterField(
                    "importrow",
                    "pk",
                    models.CompositePrimaryKey(
                        "relationship_import", "position", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
            ],
        ),
        migrations.AlterField(
            "modechange", "account", models.ForeignKey("accounts.account", models.CASCADE, related_name="mode_changes")
        ),
        migrations.AlterField(
            "relationshipimport",
            "owner",
            models.ForeignKey("accounts.account", models.CASCADE, related_name="relationship_imports"),
        ),
    ]
