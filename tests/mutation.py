"""Mutation tests for the model test: each disables one mechanism in a copy of the code, and expects a failure.

Usage: python -m tests.mutation [WORD ...]

With WORDs, only the mutations whose description contains all of them are run.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PROJECT_DIRECTORY = Path(__file__).resolve().parent.parent
COPIED_PATHS = ["apps", "feedsite", "templates", "tests", "celeryconfig.py", "pyproject.toml"]


class Mutation(NamedTuple):
    description: str  # The behaviour that the mutation removes.
    path: str  # Relative to apps/.
    original: str  # Every occurrence is replaced.
    replacement: str


MUTATIONS = [
    Mutation("A push never creates a key", "feeds/cache/lua/push.lua", "if length == 8 then", "if false then"),
    Mutation("A push trims the value", "feeds/cache/lua/push.lua", "if length >= trim_threshold then", "if false then"),
    Mutation(
        "A trim raises the low watermark",
        "feeds/cache/lua/common.lua",
        "find_max_id(sub(head, TAG_BYTES + 1))",
        "sub(head, TAG_BYTES + 1, HEADER_BYTES)",
    ),
    Mutation(
        "A version tag includes the replication id",
        "feeds/cache/lua/common.lua",
        "replication_id .. version",
        "version",
    ),
    Mutation(
        "A rebuild keeps concurrent pushes",
        "feeds/cache/lua/finish_rebuild.lua",
        " .. sub(placeholder, HEADER_BYTES + 1)",
        "",
    ),
    Mutation(
        "A rebuild checks its token",
        "feeds/cache/lua/finish_rebuild.lua",
        " or sub(placeholder, 1, TAG_BYTES) ~= compute_placeholder_tag(token)",
        "",
    ),
    Mutation(
        "A clear activity bit is a cache miss", "feeds/cache/lua/read.lua", "unpack_account_id(reader)) == 1", "0) ~= 2"
    ),
    Mutation(
        "A rebuild stores its low watermark",
        "feeds/cache/store.py",
        "_pack_post_ids([low_watermark])",
        "_pack_post_ids([0])",
    ),
    Mutation("A follow changes the version tag", "accounts/relationships/actions.py", 'F("follow_version") + 1', "0"),
    Mutation(
        "A timeline is merged after a change to push mode",
        "feeds/cache/sql/reader_state.sql",
        "WHERE has_timeline",
        "WHERE fanout_mode = 'pull'",
    ),
    Mutation(
        "A merge uses the highest low watermark",
        "feeds/cache/reader.py",
        "max(low_watermark, cached.low_watermark)",
        "cached.low_watermark",
    ),
    Mutation(
        "A descending read uses SQL below the low watermark",
        "feeds/candidates.py",
        "and window.after < self._low_watermark",
        "and not any(self._id_sequences)",
    ),
    Mutation(
        "An ascending read uses SQL below the low watermark",
        "feeds/candidates.py",
        "window.after >= self._low_watermark",
        "self._id_sequences",
    ),
    Mutation(
        "A filtered page is refilled", "posts/queries.py", "or len(candidate_ids) < batch_window.limit", "or True"
    ),
    Mutation(
        "Unfinished fan-outs are merged on read", "feeds/cache/reader.py", "state.unfinished_post_ids or ()", "()"
    ),
    Mutation(
        "A read with another shard configuration uses SQL",
        "feeds/cache/reader.py",
        "state.fingerprint == shards.get_ring().fingerprint",
        "len(state.epochs) >= len(shards.get_ring().shards)",
    ),
    Mutation(
        "A worker registers its shard configuration",
        "feeds/fan_out.py",
        "rows[0].fingerprint != ring.fingerprint",
        "False",
    ),
    Mutation(
        "A failed write invalidates the shard",
        "feeds/fan_out.py",
        "shard_configuration.invalidate_shard(shard)",
        "pass",
    ),
    Mutation("A full page enqueues the next", "feeds/fan_out.py", "len(reader_ids) == page_size", "False"),
    Mutation(
        "A job finishes when it has run, not when it is sent",
        "outbox/sql/lease.sql",
        "SET expires_at",
        "SET status = 2, expires_at",
    ),
    Mutation(
        "An edit that adds a mention to a direct post fans out",
        "posts/actions.py",
        "post.visibility == Visibility.DIRECT",
        "False",
    ),
    Mutation("Deletion is applied on read", "posts/sql/visibility.sql", "NOT {{ post }}.deleted AND", ""),
    Mutation("Suspension is applied on read", "posts/sql/visibility.sql", "= 'active'", "<> ''"),
    Mutation("Visibility is applied on read", "posts/sql/visibility.sql", "'unlisted')", "'unlisted', 'direct')"),
    Mutation(
        "Mutes are applied on read",
        "accounts/relationships/sql/macros.sql",
        "OR {{ mutes }}",
        "OR false AND {{ mutes }}",
    ),
    Mutation(
        "Duplicate reposts are filtered out", "feeds/sql/home.sql", "AND {{ passes_duplicate_filter(reader) }}", ""
    ),
]


def apply_mutation(mutation: Mutation, project_directory: Path) -> None:
    path = project_directory / "apps" / mutation.path
    source = path.read_text()
    if mutation.original not in source:
        sys.exit(f"{mutation.path} does not contain {mutation.original!r}.")
    path.write_text(source.replace(mutation.original, mutation.replacement))


def run_model_test(mutation: Mutation | None) -> bool:
    """Runs the model test on a copy of the project with `mutation` applied, and returns whether it passed."""
    with tempfile.TemporaryDirectory() as directory:
        for name in COPIED_PATHS:
            (PROJECT_DIRECTORY / name).copy_into(directory)
        if mutation:
            apply_mutation(mutation, Path(directory))
        command = [sys.executable, "-m", "pytest", "-qx", "--tb=line", "--show-capture=no", "tests/model"]
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    # Only a failed assertion counts. Any other exception shows only that the mutated code is invalid.
    if result.returncode and "assert" not in result.stdout.lower():
        sys.exit(f"The model test failed without an assertion error:\n{result.stdout[-3000:]}")
    return result.returncode == 0


def main() -> None:
    if not run_model_test(mutation=None):
        sys.exit("The model test fails without any mutation.")
    mutations = [mutation for mutation in MUTATIONS if all(word in mutation.description for word in sys.argv[1:])]
    killed_count = 0
    for mutation in mutations:
        survived = run_model_test(mutation)
        killed_count += not survived
        print(f"{'SURVIVED' if survived else 'killed':8}  {mutation.description}", flush=True)
    print(f"{killed_count} of {len(mutations)} mutants killed.")
    sys.exit(killed_count < len(mutations))


if __name__ == "__main__":
    main()
