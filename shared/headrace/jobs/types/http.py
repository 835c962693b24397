import asyncio
import json
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from headrace.connections.http_fields import HeaderName, HeaderValue, Url
from headrace.definition.connection import ConnectionCode
from headrace.errors import JobFailed
from headrace.jobs.context import JobContext
from headrace.jobs.declaration import JobType, Result, named_connection
from headrace.jobs.parsing import parse_json
from headrace.model.durations import format_duration
from headrace.model.fields import Duration, OneOrMany, Strict, Text, Value

_EXCERPT_BYTES = 500


def _upper(value: Any) -> Any:
    return value.upper() if isinstance(value, str) else value


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding; try utf-8 or windows-1252") from None
    return name


Method = Literal["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"]


class HttpParams(Strict):
    url: Url | None = None
    """The address. The value of an expression inside a longer text is percent-encoded."""
    connection: ConnectionCode | None = None
    """An `http` connection, in place of `url`."""
    path: Text = ""
    """With `connection`: what to ask for, under its URL. Values are encoded as in `url`."""
    method: Annotated[Method, BeforeValidator(_upper)] = "GET"
    """Any method but GET, HEAD and OPTIONS counts as having outside effects."""
    headers: dict[HeaderName, HeaderValue] = Field(default_factory=dict)
    """Request headers. They do not follow a redirect to another origin."""
    query: dict[Text, OneOrMany[Text]] = Field(default_factory=dict)
    """Parameters that are added to those in the URL. A list repeats its name."""
    json_body: Value = Field(None, alias="json")
    """A value to send as JSON."""
    body: Text | None = None
    """Text to send as UTF-8, in place of `json`."""
    accept_status: OneOrMany[Annotated[int, Field(ge=100, le=599)]] = Field(default_factory=list)
    """The only statuses that count as success. By default, all below 400 do."""
    encoding: Annotated[Text, AfterValidator(_known_encoding)] | None = None
    """The encoding of the answer. By default, the one that it declares, or else UTF-8."""
    timeout: Annotated[Duration, Field(gt=0)] = 60
    """The time for the whole exchange, with its redirects and the body of the answer."""

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if self.body is not None and self.json_body is not None:
            raise ValueError("give `json` or `body`, not both")
        if (self.url is None) == (self.connection is None):
            raise ValueError("give either `url`, or `connection` and `path`")
        if self.url and self.path:
            raise ValueError("`path` goes with `connection`; with `url`, write the path there")
        return self

    def accepts(self, status: int) -> bool:
        return status in self.accept_status if self.accept_status else status < 400


async def run(params: HttpParams, ctx: JobContext) -> Result:
    # Imported here so that reading the catalogue does not load httpx.
    from httpx import Request

    from headrace.connections.http import Call, answered, describe, read_body
    from headrace.connections.sites import call_connection, call_url

    limit = ctx.settings.max_values_bytes
    call = Call(params.method, params.url or params.path, params.query, *_payload(params))
    if params.connection:
        exchange = call_connection(await ctx.connection(params.connection, "http"), call)
    else:
        exchange = call_url(call, ctx.settings.allowed_networks, ctx.holds_secret)
    try:
        async with asyncio.timeout(params.timeout), exchange as response:
            accepted = params.accepts(response.status_code)
            body = await read_body(response, limit if accepted else _EXCERPT_BYTES)
    except TimeoutError:
        through = f"{params.method} through the connection {params.connection}"
        asked = describe(Request(params.method, params.url)) if params.url else through
        raise JobFailed(
            f"{asked} timed out after {format_duration(params.timeout)};"
            " set a longer `timeout` in `with` if it needs more"
        ) from None
    answer = answered(response)
    ctx.log(answer)
    if not accepted:
        raise JobFailed(f"{answer}: {excerpt}" if (excerpt := _excerpt(body)) else answer)
    if len(body) > limit:
        raise JobFailed(f"{answer} with more than {ctx.settings.limit('max_values_bytes')}")
    text = _decode(body, params.encoding or response.charset_encoding or "utf-8", answer)
    content = _content(text, response.headers.get("content-type", ""))
    return Result({"status": response.status_code, "headers": dict(response.headers), **content})


def _excerpt(body: bytes) -> str:
    if len(body) <= _EXCERPT_BYTES:
        return body.decode(errors="replace").strip()
    # The dots also tell masking that a secret may have been cut here.
    return body[:_EXCERPT_BYTES].decode(errors="replace").rstrip("\ufffd").strip() + "..."


def _payload(params: HttpParams) -> tuple[dict[str, str], bytes | None]:
    """The headers and the body to send."""
    if params.json_body is not None:
        kind, content = "application/json", json.dumps(params.json_body)
    elif params.body is not None:
        kind, content = "text/plain; charset=utf-8", params.body
    else:
        return params.headers, None
    typed = any(name.lower() == "content-type" for name in params.headers)
    return params.headers if typed else {**params.headers, "Content-Type": kind}, content.encode()


def _decode(body: bytes, encoding: str, answered: str) -> str:
    advice = "name its encoding in `encoding`"
    try:
        return body.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = body.count(b"\n", 0, error.start) + 1
        raise JobFailed(f"{answered}, but line {line} is not {encoding}; {advice}") from None
    except (LookupError, ValueError):
        raise JobFailed(f"{answered} in the unknown encoding {encoding!r}; {advice}") from None


def _content(text: str, content_type: str) -> dict[str, Any]:
    # Plain text such as `1.10` would parse too, and lose its spelling.
    if "json" in content_type.lower() or text.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return {"json": parse_json(text), "body": None}
    return {"json": None, "body": text}


HTTP = JobType(
    name="http",
    summary="Send an HTTP request, and return the answer as values.",
    group="extractor",
    params=HttpParams,
    run=run,
    example="""\
url: https://api.example.org/reports
query: {origin: "${run.origin}"}
headers: {Accept: application/json}
""",
    values={
        "status": "The status code.",
        "headers": "The headers of the answer, by their names in lower case.",
        "json": "The parsed body, or null when it is not JSON.",
        "body": "The body as text, or null when it is JSON.",
    },
    effects=lambda params: params.method not in ("GET", "HEAD", "OPTIONS"),
    uses_connections=named_connection,
    sends_to="url",
    urls=("url", "path"),
)
