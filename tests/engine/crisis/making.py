"""Small sites written out by hand. Days count from a Sunday, so that weeks end on multiples of seven."""

import numpy as np
import polars as pl

from ml_engine.crisis.calendar import A_SUNDAY
from ml_engine.crisis.definition import DEFAULT
from ml_engine.crisis.events import Events
from ml_engine.crisis.features import feature_table
from ml_engine.crisis.histories import Histories
from ml_engine.crisis.history import Rows
from ml_engine.crisis.records import DAY, SCHEMAS, Records

SUNDAY = A_SUNDAY + 7 * 2800


def stay(day, end, **more):
    return {"day": day, "end": end, "kind": "inpatient", "service": "Psychiatric ward", **more}


def contact(day, kind="outpatient", **more):
    return {"day": day, "kind": kind, **more}


def site(definition=DEFAULT, **tables):
    """Rows are about patient 1 unless they say otherwise."""
    tables = {"patients": [{}], "periods": [{"day": 0, "team": 1}]} | tables
    frames = {}
    for name, rows in tables.items():
        schema = SCHEMAS[name]
        filled = [{key: ({"patient": 1} | row).get(key) for key in schema} for row in rows]
        frames[name] = pl.DataFrame(filled, schema).with_columns(pl.col(DAY) + SUNDAY)
    return Events(Records.of(**frames), definition)


def features(events, day, *names, patient=1):
    rows = Rows(np.array([patient]), np.array([SUNDAY + day]))
    return [
        None if np.isnan(each) else each for each in feature_table(Histories(events), rows, names)[0].tolist()
    ]
