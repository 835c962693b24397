# Three countries send the same wide workbook: a row for each facility, a column for each week.
kind: table
code: FACILITIES
columns:
  - {name: code, type: text, key: true}
  - {name: country, type: text, required: true}
---
kind: table
code: WEEKLY_CASES
columns:
  - {name: country, type: text, key: true}
  - {name: facility, type: text, key: true, references: FACILITIES.code}
  - {name: week, type: date, key: true}
  - {name: cases, type: integer, required: true, min: 0}
---
kind: pipeline
code: LOAD_FACILITIES
title: Load the list of facilities
definition:
  stages:
    - name: load
      jobs:
        - name: facilities
          type: rows
          with:
            columns: [code, country]
            rows: [[FR-01, FR], [FR-02, FR], [NO-01, NO], [NO-02, NO], [KE-01, KE], [KE-02, KE]]
        - {name: merge, type: load, with: {table: FACILITIES}}
---
kind: role
name: reviewer
---
kind: pipeline
code: WEEKLY_REPORT
title: Weekly report
origins:
  - {code: FR, title: France, variables: {country: FR}}
  - {code: NO, title: Norway, variables: {country: NO}}
  - {code: KE, title: Kenya, variables: {country: KE}}
definition:
  variables:
    country: {required: true}
  files:
    report: {required: true}
  approvals:
    - {role: reviewer, expires_after: 7d}
  stages:
    - name: prepare
      jobs:
        - {name: sheet, type: read, with: {file: "${files.report}"}}
        - name: tidy
          type: transform
          with:
            steps:
              - {rename: {Établissement: facility}, origins: [FR]}
              - {unpivot: {keep: [facility], names_to: week, values_to: cases}}
              - {add_column: {name: country, value: "${vars.country}"}}
              # A country may report only for its own facilities.
              - {lookup: {table: FACILITIES, on: {facility: code, country: country}}}
    - name: load
      jobs:
        - name: merge
          type: load
          with:
            table: WEEKLY_CASES
            scope: {country: "${vars.country}"}
            # A file is the whole truth about the weeks that it holds, and says nothing of others.
            delete_missing: {within: [week]}
