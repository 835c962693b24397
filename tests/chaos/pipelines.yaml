# Every execution has a `key` of its own. Scripts append marks to one file, so the order of its
# lines is the order in which things happened, whatever the services believe.
kind: table
code: LEFT_HALF
columns:
  - {name: load, type: text}
  - {name: n, type: integer}
---
kind: table
code: RIGHT_HALF
columns:
  - {name: load, type: text}
  - {name: n, type: integer}
---
kind: pipeline
code: PLAIN
definition:
  variables:
    key: {type: text, required: true}
    pause: {type: text, default: 1ms}
  stages:
    - name: main
      jobs:
        - {name: keep, type: set, with: {values: {key: "${vars.key}"}}}
        - {name: rest, type: wait, with: {duration: "${vars.pause}"}}
        - {name: say, type: log, with: {message: "${jobs.keep.values.key}"}}
---
kind: pipeline
code: EFFECTS
definition:
  variables:
    key: {type: text, required: true}
  stages:
    - name: main
      jobs:
        - name: first
          type: shell
          with:
            env: {MARKS: "${globals.marks}", KEY: "${vars.key}"}
            script: echo "$KEY first $$" >> "$MARKS"; sleep 0.05
        - name: retried
          type: shell
          retry: {attempts: 3, delay: 10ms}
          with:
            env: {MARKS: "${globals.marks}", KEY: "${vars.key}"}
            script: echo "$KEY retried $$" >> "$MARKS"; sleep 0.3
        - name: last
          type: shell
          with:
            env: {MARKS: "${globals.marks}", KEY: "${vars.key}"}
            script: echo "$KEY last $$" >> "$MARKS"
---
kind: pipeline
code: WRITER
conflicts: [WRITER, READER]
definition:
  variables:
    beats: {type: integer, default: 1}
    key: {type: text, required: true}
  stages:
    - name: main
      jobs:
        - name: hold
          type: shell
          with:
            env: {MARKS: "${globals.marks}", KEY: "${vars.key}", BEATS: "${vars.beats}"}
            script: |
              echo "$KEY enter $$" >> "$MARKS"
              for _ in $(seq "$BEATS"); do sleep 0.05; echo "$KEY stay $$" >> "$MARKS"; done
              echo "$KEY leave $$" >> "$MARKS"
---
kind: pipeline
code: READER
definition:
  variables:
    key: {type: text, required: true}
  stages:
    - name: main
      jobs:
        - name: hold
          type: shell
          with:
            env: {MARKS: "${globals.marks}", KEY: "${vars.key}"}
            script: echo "$KEY enter $$" >> "$MARKS"; sleep 0.05; echo "$KEY leave $$" >> "$MARKS"
---
kind: pipeline
code: LOAD
definition:
  variables:
    key: {type: text, required: true}
  stages:
    - name: load
      jobs:
        - name: make
          type: rows
          with:
            columns: [load, n]
            rows: [["${vars.key}", 1], ["${vars.key}", 2], ["${vars.key}", 3]]
        - {name: left, type: load, with: {table: LEFT_HALF, strategy: append}}
        - {name: right, type: load, with: {table: RIGHT_HALF, strategy: append}}
    - name: announce
      jobs:
        - {name: rest, type: wait, with: {duration: 100ms}}
---
kind: pipeline
code: INNER_FLOW
type: flow
definition:
  variables:
    key: {type: text, required: true}
  stages:
    - name: serial
      jobs:
        - {name: w, type: run_pipeline, with: {pipeline: WRITER, variables: {key: "${vars.key}.w"}}}
        - {name: p, type: run_pipeline, with: {pipeline: PLAIN, variables: {key: "${vars.key}.p"}}}
---
kind: pipeline
code: FLOW
type: flow
definition:
  variables:
    key: {type: text, required: true}
  stages:
    - name: side_by_side
      parallel: true
      jobs:
        - {name: e, type: run_pipeline, with: {pipeline: EFFECTS, variables: {key: "${vars.key}.e"}}}
        - {name: l, type: run_pipeline, with: {pipeline: LOAD, variables: {key: "${vars.key}.l"}}}
        - name: i
          type: run_pipeline
          with: {pipeline: INNER_FLOW, variables: {key: "${vars.key}.i"}}
---
kind: pipeline
code: TICK
definition:
  stages:
    - name: main
      jobs:
        - {name: say, type: log, with: {message: "${run.scheduled_for}"}}
