"""Every route in the OpenAPI document, given what no client should send."""

import re

import httpx
import pytest

from tests.support.definitions import job, stage, staged

ODD = [
    "%00",
    "%ED%A0%80",
    "9" * 40,
    "-1",
    "x" * 3000,
    "%25%5C'%22",
    "nan",
    "0001-01-01T00:00:00%2B23:00",
]
CURSORS = [
    "W10",
    "WzEsMl0",
    "WyJcdTAwMDAiLCIiXQ",
    "OTk5OTk5OTk5OTk5OTk5OTk5OTk5",
    "Wzk5OTk5OTk5OTk5OTk5OTk5OTk5OSwwXQ",
]
BODIES = [b"", b"{", b"[]", b"null", b"\xff\xfe", b'{"\\ud800": 1}', b"[" * 100_000, b"9" * 5000]
VALUES = [
    '"\\u0000"',
    '"\\ud800"',
    "1e999",
    "NaN",
    "9" * 30,
    "null",
    '{"a": {"\\u0000": "\\ud800"}}',
    '[["x"]]',
    "[" * 300 + "]" * 300,
]


@pytest.fixture
def operations(server):
    document = httpx.get(f"{server.url}/openapi.json", trust_env=False).json()
    found = []
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            body = str(operation.get("requestBody", ""))
            models = [
                document["components"]["schemas"][n] for n in re.findall(r"schemas/([\w-]+)", body)
            ]
            fields = [name for model in models for name in model.get("properties", ())]
            found.append((method, server.url + path, operation, fields))
    return found


def test_only_the_probes_and_the_document_need_no_token(server, api, operations):
    nobody = api.with_token(None)
    for path in ("/health", "/ready", "/openapi.json", "/docs"):
        assert nobody.get(server.url + path).status_code == 200
    for method, url, operation, _ in operations:
        if operation["security"]:
            for client in (nobody, api.with_token("hr_wrong")):
                assert client.request(method, url, content=b"{").status_code == 401, url
    assert nobody.get("/status", auth=("anyone", server.token)).status_code == 200


def test_no_request_gets_a_500(api, code, operations):
    api.apply(staged(code, stage(job("a")), variables={"a": {}}))
    real = {"code": code, "id": api.run(code)["id"], "version": "1", "job": "a", "origin": code}
    faults = []

    def send(method, url, content=b"{}"):
        headers = {"Content-Type": "application/json"}
        response = api.request(method, url, content=content, headers=headers)
        problem = response.headers.get("content-type") == "application/problem+json"
        if response.status_code >= 500 or (response.status_code >= 400 and not problem):
            faults.append((response.status_code, method, url[:150], content[:80]))

    for method, template, operation, fields in operations:
        names = re.findall(r"\{(\w+)\}", template)
        filled = {name: real.get(name, code) for name in names}
        for name in names:
            for odd in ODD:
                send(method, template.format(**{**filled, name: odd}))
        if method == "delete":
            continue
        url = template.format(**filled)
        for parameter in operation.get("parameters", ()):
            if parameter["in"] == "query":
                for odd in CURSORS if parameter["name"] == "cursor" else ODD:
                    send(method, f"{url}?{parameter['name']}={odd}")
        if "requestBody" in operation:
            for body in BODIES:
                send(method, url, body)
            for field in fields:
                for value in VALUES:
                    send(method, url, f'{{"{field}": {value}}}'.encode())
    assert faults == []
