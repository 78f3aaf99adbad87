import json
from dataclasses import replace
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tests.engine.screener.invented import invented_people, write_ratings


def run(*arguments):
    call_command(*arguments, stdout=(output := StringIO()), stderr=StringIO())
    return [json.loads(line) for line in output.getvalue().splitlines()]


@pytest.mark.parametrize("options", [[], ["--method=trees"]])
def test_simulation_is_repeatable_and_blind_to_the_diagnosis(tmp_path, options, django_assert_num_queries):
    forms, people = tmp_path / "forms.json", invented_people(1)
    with django_assert_num_queries(0):
        run(
            "screener_train", write_ratings(tmp_path / "a.csv", invented_people()), f"--out={forms}", *options
        )
        lines = run("screener_simulate", forms, write_ratings(tmp_path / "b.csv", people))
    assert [each["person_id"] for each in lines] == [each.id for each in people]
    assert all(
        each[stage].keys() == {"probability", "asked"} for each in lines for stage in ("stage1", "stage2")
    )
    blinded = write_ratings(tmp_path / "c.csv", [replace(each, diagnosis="") for each in people[::-1]])
    assert run("screener_simulate", forms, blinded) == lines[::-1]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("person_id,saps1\na,1", "No header row names the columns person_id, diagnosis"),
        ("person_id,diagnosis,other\na,bipolar,1", "No column is named after an item"),
        ("person_id,diagnosis,saps1\n", "no rows"),
        ("person_id,diagnosis,saps1\na,control,1", "line 2: The diagnosis must be one of"),
        (
            "person_id,diagnosis,saps1\na,bipolar,1\na,bipolar,1",
            "line 3: Each row needs a person_id of its own",
        ),
        ("person_id,diagnosis,bprs1\na,bipolar,0", "bprs1 must be a number from 1 to 7"),
        ("person_id,diagnosis,saps1\na,bipolar,nan", "saps1 must be a number"),
        ("person_id,diagnosis,saps1\na,bipolar,1\nb,bipolar,1", "2 or more people in each group"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(tmp_path, table, cause):
    (path := tmp_path / "ratings.csv").write_text(table)
    with pytest.raises(CommandError, match=cause):
        run("screener_train", path, f"--out={tmp_path / 'forms.json'}")
    assert not (tmp_path / "forms.json").exists()


def test_mixed_up_arguments_lose_nothing(tmp_path):
    ratings = write_ratings(tmp_path / "ratings.csv", invented_people())
    with pytest.raises(CommandError, match="would be overwritten"):
        run("screener_train", ratings, f"--out={ratings}")
    with pytest.raises(CommandError, match="No such file"):
        run("screener_train", ratings, f"--out={tmp_path / 'absent' / 'forms.json'}")
    with pytest.raises(CommandError, match="not a file of forms"):
        run("screener_simulate", ratings, ratings)
