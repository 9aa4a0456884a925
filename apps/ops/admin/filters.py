from collections.abc import Callable, Mapping
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

# A function takes a queryset, and returns it filtered.
type Condition = Q | Callable[[Any], QuerySet[Any]]


def create_choice_filter(name: str, conditions: Mapping[str, Condition], *, with_all: bool = True) -> Any:
    """A list filter with one choice for each label in `conditions`. Without `with_all`, the first is the default."""
    labels = {label.lower().replace(" ", "_"): label for label in conditions}
    default_value = None if with_all else next(iter(labels))

    class ChoiceFilter(admin.SimpleListFilter):
        title = parameter_name = name

        def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
            return labels.items()

        def value(self) -> str | None:
            value = super().value()
            return value if value in labels else default_value

        def choices(self, changelist: Any) -> Any:
            return list(super().choices(changelist))[0 if with_all else 1 :]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            condition = conditions[labels[value]] if (value := self.value()) else Q()
            return queryset.filter(condition) if isinstance(condition, Q) else condition(queryset)

    return ChoiceFilter
