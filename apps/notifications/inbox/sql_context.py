"""The constants that the inbox's SQL templates share."""

from apps.posts import snowflake_ids

# A query reads only this many of a group's newest notifications.
MAX_SCANNED_PER_GROUP = 1000
MAX_MERGED_PER_AUTHOR = 200
MAX_ACTORS_PER_ENTRY = 6
# The size of a larger group includes its hidden notifications.
MAX_EXACT_GROUP_SIZE = 30

TEMPLATE_CONTEXT = {
    "epoch_ms": snowflake_ids.EPOCH_MS,
    "sequence_bits": snowflake_ids.SEQUENCE_BITS,
    "max_scanned_per_group": MAX_SCANNED_PER_GROUP,
    "max_merged_per_author": MAX_MERGED_PER_AUTHOR,
    "max_actors_per_entry": MAX_ACTORS_PER_ENTRY,
    "max_exact_group_size": MAX_EXACT_GROUP_SIZE,
}
