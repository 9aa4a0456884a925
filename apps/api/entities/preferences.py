from typing import Literal, TypedDict

Preferences = TypedDict(
    "Preferences",
    {
        "posting:default:visibility": Literal["public"],
        "posting:default:sensitive": bool,
        "posting:default:language": None,
        "reading:expand:media": Literal["default"],
        "reading:expand:spoilers": bool,
    },
)

DEFAULT_PREFERENCES: Preferences = {
    "posting:default:visibility": "public",
    "posting:default:sensitive": False,
    "posting:default:language": None,
    "reading:expand:media": "default",
    "reading:expand:spoilers": False,
}
