"""What must hold after a run. Each check gives its objections."""

from collections import Counter, defaultdict

SUCCESS = "FINISHED_SUCCESS"
_CHILDREN = {"FLOW": "eli", "INNER_FLOW": "wp"}
_MARKS = {
    "EFFECTS": ("first", "retried", "last"),
    "WRITER": ("enter", "leave"),
    "READER": ("enter", "leave"),
}
_EXCUSES = ("its outcome is unknown", "Its workers kept dying")


def _conflict(one, other):
    return {one, other} in ({"WRITER"}, {"WRITER", "READER"})


def every_accepted_execution_ends(evidence):
    found = {each.id for each in evidence.executions}
    for key, execution_id in evidence.accepted.items():
        if execution_id not in found:
            yield f"{key} was accepted as {execution_id}, and is gone"
    for each in evidence.executions:
        if each.finished_at is None:
            yield f"{each.key} ({each.pipeline} {each.id}) is still {each.status}"


def each_request_child_and_backfill_run_starts_once(evidence):
    started = Counter(each.key for each in evidence.executions if each.key)
    children = [
        f"{each.key}.{suffix}"
        for each in evidence.executions
        if each.status == SUCCESS
        for suffix in _CHILDREN.get(each.pipeline, ())
    ]
    for key in sorted({*evidence.accepted, *evidence.backfilled, *children, *started}):
        if started[key] != 1:
            yield f"{key} has {started[key]} executions"


def nothing_fails_but_for_an_interrupted_effect(evidence):
    yield from evidence.errors
    for each in evidence.executions:
        excused = any(excuse in (each.error or "") for excuse in _EXCUSES)
        asked = (each.key or "").partition(".")[0] in evidence.cancelled
        if {"FAILED": not excused, "CANCELLED": not asked}.get(each.status):
            yield f"{each.key} ({each.pipeline} {each.id}) is {each.status}: {each.error}"


def no_tick_fires_twice_or_is_lost(evidence):
    fired = Counter(each.scheduled_for for each in evidence.executions if each.pipeline == "TICK")
    for tick in sorted({*evidence.expected_ticks, *fired}):
        if fired[tick] != 1:
            yield f"the tick {tick} fired {fired[tick]} times"


def no_conflicting_executions_overlap(evidence):
    ran = (each for each in evidence.executions if each.started_at)
    inside = []
    for each in sorted(ran, key=lambda each: each.started_at):
        inside = [o for o in inside if o.finished_at is None or o.finished_at > each.started_at]
        for other in inside:
            if _conflict(each.pipeline, other.pipeline):
                yield f"{each.key} started before {other.key} had finished"
        inside.append(each)


def no_conflicting_scripts_overlap(evidence):
    """A script ran at least from its first mark to its last, even if it was killed."""
    pipelines = {each.key: each.pipeline for each in evidence.executions}
    last = {(mark.key, mark.pid): line for line, mark in enumerate(evidence.marks)}
    inside = []
    for line, (key, what, pid) in enumerate(evidence.marks):
        if what == "enter":
            inside = [script for script in inside if last[script] > line]
            for other, _ in inside:
                if _conflict(pipelines.get(key), pipelines.get(other)):
                    yield f"the script of {key} began while that of {other} ran"
            inside.append((key, pid))


def no_effect_without_retry_happens_twice(evidence):
    for (key, what), times in Counter(mark[:2] for mark in evidence.marks).items():
        if times > 1 and what not in ("retried", "stay"):
            yield f"the effect {what!r} of {key} happened {times} times"


def a_success_had_all_its_effects(evidence):
    happened = {mark[:2] for mark in evidence.marks}
    for each in evidence.executions:
        for what in _MARKS.get(each.pipeline, ()) if each.status == SUCCESS else ():
            if (each.key, what) not in happened:
                yield f"{each.key} succeeded without its effect {what!r}"


def no_batch_commits_twice_or_in_part(evidence):
    rows, batches = defaultdict(dict), defaultdict(set)
    for loaded in evidence.loaded:
        rows[loaded.key][loaded.table] = loaded.numbers
        batches[loaded.key].update(loaded.batches)
    whole = {"left": [1, 2, 3], "right": [1, 2, 3]}
    for each in evidence.executions:
        found = (rows[each.key], len(batches[each.key]), each.commits)
        nothing_will_do = each.pipeline != "LOAD" or each.status != SUCCESS
        if found != (whole, 1, 1) and not (nothing_will_do and found == ({}, 0, 0)):
            yield (
                f"{each.key} is {each.status} with {each.commits} commits, "
                f"and the tables have {found[0]} from {found[1]} batches"
            )


CHECKS = (
    every_accepted_execution_ends,
    each_request_child_and_backfill_run_starts_once,
    nothing_fails_but_for_an_interrupted_effect,
    no_tick_fires_twice_or_is_lost,
    no_conflicting_executions_overlap,
    no_conflicting_scripts_overlap,
    no_effect_without_retry_happens_twice,
    a_success_had_all_its_effects,
    no_batch_commits_twice_or_in_part,
)


def objections(evidence):
    return [objection for check in CHECKS for objection in check(evidence)]
