import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.access import pipelines as rules
from headrace.access.caller import BUILT_IN_ROLES, Caller, Grant, Permission
from headrace.access.guarded import GuardedExecution
from headrace.access.rules import Touched, holds, require, require_table, require_touch
from headrace.definition.pipeline import PipelineSettings
from headrace.errors import Forbidden, NotFound
from headrace.store.pipelines import Pipeline


def caller(*grants, role="loader", id=9, location=None):
    parts = (grant.partition("=") for grant in grants)
    own = [Grant(Permission(name), target or None, location) for name, _, target in parts]
    return Caller(id, "someone", (role,), (*BUILT_IN_ROLES.get(role, ()), *own))


def pipeline(visibility="private", **settings):
    origins = [{"code": "FR"}, {"code": "NO", "restricted": True}]
    settings = {"visibility": visibility, "origins": origins, **settings}
    return Pipeline(1, "Cases", 1, PipelineSettings.model_validate(settings), 1, 1)


def answer(rule, *arguments, **options):
    try:
        rule(*arguments, **options)
    except NotFound:
        return 404
    except Forbidden:
        return 403
    return 200


OWNER, ADMIN, USER, LOADER = caller(id=1), caller(role="admin"), caller(role="user"), caller()
HOLDER = caller("LOAD_ORIGIN=CASES/no")


@pytest.mark.parametrize(
    ("visibility", "who", "expected"),
    [
        # view, run an open origin, run a restricted one, debug, edit, delete
        *(
            (visibility, who, (200,) * 6)
            for visibility in ("private", "public_read_only", "public")
            for who in (OWNER, ADMIN)
        ),
        ("private", USER, (404,) * 6),
        ("private", LOADER, (404,) * 6),
        ("private", HOLDER, (404, 403, 200, 403, 404, 404)),
        ("public_read_only", USER, (200, 200, 403, 403, 403, 403)),
        ("public_read_only", LOADER, (200, 200, 403, 403, 403, 403)),
        ("public_read_only", HOLDER, (200, 200, 200, 403, 403, 403)),
        ("public", USER, (200, 200, 403, 200, 200, 403)),
        ("public", LOADER, (200, 200, 403, 403, 403, 403)),
        ("public", HOLDER, (200, 200, 200, 403, 403, 403)),
    ],
)
def test_the_three_visibilities(visibility, who, expected):
    it = pipeline(visibility)
    assert expected == (
        answer(rules.require_view, who, it),
        answer(rules.require_run, who, it, "fr"),
        answer(rules.require_run, who, it, "NO"),
        answer(rules.require_run, who, it, "FR", editing=True),
        answer(rules.require_edit, who, it),
        answer(rules.require_owner, who, it),
    )


def test_a_refusal_names_the_permission_and_its_target():
    with pytest.raises(Forbidden, match="LOAD_ORIGIN on 'Cases/NO'"):
        rules.require_run(USER, pipeline("public"), "NO")
    with pytest.raises(Forbidden, match="PIPELINE_MANAGE on 'Cases'"):
        rules.require_edit(LOADER, pipeline("public"))
    with pytest.raises(Forbidden, match="TABLE_MANAGE on 'STOCK'"):
        require(USER, "TABLE_MANAGE", "STOCK")


def test_a_hidden_origin_looks_like_an_unknown_one_and_is_never_offered():
    assert answer(rules.require_run, HOLDER, pipeline(), "XX") == 403
    assert [each.code for each in rules.require_run(HOLDER, pipeline(), None)] == ["NO"]
    assert [each.code for each in rules.require_run(USER, pipeline("public"), None)] == ["FR"]


def test_a_location_limits_a_role_to_the_pipelines_there():
    local = caller("PIPELINE_MANAGE", "LOAD_ORIGIN", "TABLE_READ", location="north")
    for location, expected in (("north", 200), ("south", 403), (None, 403)):
        it = pipeline("public", location=location)
        assert answer(rules.require_edit, local, it) == expected
        assert answer(rules.require_run, local, it, "NO") == expected
        assert answer(rules.require_create, local, "NEW", it.settings) == expected
        assert answer(require_touch, local, it, Touched(reads_tables=["STOCK"])) == expected
    assert not holds(local, Permission.PIPELINE_MANAGE)
    assert holds(local, Permission.TABLE_READ, "STOCK")


def test_an_owner_cannot_move_a_pipeline_out_of_their_location():
    local, it = caller("PIPELINE_MANAGE", id=1, location="north"), pipeline(location="north")
    assert answer(rules.require_settings, local, it, pipeline(location="south").settings) == 403


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"title": "Another"}, 200),
        ({"conflicts": ["two", "ONE"]}, 200),
        ({"conflicts": ["ONE"]}, 403),
        ({"visibility": "private"}, 403),
        ({"origins": [{"code": "FR"}, {"code": "NO"}]}, 403),
        ({"location": "north"}, 403),
        ({"pool": "other"}, 403),
        ({"notify": [{"to": "me@example.org"}]}, 403),
    ],
)
def test_an_editor_changes_no_setting_that_gives_access(change, expected):
    stored = {"visibility": "public", "conflicts": ["ONE", "TWO"]}
    old, new = pipeline(**stored), pipeline(**stored | change).settings
    assert answer(rules.require_settings, USER, old, new) == expected
    assert answer(rules.require_settings, caller(role="user", id=1), old, new) == 200


def test_only_an_admin_sets_the_proxy_user():
    old = pipeline()
    new = old.settings.model_copy(update={"run_as": "admin"})
    assert answer(rules.require_settings, OWNER, old, new) == 403
    assert answer(rules.require_create, USER, "NEW", new) == 403
    assert answer(rules.require_settings, ADMIN, old, new) == 200


def test_a_new_conflict_needs_the_right_to_run_the_other_side():
    old, new = pipeline(conflicts=["ONE"]), pipeline(conflicts=["one", "Two"])
    assert rules.added_conflicts(old.settings, new.settings) == {"TWO"}
    closed = pipeline("public", origins=[{"code": "NO", "restricted": True}])
    others = (pipeline(), closed, pipeline("public"))
    assert [answer(rules.require_conflict, USER, other) for other in others] == [404, 403, 200]


def test_cancel_is_for_the_submitter_the_owner_and_admins():
    execution = GuardedExecution("id", pipeline("public"), "FR", executed_by=5)
    callers = (caller(id=5), OWNER, ADMIN, USER)
    assert [answer(rules.require_cancel, who, execution) for who in callers] == [200, 200, 200, 403]


@pytest.mark.parametrize("origin", ["NO", "GONE"])
def test_executions_of_a_restricted_or_removed_origin_are_hidden(origin):
    execution = GuardedExecution("id", pipeline("public"), origin, executed_by=1)
    assert answer(rules.require_see, USER, execution) == 404
    assert answer(rules.require_cancel, USER, execution) == 404
    assert answer(rules.require_see, caller(f"LOAD_ORIGIN=CASES/{origin}"), execution) == 200


def test_batches_are_for_submitters_approvers_and_readers_of_the_table():
    execution = GuardedExecution("id", pipeline(), "NO", executed_by=5)
    reviewer = caller(role="reviewer")
    assert rules.may_see_batch(reviewer, execution, ["reviewer"])
    assert not rules.may_see_batch(reviewer, execution, ["auditor"])
    callers = (caller(id=5), reviewer, caller("TABLE_READ=STOCK"), HOLDER)
    rows = [answer(rules.require_batch_rows, c, execution, "STOCK", ["reviewer"]) for c in callers]
    assert rows == [200, 200, 200, 403]
    callers = (caller("LOAD_ORIGIN", "TABLE_LOAD=stock"), caller("TABLE_LOAD"), HOLDER)
    undoing = [answer(rules.require_rollback, who, execution, ["STOCK"]) for who in callers]
    assert undoing == [200, 403, 403]


def test_a_publisher_is_told_of_every_right_that_they_lack():
    touched = Touched(
        reads_tables=["stock", "PRICES"],
        loads_tables=["STOCK"],
        connections=["ERP"],
        secrets=["key"],
        admin_job_types=["shell"],
    )
    require_touch(ADMIN, pipeline(), touched)
    with pytest.raises(Forbidden) as refusal:
        require_touch(caller("TABLE_READ=STOCK", "SECRET_USE=KEY"), pipeline(), touched)
    for lacked in ("READ on 'PRICES'", "LOAD on 'STOCK'", "on 'ERP'", "on 'key'", "a shell job"):
        assert lacked in str(refusal.value)
    assert "'stock'" not in str(refusal.value)


def test_a_table_is_hidden_from_those_with_no_right_to_it():
    callers = (USER, caller("TABLE_LOAD=STOCK"), caller("TABLE_READ"))
    answers = [answer(require_table, who, "stock", Permission.TABLE_READ) for who in callers]
    assert answers == [404, 403, 200]


@given(st.sampled_from(Permission), st.sampled_from(Permission), st.none() | st.text(max_size=4))
def test_a_grant_with_a_target_gives_nothing_else(granted, asked, target):
    if holds(caller(f"{granted}=Ab"), asked, target):
        assert asked is granted
        assert target in ("Ab", "AB", "ab", "aB")
