import gzip
import random
import re
from pathlib import Path

import numpy as np
import pytest
from pairs import indel_pair, mutate, random_bases

from edgealign import Aligner, Scoring, models
from edgealign.engine.letters import reverse_complement
from edgealign.formats.paf import read_paf
from edgealign.plots.dotplot import draw_dotplot
from edgealign.plots.path import draw_path
from edgealign.plots.tracing import trace

EXAMPLES = Path(__file__).parents[2] / "examples"
LINE = "q\t500\t100\t300\t+\tt\t900\t400\t600\t180\t200\t60"
PAF = f"{LINE}\tcg:Z:100=20X80=\n"


def drawn(paf):
    """The dot plot's segments, and their identities."""
    Path("in.paf").write_text(paf)
    (lines,) = draw_dotplot(list(read_paf("in.paf"))).axes[0].collections
    return np.array(lines.get_segments()).tolist(), lines.get_array().tolist()


def traced(target, query):
    return trace(target, query, models.load("default"), Scoring())


@pytest.mark.parametrize(
    ("tags", "identities"),
    [("\tcg:Z:100=20X80=", [100, 80]), ("\tcg:Z:200M", [90, 90]), ("", [90]), ("\tdv:f:0.03", [97])],
)
def test_identity_comes_from_the_best_that_a_line_has(tags, identities):
    assert drawn(LINE + tags)[1] == pytest.approx(identities)


def test_strands_and_gaps():
    assert drawn(PAF)[0] == [[[400, 100], [500, 200]], [[500, 200], [600, 300]]]
    assert drawn(PAF.replace("+", "-"))[0] == [[[400, 300], [500, 200]], [[500, 200], [600, 100]]]
    gapped = "q\t200\t0\t200\t+\tt\t300\t0\t300\t200\t300\t60\tcg:Z:100M100D100M"
    assert drawn(gapped) == ([[[0, 0], [100, 100]], [[100, 100], [200, 100]], [[200, 100], [300, 200]]], [100, 0, 100])


def test_sequences_lie_end_to_end_with_queries_along_the_diagonal():
    paf = "a\t10\t0\t10\t+\tsmall\t20\t5\t15\t10\t10\t60\nb\t30\t0\t30\t+\tlarge\t50\t0\t30\t30\t30\t60\n"
    assert drawn(paf)[0] == [[[55, 30], [65, 40]], [[0, 0], [30, 30]]]


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_each_kind_of_picture_whatever_the_names(edgealign, name, start):
    Path("in.paf").write_text(PAF.replace("q", "$\\frac{$<&" + "x" * 500))
    assert edgealign("plot", "in.paf", "-o", name) == (0, "", "")
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf# made by hand\r\n\r\n" + PAF.replace("\n", " \r\n").encode(),
        gzip.compress(PAF.encode(), mtime=0),
        b"lost\t9\t0\t0\t*\t*\t0\t0\t0\t0\t0\t0\n" + PAF.encode(),
    ],
)
def test_forms_of_paf(content):
    Path("in.paf").write_bytes(content)
    (record,) = read_paf("in.paf")
    assert record[:-1] == ("q", 500, 100, 300, "+", "t", 900, 400, 600, 180, 200, "100=20X80=", None)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no alignment to draw"),
        ("@HD\tVN:1.6\n", "looks like SAM"),
        (">s\nACGT\n", "give two files"),
        (PAF + PAF.replace("\t", " "), "line 2 is not PAF"),
        (PAF.replace("100\t", "-1\t"), "whole numbers"),
        (PAF.replace("900", "500"), "within its sequences"),
        (PAF.replace("180", "280"), "more matches"),
        (PAF[:-4], "CIGAR does not span"),
        (PAF + PAF.replace("900", "901"), "another length"),
        (LINE + "\tdv:f:nan", "not from 0 to 1"),
        (gzip.compress(PAF.encode(), mtime=0)[:-9], "cut short"),
    ],
)
def test_unusable_paf_is_explained_and_the_old_picture_kept(edgealign, content, words):
    Path("in.paf").write_bytes(content if isinstance(content, bytes) else content.encode())
    Path("old.png").write_text("old")
    assert words in edgealign("plot", "in.paf", "-o", "old.png").error
    assert Path("old.png").read_text() == "old"


def test_a_folder_in_place_of_the_paf_is_named(edgealign):
    Path("results").mkdir()
    assert "results: Is a directory" in edgealign("plot", "results", "-o", "a.png").error


def test_an_input_is_never_overwritten(edgealign):
    Path("in.svg").write_text(PAF)
    assert "destroy an input" in edgealign("plot", "in.svg", "-o", "./in.svg").error
    assert "destroy an input" in edgealign("plot", EXAMPLES / "target.fa", "in.svg", "-o", "in.svg").error
    assert ".png, .svg or .pdf" in edgealign("plot", "in.svg", "-o", "out.jpg").error
    assert Path("in.svg").read_text() == PAF


def test_a_named_pair_is_drawn_with_the_count_that_align_reports(edgealign):
    files = EXAMPLES / "target.fa", EXAMPLES / "query.fa"
    assert edgealign("plot", *files, "--query", "other_strand", "-o", "a.svg") == (0, "", "")
    bridged = edgealign("align", *files).rows[-1][15].removeprefix("zb:i:")
    assert re.search(f"other_strand, strand -.*bridged: {bridged} of", Path("a.svg").read_text(), re.DOTALL)
    assert 'no pair with query "nobody"' in edgealign("plot", *files, "--query", "nobody", "-o", "a.svg").error


def test_a_trace_is_the_aligners_walk_and_accounts_for_every_bridged_base():
    rng, aligner = random.Random(1), Aligner()
    for _ in range(25):
        target = random_bases(rng, rng.choice([5, 40, 600]))
        at = rng.randrange(len(target))
        query = mutate(rng, target[:at] + random_bases(rng, rng.choice([0, 60])) + target[at + 3 :], rng.random() / 5)
        query = rng.choice([str, reverse_complement])(query) + "A"
        alignment, decisions, bridges = walked = traced(target, query)
        assert alignment == aligner.align(target, query)
        assert len(decisions) == alignment.decisions
        assert sum(end - start for start, end in bridges) == alignment.bridged
        edges = [0, *(edge for bridge in bridges for edge in bridge), len(query)]
        assert edges == sorted(edges)
    assert len(draw_path(walked, "t", "q").axes[0].collections[0].get_segments()) == len(bridges)


@pytest.mark.parametrize("where", ["start", "middle", "end"])
@pytest.mark.parametrize(("kind", "shift"), [("insertion", -200), ("deletion", 200)])
def test_a_long_gap_is_drawn_as_bridged(where, kind, shift):
    walked = traced(*indel_pair(random.Random(2), 200, where, kind, rate=0, shared=600))
    stretches = draw_path(walked, "t", "q").axes[0].collections[0].get_segments()
    assert sum(stretch[-1, 1] - stretch[0, 1] for stretch in stretches) == shift
