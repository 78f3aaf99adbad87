"""Who may have a crisis in the next 28 days.

`records` go in. A site's `definition` picks the crisis `events`, which `episodes` joins up and `weeks` turns
into labelled rows. `features` describes a row from what was known at its cut-off. `study` trains and
`report` measures the `variants`; `scoring` scores a caseload and gives `reasons`.

`calendar`, `catalogue`, `definition`, `modelfile` and `variants` need only the standard library, so that a
web process can import them.
"""
