"""Random stages with rules, and a plain reading of what the rules mean."""

from hypothesis import strategies as st


@st.composite
def ruled_stages(draw, most=6):
    """A list of stages without jobs, and whether each is to fail."""
    count = draw(st.integers(1, most))
    stages = []
    for at in range(count):
        jumps = [{"goto": f"s{later}"} for later in range(at + 1, count)]
        rules = st.sampled_from(["continue", "continue", "stop", *jumps])
        stage = {"on_success": draw(rules), "on_failure": draw(rules)}
        stages.append({"name": f"s{at}", "always": draw(st.integers(0, 3)) == 0, **stage})
    return stages, draw(st.lists(st.booleans(), min_size=count, max_size=count))


def expected_course(stages, fails):
    """The names of the stages that run, and the result."""
    ran, passed_over, result = [], set(), "FINISHED_SUCCESS"
    names = [stage["name"] for stage in stages]
    for at, (stage, failed) in enumerate(zip(stages, fails, strict=True)):
        if stage["name"] in passed_over and not stage["always"]:
            continue
        ran.append(stage["name"])
        rule = stage["on_failure" if failed else "on_success"]
        if rule == "stop":
            passed_over.update(names[at:])
        elif rule != "continue":
            passed_over.update(names[at : names.index(rule["goto"])])
        if failed and result != "FAILED":
            result = "FINISHED_WARNING" if rule == "continue" else "FAILED"
    return ran, result
