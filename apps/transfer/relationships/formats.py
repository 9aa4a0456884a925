from typing import NamedTuple

from apps.accounts.models import RelationshipImport

ADDRESS_COLUMN = "Account address"


class CsvFormat(NamedTuple):
    stem: str  # The file name without `.csv`.
    header: list[str]
    options: dict[str, str]  # Maps a column name to the action's keyword argument.


CSV_FORMATS: dict[str, CsvFormat] = {
    RelationshipImport.Kind.FOLLOWS: CsvFormat(
        "following_accounts",
        [ADDRESS_COLUMN, "Show boosts", "Notify on new posts", "Languages"],
        {"Show boosts": "show_reposts", "Notify on new posts": "notify"},
    ),
    RelationshipImport.Kind.MUTES: CsvFormat(
        "muted_accounts", [ADDRESS_COLUMN, "Hide notifications"], {"Hide notifications": "hide_notifications"}
    ),
    RelationshipImport.Kind.BLOCKS: CsvFormat("blocked_accounts", [ADDRESS_COLUMN], {}),
}
