"""Importing this package registers every model admin. They are in ops because most combine data from several apps."""

from apps.ops.admin.model_admins import accounts, deliveries, incidents, jobs, mode_changes, posts, reports

__all__ = ["accounts", "deliveries", "incidents", "jobs", "mode_changes", "posts", "reports"]
