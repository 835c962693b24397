"""Writes a batch's problems to a file, with a run's secrets masked. Runs in the sandbox."""

import json
from collections.abc import Sequence
from pathlib import Path

from headrace.access.masking import Masker
from headrace.batches.findings import PROBLEM_FIELDS
from headrace.batches.pages import export_problems
from headrace.batches.plan import text_list
from headrace.data.engine import identifier, literal, warm
from headrace.data.exports import Format
from headrace.data.stored_rows import scan_parquet

QUOTING_FIELDS = ("source", "value", "problem")
"""Those of a problem that may quote what a job gave."""


def _masked(report: Path, masker: Masker, target: Path) -> Path:
    rows = scan_parquet(report)
    with warm() as db:
        texts = db.execute(
            f"SELECT DISTINCT unnest([{', '.join(QUOTING_FIELDS)}]) FROM {rows}"
        ).fetchall()
        masks = {text: mask for (text,) in texts if text and (mask := masker.mask(text)) != text}
        if not masks:
            return report
        plain, masked = (text_list(json.dumps(list(each))) for each in (masks, masks.values()))
        fields = (
            f"coalesce((SELECT mask FROM masks WHERE plain = {name}), {name}) AS {name}"
            if name in QUOTING_FIELDS
            else identifier(name)
            for name in PROBLEM_FIELDS
        )
        db.execute(f"""
            COPY (
                WITH masks AS (SELECT unnest({plain}) AS plain, unnest({masked}) AS mask)
                SELECT {", ".join(fields)} FROM {rows} ORDER BY file_row_number
            ) TO {literal(str(target))} (FORMAT parquet)
        """)
    return target


def export_masked(reports: Sequence[Path], masker: Masker, kind: Format, path: Path) -> None:
    """The masked copies are left beside `path`."""
    if masker:
        reports = [
            _masked(report, masker, path.with_name(f"masked-{number}.parquet"))
            for number, report in enumerate(reports)
        ]
    export_problems(reports, kind, path)
