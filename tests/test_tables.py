import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from studies import save_table

from rsaflow.errors import InputError
from rsaflow.io.conditions import check_categories, read_conditions
from rsaflow.io.files import replacing
from rsaflow.io.matrices import read_rdm, write_square
from rsaflow.io.results import read_rows, write_table
from rsaflow.io.tables import read_table
from rsaflow.rdm import RDM
from rsaflow.sources.fmri.readers.events import read_events
from rsaflow.sources.fmri.readers.runs import read_runs
from rsaflow.sources.spikes.readers.tables import read_counts
from rsaflow.sources.spikes.settings import Spikes

CLEAN = "id\tx\ty\n01\t0.5\t2\nNA\t-1.25\t3\né 1\t10\t4\n"
SQUARE = "id\ta\tb\tc\na\t0\t0.5\t2\nb\t0.5\t0\t1.25\nc\t2\t1.25\t0\n"
WAYS = {
    "commas": lambda text: text.replace("\t", ","),
    "semicolons and decimal commas": lambda text: text.replace("\t", ";").replace(".", ","),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capitals": lambda text: text.replace("id", "ID").replace("x", "X"),
    "empty rows": lambda text: text.replace("\n", "\n\t\t\n\n"),
    "title": lambda text: "Session 2, as exported\n\n" + text,
    "padding": lambda text: text.replace("\t", " \t ").replace("\n", "\t\t\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "margin": lambda text: "".join(f"\t{line}\n" for line in text.splitlines()),
    "notes above": lambda text: "Exported\t2024\t\t\n" + text,
    "separator line": lambda text: "sep=;\n" + text.replace("\t", ";"),
    "spaces before quotes": lambda text: text.replace("\t", ", ").replace(" 2", ' "2"'),
    "reversed columns": lambda text: "\n".join(
        "\t".join(line.split("\t")[::-1]) for line in text.splitlines()
    ),
    "capital header": lambda text: text.upper()[: text.index("\n")] + text[text.index("\n") :],
    "quotes": lambda text: '"' + text.strip().replace("\t", '","').replace("\n", '"\n"') + '"',
}


def saved(folder, text):
    (folder / "t.tsv").write_bytes(text.encode())
    return folder / "t.tsv"


@pytest.mark.parametrize("way", WAYS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, way):
    table = read_table(saved(tmp_path, WAYS[way](CLEAN)), ["id"])
    assert table.text("id") == ["01", "NA", "é 1"]
    assert table.numbers(["x", "y"]).tolist() == [[0.5, 2], [-1.25, 3], [10, 4]]
    assert read_rdm(saved(tmp_path, WAYS[way](SQUARE))).pairs.tolist() == [0.5, 2, 1.25]


def events_of(path):
    events, _ = read_events(path, 100, "trial_type", ["01", "é 1"])
    return events.onsets.tolist(), events.durations.tolist(), events.names


def runs_of(path):
    runs = read_runs(path).items()
    return [(who.label, run["run"], Path(run["bold"]).name) for who, own in runs for run in own]


def conditions_of(path):
    conditions = read_conditions(path)
    return conditions.ids, conditions.values("group")


def counts_of(path):
    trials = read_counts(path, Spikes(file=str(path)), ["é 1", "01"])
    return trials.conditions.tolist(), trials.spikes.toarray().ravel().tolist()


STUDY_TABLES = {
    counts_of: ("unit\tcondition\tcount\nu\t01\t1250\nu\té 1\t0\n", ([1, 0], [1250, 0])),
    events_of: (
        "onset\tduration\ttrial_type\n3.125\t0.5\t01\n12\t0\té 1\n",
        ([3.125, 12], [0.5, 0], ["01", "é 1"]),
    ),
    runs_of: (
        "subject\trun\tbold\tevents\n01\t10\té 1\te\n01\t9\tb\tf\n",
        [("sub-01", "9", "b"), ("sub-01", "10", "é 1")],
    ),
    conditions_of: ("id\tgroup\n01\tface\né 1\tn/a\n", (["01", "é 1"], ["face", ""])),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_tables_of_a_study_read_the_same_however_they_were_saved(tmp_path, way):
    for read, (text, expected) in STUDY_TABLES.items():
        assert read(saved(tmp_path, WAYS[way](text))) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\tx\na\t1,234\n", "line 2: the comma in '1,234' could mark"),
        ("id;x\na;12\nb;1.250\n", "line 3: the point in '1.250' could mark"),
        ("id\tx\na\t-\n", "must be a number, but is '-'"),
        ("id\tx\na\t1\n\nb\tsoon\n", "line 4: 'x' must be a number, but is 'soon'"),
        ("id\tx\na\t1\nb\n", "line 3: this row has 1 cells"),
        ("id,x\na,1,5\n", "line 2: this row has 3 cells"),
        ('id\tx\n"a\t1\nb\t2\n', "quotation mark"),
        ("name\tx\na\t1\n", "no header with the column 'id'"),
        ("id\tx\n", "no rows"),
        ("", "empty"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, text), ["id"]).numbers(["x"])


def test_an_rdm_comes_back_exactly_and_no_id_becomes_a_formula(tmp_path, rng):
    ids = ["=1+1", "'=x", "@a", "-45", "-a", '<b>&"$x$', "007", "nan", "a,b;c", '"q"']
    rdm = RDM.from_patterns(rng.normal(size=(len(ids), 9)), ids)
    write_square(tmp_path / "r.tsv", rdm.matrix, rdm.ids)
    again = read_rdm(tmp_path / "r.tsv")
    assert list(again.ids) == ids
    np.testing.assert_array_equal(again.matrix, rdm.matrix)
    header = (tmp_path / "r.tsv").read_text().splitlines()[0].split("\t")
    assert header[:6] == ["id", "'=1+1", "''=x", "'@a", "-45", "'-a"]


def test_category_columns_are_found_and_checked(tmp_path):
    columns = {"id": list("abcd"), "size": [1, 2, 3, 4], "kind": ["Face", "face", "toy", "toy"]}
    conditions = read_conditions(save_table(tmp_path / "c.tsv", columns | {"twin": list("xxyy")}))
    assert conditions.category_columns == ["kind"]
    with pytest.raises(InputError, match="both 'Face' and 'face'"):
        check_categories(conditions, "kind")


def test_missing_values_of_r_become_neither_twins_nor_a_category(tmp_path):
    conditions = read_conditions(saved(tmp_path, "id,twin,kind\nNA,NA,x\nb,NA,NA\nc,1,x\n"))
    assert (conditions.ids, conditions.values("twin")) == (["NA", "b", "c"], ["", "", "1"])
    with pytest.raises(InputError, match="'NA' could be a category or a missing value"):
        check_categories(conditions, "kind")
    with pytest.raises(InputError, match="line 2: this is a second header"):
        read_conditions(saved(tmp_path, "ID,study 7\nid,kind\na,x\nb,y\n"))


def test_every_bad_row_is_listed_up_to_a_limit(tmp_path):
    text = "id,x,y\na,1,\n,2,z\na,u,v\n,4,3\na,5,3\n"
    table = read_table(saved(tmp_path, text), ["id"])
    for read, lines in [
        (lambda: table.text("id"), [3, 5]),
        (lambda: table.text("y"), [2]),
        (lambda: table.where(table.lines % 2 == 0).unique("id"), [4, 6]),
        (lambda: table.numbers(["x", "y"]), [2, 3, 4]),
        (lambda: table.require_known(table.text("x"), ["1", "2", "5"], ""), [4, 5]),
    ]:
        with pytest.raises(InputError) as caught:
            read()
        assert [int(n) for n in re.findall(r"t\.tsv, line (\d+)", str(caught.value))] == lines
    with pytest.raises(InputError, match=r"line 11: [^\n]*There are 20 more like this.$"):
        read_table(saved(tmp_path, "id,x\n" + "a,?\n" * 30), ["id"]).numbers(["x"])


def test_a_workbook_is_read_as_it_looks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("stimuli")
    for row in (["Title"], ["ID", "kind", "x"], [1, "face", 0.1], [2.0, None, 3], ["é", True, "4"]):
        sheet.append([None, *row])
    sheet["B3"].number_format = "00"
    sheet.merge_cells("C3:C4")
    book.save(path := tmp_path / "my é.XLSX")
    conditions = read_conditions(path)
    assert conditions.ids == ["01", "2", "é"]
    assert conditions.values("kind") == ["face", "face", "TRUE"]
    assert read_table(path, ["x"]).numbers(["x"]).tolist() == [[0.1], [3], [4]]
    sheet["D4"] = "=D3*2"
    book.save(path)
    with pytest.raises(InputError, match="cell D4: this formula has no saved value"):
        read_conditions(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = saved(tmp_path, "old")
    with pytest.raises(OSError, match="full"), replacing(path) as partial:
        partial.write_text("ne")
        raise OSError("the disk is full")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_number_stays_a_number_when_its_table_is_copied(tmp_path):
    values = [-5.2e-05, -1.5, -np.inf, -3e20]
    write_table(tmp_path / "piece.tsv", [{"r": value} for value in values])
    write_table(tmp_path / "joined.tsv", read_rows(tmp_path / "piece.tsv"))
    assert np.loadtxt(tmp_path / "joined.tsv", skiprows=1).tolist() == values
