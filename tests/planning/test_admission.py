from collections import Counter
from itertools import combinations
from uuid import UUID

from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.model.queue import Contender, Vacancy
from headrace.planning.admission import admit

ROOM = [Vacancy(1, "default", 10)]


def execution(number, pipeline, rivals=(), ancestors=(), **more):
    ancestors = tuple(UUID(int=each) for each in ancestors)
    return Contender(
        UUID(int=number), pipeline, f"P{pipeline}", ancestors, frozenset(rivals), **more
    )


def admitted(waiting, holders=(), vacancies=ROOM):
    return [each.int for each in admit(waiting, holders, vacancies).admitted]


def test_priority_goes_before_age_and_a_child_has_its_roots_place():
    waiting = [execution(5, 1), execution(6, 1, priority=1), execution(9, 1, ancestors=[2])]
    assert admitted(waiting) == [6, 9, 5]
    assert admitted(waiting, vacancies=[Vacancy(1, "default", 1)]) == [6]
    assert admitted(waiting, vacancies=[Vacancy(1, "other", 9)]) == []


def test_a_blocked_execution_is_not_overtaken_and_delays_no_unrelated_one():
    waiting = [execution(2, 2, rivals=[1, 3]), execution(3, 3, rivals=[2]), execution(4, 4)]
    assert admitted(waiting, holders=[execution(1, 1)]) == [4]


def test_a_child_is_exempt_from_its_ancestors_but_not_from_its_siblings():
    children = [execution(n, 2, rivals=[1, 2], ancestors=[1]) for n in (2, 3)]
    assert admitted(children, holders=[execution(1, 1)]) == [2]


def test_a_child_passes_one_that_waits_for_the_childs_own_parent():
    urgent = execution(2, 3, rivals=[1, 2], priority=9)
    child = execution(3, 2, rivals=[3], ancestors=[1])
    assert admitted([urgent, child], holders=[execution(1, 1)]) == [3]


def test_a_cycle_of_waits_fails_its_youngest_member_only():
    flows = [execution(1, 1), execution(2, 2)]
    children = [
        execution(3, 3, rivals=[2], ancestors=[1]),
        execution(4, 4, rivals=[1], ancestors=[2]),
    ]
    decided = admit(children, flows, ROOM)
    assert {victim.int: [m.int for m in cycle] for victim, cycle in decided.deadlocked.items()} == {
        4: [4, 1, 3, 2]
    }
    assert list(decided.blocked) == [UUID(int=3)]


@st.composite
def queues(draw):
    pipelines = st.integers(0, 4)
    pairs = draw(st.lists(st.tuples(pipelines, pipelines), max_size=5))
    holders = [
        execution(n, draw(pipelines), holds_lock=True) for n in range(draw(st.integers(0, 3)))
    ]
    waiting = []
    for number in range(10, 10 + draw(st.integers(0, 8))):
        pipeline = draw(pipelines)
        rivals = {b for pair in pairs for a, b in (pair, pair[::-1]) if a == pipeline}
        parents = draw(st.sampled_from([[], [], *([each.id.int] for each in holders)]))
        waiting.append(
            execution(number, pipeline, rivals, parents, priority=draw(st.integers(0, 1)))
        )
    slots = draw(st.lists(st.integers(0, 4), max_size=2))
    return waiting, holders, [Vacancy(at, "default", free) for at, free in enumerate(slots)]


@settings(max_examples=400)
@given(queues())
def test_admission_is_safe_fair_and_wastes_no_slot(queue):
    waiting, holders, vacancies = queue
    decided = admit(*queue)
    new = [each for each in waiting if each.id in decided.admitted]
    for one, other in [*combinations(new, 2), *((a, b) for a in new for b in holders)]:
        assert other.pipeline_id not in one.rivals or other.id in one.ancestors
    used = Counter(decided.admitted.values())
    assert all(used[vacancy.worker_id] <= vacancy.slots for vacancy in vacancies)
    for each in waiting:
        if each.id in decided.blocked:
            assert all(blocker.pipeline_id in each.rivals for blocker in decided.blocked[each.id])
            overtakers = [
                later
                for later in new
                if later.id > each.id and later.priority == each.priority and not later.ancestors
                if later.pipeline_id in each.rivals
            ]
            assert not overtakers
        elif each.id not in decided.admitted and each.id not in decided.deadlocked:
            assert len(new) == sum(vacancy.slots for vacancy in vacancies)
