from apps.core.pagination import MAX_ID


class IdConverter:
    """Matches an integer that fits a bigint column, so that a larger one is a 404."""

    regex = "[0-9]{1,19}"

    def to_python(self, value: str) -> int:
        if int(value) > MAX_ID:
            raise ValueError
        return int(value)

    def to_url(self, value: int) -> str:
        return str(value)
