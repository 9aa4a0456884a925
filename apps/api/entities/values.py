"""Value types that several entities share. Each entity is a TypedDict, which also defines its OpenAPI component."""

from datetime import datetime
from typing import Annotated, Any, TypedDict

from django.conf import settings


class SchemaKeywords:
    """JSON Schema keywords to merge into the schema of an annotated type."""

    def __init__(self, **keywords: object) -> None:
        self.keywords = keywords


Id = Annotated[str, SchemaKeywords(pattern="^[0-9]+$")]
Timestamp = Annotated[str, SchemaKeywords(format="date-time")]
Url = Annotated[str, SchemaKeywords(format="uri")]
# The value of a list field whose feature this site does not support.
EmptyList = Annotated[list[Any], SchemaKeywords(maxItems=0)]


class Empty(TypedDict):
    pass


def format_timestamp(utc_datetime: datetime) -> Timestamp:
    """Strict clients accept exactly three decimals."""
    return utc_datetime.isoformat("T", "milliseconds")[:23] + "Z"


def make_links_absolute(html: str) -> str:
    # Quotes in user input are escaped, so this matches only the links that `render_markup` generated.
    return html.replace('href="/', f'href="{settings.SITE_URL}/')
