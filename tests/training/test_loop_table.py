import gzip
import math

import pytest

from edgealign import InputError
from edgealign_training.labeller.loop_table import Loop, read_loops, split_loops

TABLE = "id\tsequence\tphi\tpsi\tsplit\na\tGA\t80,-60.5\t5,-45\ttrain\nb\tP\t-65\t150\ttest\n"
LOOPS = [Loop("GA", "train", "GA", "", ((80, -60.5), (5, -45))), Loop("P", "test", "P", "", ((-65,), (150,)))]


@pytest.fixture
def read(tmp_path):
    def run(content, column=None):
        (path := tmp_path / "t.tsv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_loops(path, column)

    return run


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        gzip.compress(TABLE.encode(), mtime=0),
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        "Loops, by sequence\n\n" + TABLE.replace("\t", ";") + ";;;;\n# the end\n",
        TABLE.replace("80,-60.5", "'8e1 \N{MINUS SIGN}60.5").replace("\t", " \t "),
        '"Split","PSI","Phi","Sequence"\nTrain,"[5, -45]","[80, -60.5]",ga\nTEST,150,-65,p',
        TABLE.replace("b\t", TABLE.partition("\n")[0] + "\nb\t"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == LOOPS


@pytest.mark.parametrize("unknown", ["NA", "nan", "", "None", "360.0"])
def test_an_angle_may_be_unknown(read, unknown):
    assert math.isnan(read(TABLE.replace("80,", f"{unknown},"))[0].angles[0][0])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("80,-60.5", "80,-60,5", 'row 2 "a": it has 2 residues and 3 values of phi'),
        ("150", "15o", "row 3 \"b\": '15o' in psi is not an angle"),
        ("150", "999", "'999' in psi is not an angle"),
        ("GA", "G-A", "row 2 \"a\": '-' at residue 2 is not an amino acid"),
        ("GA", "G" * 29, "29 residues and the limit is 28"),
        ("test", "tset", "row 3 \"b\": its split is 'tset'"),
        ("train", "test", "no loops to train on"),
        ("psi", "phi", 'row 1: one column must be named "phi"'),
        ("sequence", "peptide", 'no row names a column "sequence"'),
        ("\t", ",", "row 2: it has 7 cells and the header has 5"),
        ("\na\t", '\n"a\t', "row 2: .* quote"),
        ("80,-60.5\t5,-45", "1.4,-1\t0.1,-0.8", "radians"),
        ("80,-60.5\t5,-45", "NA,NA\tNA,NA", "every angle to train on is unknown"),
    ],
)
def test_an_error_names_file_row_and_cause(read, old, new, message):
    with pytest.raises(InputError, match=f"t.tsv: .*{message}"):
        read(TABLE.replace(old, new))


def test_a_damaged_file_is_refused(read):
    with pytest.raises(InputError, match="cut short"):
        read(gzip.compress(TABLE.encode())[:-9])
    with pytest.raises(InputError, match="UTF-8"):
        read(TABLE.encode("utf-16"))


def test_classes_need_no_angles(read):
    assert [loop.label for loop in read("sequence,Kind\nGA,bent\nP,flat\n", "kind")] == ["bent", "flat"]


def test_validation_takes_whole_groups_from_the_train_split_alone():
    loops = [Loop("A", "test" if n >= 100 else "train", str(n // 5), "") for n in range(150)]
    splits = split_loops(loops, 0.2)
    assert {name: len(part) for name, part in splits.items()} == {"train": 80, "validation": 20, "test": 50}
    assert not {loop.group for loop in splits["train"]} & {loop.group for loop in splits["validation"]}
    assert splits["test"] == loops[100:]
