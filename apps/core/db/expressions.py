"""ORM expressions that reuse the rules that the SQL files define."""

from typing import Any

from django.db.models import BooleanField, F, Func

from apps.core.db.statements import render_macro


class MacroCondition(Func):
    """A filter that calls the macro `macro_name` in the SQL file `path` with the queried table's alias."""

    output_field = BooleanField()

    def __init__(self, path: str, macro_name: str) -> None:
        # Django keeps this column's table alias up to date when the queryset becomes a subquery.
        super().__init__(F("pk"))
        self.path = path
        self.macro_name = macro_name

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> tuple[str, tuple[()]]:
        [primary_key] = self.get_source_expressions()
        return render_macro(self.path, self.macro_name, compiler.quote_name(primary_key.alias)), ()
