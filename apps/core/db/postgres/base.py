"""Django's Postgres backend, extended to run the prepared statements of `apps.core.db.statements`."""

import select
from typing import Any

import psycopg
from django.db.backends.postgresql import base, features
from psycopg.pq import TransactionStatus

# A prepared statement is planned once, for all parameter values. A sequential scan chosen while a queue table is empty
# would stay in that plan when the table fills. JIT compilation costs more than these statements take to run.
PREPARED_STATEMENT_SETTINGS = {"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off", "jit": "off"}

_APPLY_SETTINGS = "; ".join(f"SET {name} = {value}" for name, value in PREPARED_STATEMENT_SETTINGS.items())
_RESET_SETTINGS = "; ".join(f"RESET {name}" for name in PREPARED_STATEMENT_SETTINGS)


class DatabaseFeatures(features.DatabaseFeatures):
    # No model has one. Django would connect to read the server version, and system checks run before Postgres starts.
    supports_virtual_generated_columns = False


class DatabaseWrapper(base.DatabaseWrapper):
    """Applies PREPARED_STATEMENT_SETTINGS to prepared statements only. The ORM and migrations get the defaults.

    The settings are switched only between the two kinds of query, so a run of prepared statements pays no round trip.
    """

    features_class = DatabaseFeatures

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        raw_connection = super().get_new_connection(conn_params)
        raw_connection.prepared_max = None
        self._statement_cursors: dict[str, psycopg.RawCursor[Any]] = {}
        # None after a rollback, which may have undone the last switch.
        self._last_settings_sql: str | None = _RESET_SETTINGS
        return raw_connection

    def get_statement_cursor(self, sql: str) -> psycopg.RawCursor[Any]:
        """Returns the same cursor for the same `sql`, because a cursor caches its statement's type adapters."""
        self.close_if_health_check_failed()
        self.ensure_connection()
        self._switch_settings(_APPLY_SETTINGS)
        if sql not in self._statement_cursors:
            self._statement_cursors[sql] = psycopg.RawCursor(self.connection)
            self._statement_cursors[sql].format = psycopg.pq.Format.BINARY
        return self._statement_cursors[sql]

    def create_cursor(self, name: str | None = None) -> Any:
        self._switch_settings(_RESET_SETTINGS)
        return super().create_cursor(name)

    def is_usable(self) -> bool:
        """Saves a round trip: Postgres sends an error before it closes a connection, so a silent one is still open."""
        if self.connection is None or self.connection.closed:
            return False
        poller = select.poll()
        poller.register(self.connection.fileno(), select.POLLIN)
        return not poller.poll(0) or super().is_usable()

    def _switch_settings(self, sql: str) -> None:
        if sql == self._last_settings_sql:
            return
        self._last_settings_sql = None
        # An aborted transaction accepts nothing but a rollback.
        if self.connection.pgconn.transaction_status != TransactionStatus.INERROR:
            with self.wrap_database_errors:
                self.connection.execute(sql, prepare=False)
            self._last_settings_sql = sql

    def _commit(self) -> None:
        # Postgres rolls an aborted transaction back instead.
        if self.connection is not None and self.connection.pgconn.transaction_status == TransactionStatus.INERROR:
            self._last_settings_sql = None
        super()._commit()  # type: ignore[misc]

    def _rollback(self) -> None:
        self._last_settings_sql = None
        super()._rollback()  # type: ignore[misc]

    def _savepoint_rollback(self, sid: str) -> None:
        super()._savepoint_rollback(sid)  # type: ignore[misc]
        self._last_settings_sql = None
