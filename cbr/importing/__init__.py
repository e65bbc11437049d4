"""Users' tables, turned into batches of records.

`sources` opens a file as a `Table` of `Column`s, `roles` decides what each column is, a `Reading` parses and checks the
cells, and the module of each table (`parts`, `episodes`, `prices`, `demand`) makes records of them. `pipeline` runs
these steps, and `report` tells of them. Only `results` and `limits` are light
enough to import at start-up.
"""
