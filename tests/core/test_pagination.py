import pytest
from django.core.exceptions import ValidationError

from apps.core.pagination import Window


@pytest.mark.parametrize("max_id", ["x", "-1", "1.5", "١", "9" * 19, "\0"])
def test_malformed_cursor_is_rejected(max_id):
    with pytest.raises(ValidationError, match="max_id must be a whole number"):
        Window.parse({"max_id": max_id})
