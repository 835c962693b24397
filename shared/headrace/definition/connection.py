"""A connection as it is written: a `kind: connection` document, or the body of a request."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from headrace.model.fields import Strict, Text, lowered, matching

ConnectionCode = Annotated[
    Text, matching(r"[A-Za-z0-9_-]{1,60}", "up to 60 letters, digits, _ or -")
]


class ConnectionDocument(Strict):
    kind: Literal["connection"] = "connection"
    code: ConnectionCode
    """Unique in any letter case."""
    type: Annotated[Text, BeforeValidator(lowered)]
    url: Annotated[Text, AfterValidator(str.strip)]
    """Where it leads, with no password."""
    description: Text = ""
    options: dict[Text, Any] = Field(default_factory=dict)
    """Those of its type. A credential is written as `${secrets.NAME}`."""
