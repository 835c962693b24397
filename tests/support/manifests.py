from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
QUICKSTART = CHECKOUT / "examples" / "quickstart"


def one_stage(code, *jobs, settings="", definition=""):
    """A manifest of one pipeline with these jobs, each written as a YAML flow mapping."""
    jobs = jobs or ("{name: hello, type: log, with: {message: Hello}}",)
    lines = [
        *("kind: pipeline", f"code: {code}", f"title: Pipeline {code}", settings),
        *("definition:", definition and f"  {definition}", "  stages:", "    - name: main"),
        *("      jobs:", *(f"        - {job}" for job in jobs)),
    ]
    return "".join(f"{line}\n" for line in lines if line)
