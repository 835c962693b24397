kind: table
code: STOCK
columns:
  - {name: sku, type: text, key: true}
  - {name: product, type: text, required: true}
  - {name: quantity, type: integer, required: true, min: 0}
  - {name: price, type: decimal}
  - {name: counted_on, type: date}
---
kind: pipeline
code: LOAD_STOCK
title: Load the stock count
definition:
  files:
    count: {required: true}
  stages:
    - name: load
      jobs:
        - {name: read, type: read, with: {file: "${files.count}"}}
        - {name: merge, type: load, with: {table: STOCK}}
