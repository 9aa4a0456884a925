from django.db import migrations, models
from django.db.models.functions import Upper


def rename_unique_constraint(
    model_name: str, old_name: str, constraint: models.UniqueConstraint
) -> migrations.SeparateDatabaseAndState:
    """Django would rebuild the index. Renaming the index in Postgres also renames its constraint."""
    return migrations.SeparateDatabaseAndState(
        database_operations=[
            migrations.RunSQL(
                f"ALTER INDEX {old_name} RENAME TO {constraint.name}",
                f"ALTER INDEX {constraint.name} RENAME TO {old_name}",
            )
        ],
        state_operations=[
            migrations.RemoveConstraint(model_name, old_name),
            migrations.AddConstraint(model_name, constraint),
        ],
    )


class Migration(migrations.Migration):
    dependencies = [("accounts", "0008_standard_names")]

    operations = [
        migrations.RenameField("modechange", "at", "created_at"),
        migrations.RenameIndex("follow", old_name="follow_bells", new_name="follow_subscriptions"),
        migrations.RenameIndex("counterdelta", old_name="account_count_change", new_name="account_delta_by_account"),
        rename_unique_constraint(
            "account",
            "account_username_any_case",
            models.UniqueConstraint(
                Upper("username"), name="account_unique_username", violation_error_message="That username is taken."
            ),
        ),
        rename_unique_constraint(
            "follow",
            "follow_once",
            models.UniqueConstraint(
                fields=["follower", "followee"], include=["show_reposts"], name="follow_unique_pair"
            ),
        ),
        rename_unique_constraint(
            "followrequest",
            "follow_request_once",
            models.UniqueConstraint(fields=["follower", "followee"], name="follow_request_unique_pair"),
        ),
        rename_unique_constraint(
            "restriction",
            "restriction_once",
            models.UniqueConstraint(fields=["owner", "target", "kind"], name="restriction_unique_kind"),
        ),
        migrations.AlterField(
            "modechange",
            "cause",
            models.CharField(
                choices=[
                    ("classifier", "Follower count crossed a threshold"),
                    ("pinned", "Pinned by an operator"),
                    ("unpinned", "Returned to automatic"),
                ],
                max_length=10,
            ),
        ),
    ]
