import csv
import gzip
import shutil
from compression import zstd

import pytest
from hypothesis import given, strategies

from stemfold import Alignment, Record, StemfoldError, read, read_alignments, render, scan
from stemfold.formats.alignments import render_stockholm
from tests.helpers import records, shared_file

FORMATS = ["dbn", "ct", "bpseq", "json"]
HAIRPIN = Record("h", "GGGAAACCC", ((0, 8), (1, 7), (2, 6)))
BARE = Record("h", "GGGAAACCC")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "h.txt"

    def holding(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return holding


@pytest.mark.parametrize("format", FORMATS)
@given(batch=strategies.lists(records(), min_size=1, max_size=3))
def test_round_trip(file, format, batch):
    assert read(file("".join(render(record, format) for record in batch))) == batch


def written(record, format):
    if format == "csv":
        return f'name,sequence,structure\n"{record.name}",{record.sequence},{record.structure}\n'
    if format == "stockholm":
        return render_stockholm(Alignment("a", (record.name,), (record.sequence,), record.pairs))
    if format == "clustal":
        return f"CLUSTAL W\n\na  {record.sequence}\nb  {record.sequence}\n   *\n"
    return render(record, format)


@pytest.mark.parametrize("format", ["csv", "stockholm"])
@given(record=records())
def test_round_trip_through_tables_and_alignments(file, format, record):
    (back,) = read(file(written(record, format)))
    assert (back.sequence, back.pairs) == (record.sequence, record.pairs)


@pytest.mark.parametrize("format", [*FORMATS, "csv", "stockholm", "clustal"])
@given(record=records(), data=strategies.data())
def test_a_mangled_file_gives_records_or_plain_errors(file, format, record, data):
    text = bytearray(written(record, format).encode() * 2)
    for _ in range(3):
        at = data.draw(strategies.integers(0, len(text)))
        noise = data.draw(
            strategies.sampled_from([b"", b"\n", b"\xff", b"0", b" ", b">", b"-", b"(", b'"', b","])
        )
        text[at : at + data.draw(strategies.integers(0, 30))] = noise
    items = list(scan(file(bytes(text))))
    assert items and all(isinstance(item, Record | StemfoldError) for item in items)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: b"\n" + text.replace(b"\n", b" \t\n\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace(b"  ", "\N{NO-BREAK SPACE}".encode()),
        gzip.compress,
        zstd.compress,
    ],
)
def test_ways_of_saving(file, format, saved):
    assert read(file(saved(render(HAIRPIN, format).encode()))) == [HAIRPIN]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (">h\nGGGA\nAACCC\n", BARE),
        ("GGGAAACCC\n", BARE),
        ("> h\n; a remark\n5'-GGG AAA CCC-3'\n", BARE),
        ("  1 GGGAA\n  6 ACCC\n", BARE),
        (">h\nGGGAAACCC\n(((...))) ( -1.20)\n", HAIRPIN),
        ("# a remark\nGGGAA\nACCC\n(((..\n.)))\n", HAIRPIN),
        (">h\nGGGAAACCC\n<<<...\n>>>\n", HAIRPIN),
        (
            ">h\nGGGAAACCC\n(((...))) (-1.2)\n((,...,)) [-1.5]\n frequency of mfe structure\n",
            HAIRPIN,
        ),
        ("#Name: h\n#Length: 9\nGGGAAACCC\n(((...)))\nSSSHHHSSS\nNNNNNNNNN\nS1 1..3\n", HAIRPIN),
        (render(HAIRPIN, "ct").replace("9  h", "9 dG = -1.2 [Initially -1.5] h"), HAIRPIN),
        (render(HAIRPIN, "bpseq").replace("#Name: h", "Filename: h\nOrganism: none"), HAIRPIN),
        ('{"sequence": "GGGAAACCC", "structure": "(((...)))"}', HAIRPIN),
        ("name,sequence\nh,GGGAAACCC\n,\n", BARE),
        ('My RNAs\nnote;ID;"RNA sequence"\n"two;\nlines";h;GGG AAA CCC\n', BARE),
        ("\tName\tSeq\tStructure\n\th\tGGGAAACCC\t(((...)))\n", HAIRPIN),
        ("#gene, Sequence (5'-3')\n# a remark\nh, GGGAAACCC\n", BARE),
        ("# name, sequence\n>h\nGGGAAACCC\n", BARE),
        ("sequence\nGGGAAACCC\n", Record("h_2", BARE.sequence)),
        (
            render(HAIRPIN, "ct").replace("    9  h", "Structure    7   -1.20   0.63786E-01"),
            Record("h 7", HAIRPIN.sequence, HAIRPIN.pairs),
        ),
    ],
)
def test_dialects(file, text, expected):
    assert read(file(text)) == [expected]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (">a\nACGU\n>b\nAC\nMEEPQ\n", 5, "protein"),
        (">a\nACG&CGU\n", 2, "two strands"),
        ("id,seq\na,AC--GU\n", 2, "gaps"),
        (">a\n\n>b\nACGU\n", 1, "no sequence"),
        (">a\nGGAAACC\n((...)\n", 3, "6 positions and the sequence 7"),
        (">a\nGGAAACC\n(..\n..))\n", 4, "closes nothing"),
        (">a\nGAAAC\n(...)\nGAAAC\n", 4, "is a '>' lost"),
        (("ACGUA" * 12 + "\n") * 2, 2, "one sequence or several"),
        ("1 G 3\n2 A 0\n3 C 2\n", 1, "but 3 pairs with 2"),
        ("1 G 9\n2 A 0\n", 1, "outside"),
        ("1 G 0\n3 A 0\n", 2, "expected base 2"),
        ("1 G 0\n2 A x\n", 2, "expected number, base, partner"),
        ("3 a\n1 G 0 2 0 1\n2 A 1 3 0 2\n", 1, "says 3 bases, and 2 follow"),
        ("1 G 0 2 0 1\n2 A 1 3 0 2\n", 1, "gives its length"),
        ("#Name: a\n#Length: 4\nACGU\n", 1, "no dot-bracket"),
        ('{"sequence": "ACGU"}\n{"sequence": "ACGU", "pairs": [[1, 5]]}\n', 2, "outside"),
        ('{"sequence": "GAAAC", "pairs": [], "structure": "(...)"}\n', 1, "disagree"),
        ("a,GGGAAACCCA,UGGGUUUCCC\n", 1, "several columns hold sequences"),
        ("id,seq\na,ACGU\nb,\n", 3, "'b': the sequence is empty"),
        ("id,seq\na,NA\n", 2, "missing"),
        ("id,seq\nE. coli, A,ACGU\n", 2, "more cells"),
        ('id,seq\n"a,ACGU\nb,ACGU\n', 2, "cannot be read"),
        ("seq,sequence\nA,C\n", 1, "several columns"),
        ("2 a\n1 G 0 0 2 1\n2 C 0 0 1 1\n", 3, "second strand"),
        ("i j\n1 5\n", 1, "SET_labels"),
        (">a\nACGU\n".encode("utf-16"), 1, "not UTF-8"),
    ],
)
def test_a_fault_is_reported_with_its_file_line_and_cause(file, text, line, cause):
    with pytest.raises(StemfoldError, match=rf"h\.txt, line {line}: .*{cause}"):
        read(file(text))


@pytest.mark.parametrize("format", FORMATS)
def test_a_bad_record_spoils_no_other(file, format):
    good = render(HAIRPIN, format)
    first, bad, last = scan(file(good + good.replace("G", "?") + good))
    assert first == last == HAIRPIN and isinstance(bad, StemfoldError)


def test_empty_missing_and_cut_off_files(file, tmp_path):
    whole = gzip.compress(b">a\nACGU\n" * 9)
    for path, cause in [(tmp_path, "no files"), (tmp_path / "absent", "No such file")]:
        with pytest.raises(StemfoldError, match=cause):
            read(path)
    damaged = [whole[:-9], zstd.compress(b">a\nACGU\n")[:4] + b"\xff" * 20]
    for content, cause in [("", "no records"), *((each, "cannot be read") for each in damaged)]:
        with pytest.raises(StemfoldError, match=cause):
            read(file(content))


@pytest.mark.parametrize("packing", [None, "zip", "gztar", "tar"])
def test_folders_and_archives(tmp_path, packing):
    files = {
        "a/h.ct": render(HAIRPIN, "ct"),
        "a/._h.ct": "\0 junk",
        "X_labels/1abc": "# 1abc L = 9\ni j\n1 9\n1 8\n",
        "X_sequences/1abc": ">1abc\nGGGAAAPCC\n",
    }
    source = tmp_path / "set"
    for name, text in files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text)
    if packing:
        source = shutil.make_archive(tmp_path / "packed", packing, source)
    triple = Record("1abc", "GGGAAAPCC", ((0, 7), (0, 8)))
    assert sorted(read(source), key=lambda record: record.name) == [triple, HAIRPIN]


def test_only_json_holds_several_partners(file):
    triple = Record("t", "GGGAAACCC", ((0, 7), (0, 8)))
    assert read(file(render(triple, "json"))) == [triple]
    for format in FORMATS[:3]:
        with pytest.raises(StemfoldError, match="several partners"):
            render(triple, format)


def test_other_programs_files_parse_as_their_index_says():
    index = shared_file("wild/index.tsv")
    rows = list(csv.DictReader(index.read_text().splitlines(), delimiter="\t"))
    for row in rows:
        path = index.parent / row["file"]
        if row["alignment_columns"]:
            (alignment,) = read_alignments(path)
            assert alignment.width == int(row["alignment_columns"])
            found, labelled = (
                alignment.records(),
                [Record("", "N" * alignment.width, alignment.pairs)],
            )
        else:
            found = labelled = read(path)
        assert ",".join(str(len(record)) for record in found) == row["lengths"], row["file"]
        if row["pairs"]:
            assert ",".join(str(len(record.pairs)) for record in labelled) == row["pairs"]
            assert bool(labelled[0].pseudoknot_pairs) == (row["crossing_pairs"] == "yes")
