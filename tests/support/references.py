"""Finds the columns that refer to accounts and posts, by introspecting the models."""

import re
from typing import NamedTuple

from django.apps import apps
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Cast

from apps.accounts.models import Account
from apps.posts.models import Post

# The model that an integer or integer array column refers to, by the column's name. None is any other referent.
REFERENTS_BY_COLUMN_NAME = {
    r"(\w+_)?(account|actor|author|followee|follower|mentioned|owner|reader|recipient|user|viewer)_ids?": Account,
    r"(\w+_)?(item|post)_ids?": Post,
    r"(cleared|merged|newest|read)_id": None,  # Notification ids.
    r"delivered_destination_ids": None,  # Push subscriptions, email addresses and phones.
}


class Column(NamedTuple):
    model: type[models.Model]
    field: models.Field

    @property
    def label(self):
        return f"{self.model._meta.db_table}.{self.field.column}"

    def filter_by_id(self, referent_id):
        lookup, value = ("contains", [referent_id]) if isinstance(self.field, ArrayField) else ("exact", referent_id)
        return self.model._base_manager.filter(**{f"{self.field.attname}__{lookup}": value})

    def filter_by_text(self, text):
        rows = self.model._base_manager.alias(column_text=Cast(self.field.attname, models.TextField()))
        return rows.filter(column_text__icontains=text)


def get_columns():
    """Returns every column of every installed model, including third-party models and many-to-many tables."""
    return [
        Column(model, field)
        for model in apps.get_models(include_auto_created=True)
        if not model._meta.proxy
        for field in model._meta.local_concrete_fields
    ]


def get_referring_columns(referent_model):
    return [column for column in get_columns() if _get_referent_model(column) is referent_model]


def _get_referent_model(column):
    field = column.field
    if field.is_relation:
        return field.related_model._meta.concrete_model
    value_field = field.base_field if isinstance(field, ArrayField) else field
    if not isinstance(value_field, models.IntegerField) or not field.column.endswith(("_id", "_ids")):
        return None
    for pattern, referent_model in REFERENTS_BY_COLUMN_NAME.items():
        if re.fullmatch(pattern, field.column):
            return referent_model
    raise AssertionError(f"The referent of {column.label} is unknown. Add its name to REFERENTS_BY_COLUMN_NAME.")
