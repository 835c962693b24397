import httpx


def body_of(response):
    """The JSON of a response that must have succeeded."""
    assert response.is_success, f"{response.status_code} from {response.url}: {response.text}"
    return response.json()


class Api(httpx.Client):
    """A client on /api/v1. Its conveniences assert success; `get`, `post` and so on do not."""

    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=f"{url}/api/v1", headers=headers, timeout=120, trust_env=False)
        self.url = url

    def with_token(self, token):
        return Api(self.url, token)

    def items(self, path, **params):
        """Every item of a list, over all its pages."""
        found, params = [], {"limit": 1000, **params}
        while True:
            page = body_of(self.get(path, params=params))
            found += page["items"]
            if not page.get("next_cursor"):
                return found
            params["cursor"] = page["next_cursor"]

    def apply(self, text, **params):
        return body_of(self.post("/apply", content=text, params=params))

    def upload(self, name, content):
        return body_of(self.post("/uploads", files={"file": (name, content)}))["id"]

    def start(self, code, **body):
        return body_of(self.post(f"/pipelines/{code}/executions", json=body))

    def wait(self, execution, seconds=60):
        """The execution once it is final or awaits approval."""
        execution = body_of(self.get(_path(execution), params={"wait": seconds}))
        assert execution["status"] not in ("SCHEDULED", "RUNNING", "CANCELLING"), execution
        return execution

    def run(self, code, **body):
        return self.wait(self.start(code, **body))

    def jobs(self, execution):
        return {job["name"]: job for job in self.items(f"{_path(execution)}/jobs")}

    def events(self, execution):
        return self.items(f"{_path(execution)}/events")

    def logs(self, execution, **params):
        return self.get(f"{_path(execution)}/logs.txt", params=params).raise_for_status().text

    def rows(self, table, **params):
        return self.items(f"/tables/{table}/rows", **params)


def _path(execution):
    return f"/executions/{execution['id'] if isinstance(execution, dict) else execution}"
