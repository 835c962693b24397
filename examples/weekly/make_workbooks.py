"""Writes the example's workbooks into the current folder."""

from datetime import date

from xlsxwriter import Workbook

WEEKS = [date(2026, 3, day) for day in (2, 9, 16)]
WORKBOOKS = {
    "FR": [["Établissement", *WEEKS], ["FR-01", 4, 6, 3], ["FR-02", 0, 2, 1]],
    "NO": [["Facility", *WEEKS], ["NO-01", 1, 1, 0], ["NO-02", 2, 5, 4]],
    "KE": [["Facility", *WEEKS], ["KE-01", 7, 9, 8], ["KE-02", 3, 3, 2]],
    "FR-correction": [["Établissement", WEEKS[1]], ["FR-01", 16]],
}

for name, rows in WORKBOOKS.items():
    with Workbook(f"{name}.xlsx", {"default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet = workbook.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
