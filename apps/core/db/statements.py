"""Runs the apps' SQL files as prepared statements.

The ORM builds and plans a query on every call, which takes several times as long as the feed's queries take to run.
The files are Jinja templates only so that they can share macros. Request data is always bound as a parameter.
"""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any

import jinja2
import psycopg
from django.conf import settings
from django.db import connections

from celeryconfig import Task

_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(settings.BASE_DIR / "apps"),
    undefined=jinja2.StrictUndefined,
    line_comment_prefix="-- ",
)
_environment.globals["Task"] = Task
_PARAMETER_PATTERN = re.compile(r"%\((\w+)\)s")


def format_array(values: Iterable[int | str]) -> str:
    """Formats `values`, which must need no quoting, as an array literal. psycopg would inspect each item of a list."""
    return f"{{{','.join(map(str, values))}}}"


def render_sql(source: str, /, **template_context: Any) -> str:
    """Renders `source`, which is the path of a `.sql` file under apps/ or the SQL itself."""
    load_template = _environment.get_template if source.endswith(".sql") else _environment.from_string
    return load_template(source).render(template_context)


@cache
def render_macro(path: str, macro_name: str, *arguments: str) -> str:
    return getattr(_environment.get_template(path).module, macro_name)(*arguments)


class Statement:
    """One statement with `%(name)s` parameters.

    `source` and `template_context` are passed to `render_sql`, once.
    To read rows of several columns, use `records.RecordStatement`, which checks the column names.
    """

    def __init__(self, source: str, /, **template_context: Any) -> None:
        self._source = source
        self._template_context = template_context

    @cached_property
    def _compiled(self) -> tuple[str, list[str]]:
        """The SQL with `$n` placeholders, and the parameter names in that order.

        psycopg does not cache this conversion for long statements.
        """
        sql = render_sql(self._source, **self._template_context)
        parameter_names = list(dict.fromkeys(_PARAMETER_PATTERN.findall(sql)))
        return _PARAMETER_PATTERN.sub(lambda match: f"${parameter_names.index(match[1]) + 1}", sql), parameter_names

    def _execute(self, parameters: dict[str, Any]) -> psycopg.RawCursor[Any]:
        sql, parameter_names = self._compiled
        connection: Any = connections["default"]
        cursor = connection.get_statement_cursor(sql)
        if connection.queries_logged:
            connection.queries_log.append({"sql": sql, "time": "0"})
        connection.make_cursor(cursor).execute(sql, [parameters[name] for name in parameter_names])
        return cursor

    def fetch_all(self, **parameters: Any) -> list[tuple[Any, ...]]:
        return self._execute(parameters).fetchall()

    def fetch_one(self, **parameters: Any) -> Any:
        """Returns the first row, or None if there are no rows."""
        return self._execute(parameters).fetchone()

    def fetch_column(self, **parameters: Any) -> list[Any]:
        return [row[0] for row in self.fetch_all(**parameters)]

    def fetch_value(self, **parameters: Any) -> Any:
        """Returns the first column of the first row, or None if there are no rows."""
        row = self.fetch_one(**parameters)
        return None if row is None else row[0]

    def execute(self, **parameters: Any) -> int:
        """Returns the number of affected rows."""
        return self._execute(parameters).rowcount
