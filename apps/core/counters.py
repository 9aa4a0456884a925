"""Counters that many requests change at once.

A writer inserts a delta row instead of updating the counted row, so writers do not queue on a row lock.
A periodic task aggregates the deltas with sql/apply_counter_deltas.sql.
"""

DELTA_BATCH_SIZE = 5000
