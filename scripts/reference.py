"""Writes the pages of the manual that are generated from the code."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from headrace.jobs.catalogue import catalogue
from headrace.jobs.declaration import Port
from headrace.jobs.description import describe
from headrace.settings import Settings, format_size

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Generated from the code by `make docs`. -->"
_EFFECTS = {True: "yes", False: "none", None: "depending on its parameters"}


def _row(name: str, default: str, field: FieldInfo) -> str:
    meaning = " ".join((field.description or "").split()).replace("|", "\\|")
    return f"| `{name}` | {default} | {meaning} |"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = to_jsonable_python(field.get_default(call_default_factory=True))
    if value in (None, "", [], {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _ports(ports: tuple[Port, ...]) -> str:
    return ", ".join(f"`{port.name}` ({port.kind})" for port in ports)


def _jobs() -> Iterator[str]:
    yield f"# Job types\n\n{NOTICE}\n"
    yield "`headrace job-types` and `GET /job-types` give the same, with JSON Schema.\n"
    for job_type in catalogue().values():
        about = describe(job_type)
        yield f"## `{about.type}`\n\n{about.summary}\n"
        example = textwrap.indent(about.example.rstrip(), "  ")
        yield f"```yaml\ntype: {about.type}\nwith:\n{example}\n```\n"
        yield "| Parameter | Default | |\n|---|---|---|"
        for name, field in job_type.params.model_fields.items():
            yield _row(field.alias or name, _default(field), field)
        yield ""
        if about.inputs:
            more = f", or any number of named {about.named_inputs}s" if about.named_inputs else ""
            yield f"- Takes {_ports(about.inputs)}{more}."
        if about.outputs:
            yield f"- Gives {_ports(about.outputs)}."
        for name, meaning in (about.values or {}).items():
            yield f"- Returns `{name}`: {meaning}"
        yield f"- Outside effects: {_EFFECTS[about.effects]}.\n"


def _settings() -> Iterator[str]:
    yield f"# Settings and limits\n\n{NOTICE}\n"
    yield "Each is an environment variable. Give every service the same values.\n"
    yield "| Variable | Default | |\n|---|---|---|"
    for name, field in Settings.model_fields.items():
        default = _default(field)
        if name.endswith("_bytes"):
            default += f" ({format_size(field.default)})"
        yield _row(f"HEADRACE_{name.upper()}", default, field)


def pages() -> dict[Path, str]:
    texts = {"jobs.md": _jobs(), "settings.md": _settings()}
    return {DOCS / name: "\n".join(lines).rstrip() + "\n" for name, lines in texts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
