"""The mutation run takes minutes, so this checks only that its mutations still apply."""

from tests.mutation import MUTATIONS, PROJECT_DIRECTORY


def test_every_mutation_matches_its_source_file():
    stale_mutations = [
        mutation
        for mutation in MUTATIONS
        if mutation.original not in (PROJECT_DIRECTORY / "apps" / mutation.path).read_text()
    ]

    assert stale_mutations == []
