"""The base class and fields of input serializers. Output is built by the functions in `apps.api.entities`."""

from collections.abc import Mapping, Set
from typing import Any, NamedTuple

from rest_framework import serializers
from rest_framework.settings import api_settings

from apps.api.params import RawParams
from apps.core.pagination import MAX_ID

TRUE_VALUES = frozenset({"true", "1"})
FALSE_VALUES = frozenset({"false", "0"})


class UnsupportedFeature(NamedTuple):
    name: str
    # Clients submit whole forms, so a value that changes nothing must be accepted.
    no_op_values: Set[str] = FALSE_VALUES

    def is_requested(self, values: list[Any]) -> bool:
        leaves = [leaf for value in values for leaf in (value.values() if isinstance(value, dict) else [value])]
        return any(leaf not in (None, "", []) and str(leaf).lower() not in self.no_op_values for leaf in leaves)


class ParamsSerializer(serializers.Serializer[None]):
    """An operation's parameters. Unknown ones are ignored, and null is the same as omitting one."""

    # Mastodon parameters that are rejected, because ignoring them would do something that the caller did not request.
    unsupported_params: Mapping[str, UnsupportedFeature] = {}

    def to_internal_value(self, data: RawParams) -> dict[str, Any]:
        self._reject_unsupported_params(data)
        field_values: dict[str, Any] = {}
        for name, field in self.fields.items():
            allow_blank = getattr(field, "allow_blank", False)
            values = [value for value in data.get(name, ()) if value is not None and (value != "" or allow_blank)]
            if isinstance(field, serializers.ListField):
                if name in data and data[name] != [None]:
                    field_values[name] = values
            elif values:
                field_values[name] = values[-1]
        return super().to_internal_value(field_values)

    def _reject_unsupported_params(self, params: RawParams) -> None:
        for name, values in params.items():
            feature = self.unsupported_params.get(name) or self.unsupported_params.get(name.partition("[")[0])
            if feature and feature.is_requested(values):
                message = f"This site has no {feature.name}."
                raise serializers.ValidationError({api_settings.NON_FIELD_ERRORS_KEY: [message]})


class IdField(serializers.RegexField):
    """Ids are sent as strings, because they do not fit a JavaScript number. The validated value is an int."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(r"^[0-9]{1,19}$", error_messages={"invalid": "This is not an id."}, **kwargs)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        digits = super().run_validation(data)
        if digits is not None and int(digits) > MAX_ID:
            self.fail("invalid")
        return digits and int(digits)


class TextField(serializers.CharField):
    """Free text, unmodified. The action that stores it trims it and validates its length."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_blank=True, trim_whitespace=False, **kwargs)


class LimitField(serializers.IntegerField):
    """As on Mastodon, a value above `max_limit` is clamped, and 0 means `default`."""

    def __init__(self, *, default: int, max_limit: int) -> None:
        super().__init__(default=default, min_value=0, help_text=f"At most {max_limit}.")
        self.default_limit, self.max_limit = default, max_limit

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return min(super().run_validation(data) or self.default_limit, self.max_limit)
