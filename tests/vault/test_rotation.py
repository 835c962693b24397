import asyncio
import json

import asyncpg

from headrace.access.sealing import Keyring, new_key
from headrace.settings import Settings
from headrace.vault.rotation import rotate
from tests.support.api import body_of
from tests.support.command import run_cli
from tests.support.manifests import one_stage


def ring(*keys):
    return Keyring(Settings(secret_keys=",".join(keys)))


async def unsealed(database_url, keyring):
    db = await asyncpg.connect(database_url)
    rows = await db.fetch("SELECT sealed_value FROM secrets UNION SELECT sealed_fields FROM jobs")
    await db.close()
    return [keyring.unseal(row[0]) for row in rows if row[0]]


async def test_every_sealed_column_is_found_and_only_what_is_left_is_done(pool):
    lost, old, new = new_key(), new_key(), new_key()
    await pool.execute('CREATE TABLE "Later" (n int, sealed_a bytea, other bytea)')
    rows = [(n, ring(old).seal(b"%d" % n)) for n in range(120)]
    rows += [(-1, None), (-2, ring(lost).seal(b"lost")), (120, ring(new).seal(b"120"))]
    await pool.executemany('INSERT INTO "Later" VALUES ($1, $2, $2)', rows)

    first, second = await rotate(pool, ring(new, old)), await rotate(pool, ring(new, old))
    assert (first.resealed, second.resealed) == (120, 0)
    assert first.unreadable == {'"Later".sealed_a': 1}
    for n, sealed, other in await pool.fetch('SELECT * FROM "Later" WHERE n >= 0'):
        assert ring(new).unseal(sealed) == b"%d" % n
        assert other == dict(rows)[n]


def test_a_home_changes_its_key_and_loses_nothing(start_server, code):
    server = start_server()
    keys = server.home / "secrets" / "secret-keys"
    old = keys.read_text().strip()
    assert keys.stat().st_mode & 0o777 == 0o600

    def secrets(*arguments):
        return run_cli("secrets", *arguments, f"--home={server.home}")

    body_of(server.api.put("/secrets/KEY", json={"value": "open sesame"}))
    keep = '{name: keep, type: set, with: {values: {key: "${secrets.KEY}"}}}'
    use = '{name: use, type: fail, with: {message: "${jobs.keep.values.key | length} long"}}'
    server.api.apply(one_stage(code, keep, use))
    failed = server.api.run(code)

    assert secrets("new-key").returncode == 0
    assert "restart `headrace up`" in secrets("rotate", "--forget-old-keys").stderr
    assert old in keys.read_text()
    server.stop()
    server.start()
    assert json.loads(secrets("rotate", "--forget-old-keys", "--json").stdout)["resealed"] == 2
    assert old not in keys.read_text()
    resumed = server.api.post(f"/executions/{failed['id']}/resume?wait=60", json={})
    assert "11 long" in body_of(resumed)["error"]
    assert b"open sesame" in asyncio.run(unsealed(server.database_url, ring(keys.read_text())))
