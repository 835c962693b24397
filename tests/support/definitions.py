"""Manifests built from plain values."""

import json


def job(name, type="set", params=None, **settings):
    return {"name": name, "type": type, "with": params or {}, **settings}


def sets(name, values, **settings):
    return job(name, "set", {"values": values}, **settings)


def shell(name, script, env=None, **settings):
    env = {key: str(value) for key, value in (env or {}).items()}
    return job(name, "shell", {"script": script, "env": env}, **settings)


def waits(name, duration, **settings):
    return job(name, "wait", {"duration": duration}, **settings)


def child(name, pipeline, params=None, **settings):
    return job(name, "run_pipeline", {"pipeline": pipeline, **(params or {})}, **settings)


def gated(name, gate, **settings):
    """A script that adds a line to `GATE.runs`, and ends once the file `gate` exists."""
    script = 'echo $$ >> "$GATE.runs"; until [ -e "$GATE" ]; do sleep 0.02; done'
    return shell(name, script, {"GATE": gate}, **settings)


def runs_of(gate):
    """The process id of each start of a `gated` script."""
    runs = gate.with_name(f"{gate.name}.runs")
    return [int(line) for line in runs.read_text().split()] if runs.exists() else []


def stage(*jobs, **settings):
    return {"jobs": list(jobs), **settings}


def staged(code, *stages, settings=None, **definition):
    """A pipeline as a manifest. A stage is named `s0`, `s1` and so on, unless it has a name."""
    named = [{"name": f"s{at}", **each} for at, each in enumerate(stages)]
    document = {"kind": "pipeline", "code": code, **(settings or {})}
    return json.dumps({**document, "definition": {**definition, "stages": named}})


def manifest(*documents):
    return "\n---\n".join(documents)


def statuses(jobs):
    return {name: each["status"] for name, each in jobs.items()}
