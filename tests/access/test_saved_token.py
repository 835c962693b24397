"""The token that `headrace up` keeps for its home."""

from headrace_cli.home import Home
from headrace_cli.launch import migration
from tests.support.databases import execute


def test_the_saved_token_is_replaced_once_it_is_no_longer_an_admins(
    database_url, tmp_path, monkeypatch
):
    monkeypatch.setenv("HEADRACE_HOME", str(tmp_path))
    monkeypatch.setenv("HEADRACE_DATABASE_URL", database_url)
    file = Home.at(None).token_file
    file.parent.mkdir(exist_ok=True)

    def token():
        migration.main()
        return file.read_text()

    first = token()
    assert token() == first
    execute(database_url, "UPDATE users SET roles = '{user}'")
    execute(database_url, "INSERT INTO users (name, roles) VALUES ('heir', '{admin}')")
    second = token()
    assert second != first
    assert token() == second
