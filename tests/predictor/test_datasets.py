import gzip
import io
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

from stemfold import Evaluation, Record, StemfoldError, datasets, render
from stemfold._runtime import downloads
from stemfold.core.records import fingerprint
from stemfold.datasets import solved
from stemfold.datasets.catalogue import Archive, DataSet
from stemfold.datasets.families import family_of

RECORDS = [Record("a", "GGGAAACCC", ((0, 8), (1, 7))), Record("b", "ACGU", ())]


def zipped(records, folder="set"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for record in records:
            archive.writestr(f"{folder}/{record.name}.ct", render(record, "ct"))
    return buffer.getvalue()


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            http.requests += 1
            self.send_response(http.status)
            self.send_header("Content-Length", str(len(http.body) + http.missing))
            self.end_headers()
            self.wfile.write(http.body)

        def log_message(self, *_):
            pass

    http = HTTPServer(("127.0.0.1", 0), Handler)
    http.body, http.missing, http.status, http.requests = zipped(RECORDS), 0, 200, 0
    archive = Archive("mini.zip", f"http://127.0.0.1:{http.server_port}/mini.zip", "us")
    monkeypatch.setitem(datasets.SETS, "mini", DataSet(archive, r"\.ct", 2, fingerprint(RECORDS)))
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setenv("STEMFOLD_DATA", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
    yield http
    http.shutdown()
    http.server_close()


def test_a_set_is_downloaded_once(server, stemfold):
    assert "not downloaded" in stemfold("data", "list").out.splitlines()[-1]
    assert stemfold("data", "fetch", "mini").code == 0
    assert datasets.load_set("mini") == RECORDS and server.requests == 1


@pytest.mark.parametrize(
    "fault",
    [
        {"body": zipped(RECORDS)[:100], "missing": 200},
        {"body": zipped(RECORDS)[:45] + b"corrupt" + zipped(RECORDS)[52:]},
        {"body": zipped([RECORDS[0], Record("b", "ACGA", ())])},
        {"body": b"<html>Sign in</html>"},
        {"status": 404},
    ],
    ids=["cut off", "corrupt", "other records", "a web page", "gone"],
)
def test_a_bad_download_leaves_nothing_and_says_what_to_do(server, tmp_path, fault):
    vars(server).update(fault)
    with pytest.raises(
        StemfoldError, match=r"Get http://127.*save it as mini.zip in .*STEMFOLD_DATA"
    ):
        datasets.load_set("mini")
    assert not list((tmp_path / "cache").iterdir())
    vars(server).update(body=zipped(RECORDS), missing=0, status=200)
    assert datasets.load_set("mini") == RECORDS


def test_a_local_archive_comes_first_however_it_is_packed(server, tmp_path):
    (tmp_path / "mini.zip").write_bytes(zipped(RECORDS[::-1], folder="other/deeper"))
    assert datasets.load_set("mini") == RECORDS and server.requests == 0


def test_a_text_file_is_downloaded_as_it_is_and_also_found_gzipped(server, tmp_path, monkeypatch):
    server.body = render(RECORDS[0], "ct").encode()
    archive = Archive("texts/a.ct", f"http://127.0.0.1:{server.server_port}/a.ct", "us")
    monkeypatch.setitem(datasets.SETS, "mini", DataSet(archive, "", 1, fingerprint(RECORDS[:1])))
    assert datasets.load_set("mini") == RECORDS[:1]
    datasets.locate("mini").unlink()
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/a.ct.gz").write_bytes(gzip.compress(server.body))
    assert datasets.load_set("mini") == RECORDS[:1] and server.requests == 1


def test_every_download_is_saved_with_the_ending_that_it_is_published_with():
    for name, entry in datasets.SETS.items():
        published = urlsplit(entry.archive.url).path
        assert entry.archive.file.rsplit(".")[-1] == published.rsplit(".")[-1], name


def test_a_wrong_local_archive_is_refused(server, tmp_path):
    (tmp_path / "mini.zip").write_bytes(zipped(RECORDS[:1]))
    with pytest.raises(StemfoldError, match="1 of the set's 2 records"):
        datasets.load_set("mini")


@pytest.mark.parametrize(
    ("name", "count", "pairs"),
    [
        ("TR0", 10814, 332122),
        ("VL0", 1300, 39397),
        ("TS0", 1305, 40785),
        ("TR1", 120, 4161),
        ("VL1", 30, 1004),
        ("TS1", 67, 2227),
        ("TS2", 39, 904),
        ("bpRNA-new", 5401, 128025),
        ("ArchiveII", 3975, 235076),
        ("S-151Rfam", 151, 4977),
        ("solved-train", 396, 22587),
        ("solved-val", 179, 7310),
        ("solved-test", 171, 4829),
    ],
)
def test_published_counts(real_set, name, count, pairs):
    records = real_set(name)
    assert (len(records), sum(len(record.pairs) for record in records)) == (count, pairs)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("TrainSetA", 3166),
        ("TrainSetB", 1094),
        ("TestSetA", 697),
        ("TestSetB", 430),
        ("CRW", 1075 - 24),  # less those that contradict themselves
        ("PseudoBase", 398 - 2),
    ],
)
def test_curated_sets_have_a_structure_for_each_record(real_set, name, count):
    records = real_set(name)
    assert len(records) == count and all(record.pairs is not None for record in records)
    assert sum(2 * len(record.pairs) for record in records) > 0.3 * sum(map(len, records))


def test_rfam_has_each_familys_alignment_with_its_structure():
    if datasets.locate("Rfam14.9") is None:
        pytest.skip("Rfam14.9 is not on this machine")
    families = datasets.load_structures_or_alignments("Rfam14.9")
    assert len(families) == 4108 and all(family.pairs is not None for family in families)


def test_solved_chains_have_canonical_pairs_and_no_sequence_in_two_splits(real_set):
    splits = [real_set(f"solved-{split}") for split in ("train", "val", "test")]
    assert max(Counter(s for split in splits for s in {r.sequence for r in split}).values()) == 1
    for record in (record for split in splits for record in split):
        assert solved.chains()[record.name].part in ("family", "none", "short", "long")
        for i, j in record.structure.pairs:
            assert j - i >= 4
            assert record.sequence[i] + record.sequence[j] in {"AU", "UA", "GC", "CG", "GU", "UG"}


def test_the_solved_convention_counts_formable_pairs_and_weighs_each_group_the_same():
    names = [name for name, chain in solved.chains().items() if chain.group == "RF00005"][:3]
    stem, unformable = ((0, 12), (1, 11)), ((2, 10), (4, 7))  # A-A, and a G-C too close
    references = [Record(name, "GGAAGAACAAACC", stem + unformable) for name in [*names, "4lx5_A"]]
    result = Evaluation(references, [stem, stem + unformable, (*stem, (3, 9)), stem[:1]])
    assert result.scores("solved").f1 == pytest.approx((1 + 2 / 3) / 2)
    assert result.scores("solved").sty == pytest.approx((1 + 1 / 2) / 2)
    assert datasets.convention_of("solved-val") == "solved"


def test_vlu_shares_no_family_with_its_training_set(real_set):
    unseen, seen = (
        {family_of(r.name).name for r in real_set(name)} for name in ("VLU", "TR0-seen")
    )
    assert len(unseen) == 306 and not unseen & seen
    assert all(len(real_set(name)) == datasets.SETS[name].records for name in ("VLU", "TR0-seen"))


def test_ts0_has_the_papers_pseudoknots(real_set):
    marked = [len(record.pseudoknot_pairs) for record in real_set("TS0")]
    assert (sum(map(bool, marked)), sum(marked)) == (129, 1206)
    assert marked == [len(record.structure.pseudoknot_pairs()) for record in real_set("TS0")]


@pytest.mark.parametrize("name", ["TR1", "VL1", "TS1"])
def test_neat_sets_are_valid_parts_of_the_raw_ones(real_set, name):
    for raw, clean in zip(real_set(name), real_set(f"{name}_neat"), strict=True):
        assert set(clean.structure.pairs) <= {(i, j) for i, j in raw.pairs if j - i >= 4}
