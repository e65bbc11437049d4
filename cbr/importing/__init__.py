"""Users' tables, turned into batches of records.

`sources` opens a file as a `Table` of `Column`s, `roles` decides what each column is, a `Reading` parses and checks the
cells, and the module of each table (`parts`, `episodes`, `prices`, `demand`) makes records of them. `importing` runs
these steps, and `report` tells of them. `exports` goes the other way, and `cad/` reads models. Only `terms` and
`limits` are light enough to import at start-up.
"""
