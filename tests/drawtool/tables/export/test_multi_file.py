"""Multi-file export, in one process and on a multi-process Dask cluster on loopback."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest

from drawtool.tables.export.multi_file import write_labelled_directory
from rules import MapReference
from rules.errors import DataError, RulesError
from tests.drawtool.tables.drawings import make_two_box_drawing
from tests.map_inputs import draw_topics, make_texts

DRAWING = make_two_box_drawing(target="kind")


def write_partitions(directory, file_count, row_count):
    rng = np.random.default_rng(0)
    for index in range(file_count):
        frame = pd.DataFrame(rng.uniform(-1, 5, (row_count, 2)).round(1), columns=["x", "y"])
        frame["kind"] = "known" if index else ["known", None] * (row_count // 2)
        (subdirectory := directory / f"year={index % 2}").mkdir(parents=True, exist_ok=True)
        frame.to_parquet(subdirectory / f"part{index}.parquet")
    (directory / "_SUCCESS").touch()
    return directory


def read_files(directory):
    return {
        str(path.relative_to(directory)): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file()
    }


@pytest.fixture
def input_directory(tmp_path):
    return write_partitions(tmp_path / "data", 3, 50)


def test_directory_export_preserves_relative_paths_and_uses_one_schema(input_directory, tmp_path):
    tally = write_labelled_directory(DRAWING, input_directory, output_directory := tmp_path / "out")
    assert set(read_files(output_directory)) == set(read_files(input_directory)) - {"_SUCCESS"}
    for name in read_files(output_directory):
        before, after = (
            pd.read_parquet(input_directory / name),
            pd.read_parquet(output_directory / name),
        )
        pd.testing.assert_frame_equal(after[list(before)], before)
        assert after["drawn_label"].equals(DRAWING.label(before))
        assert "filled_kind" in after
    assert tally.row_count == 150


def test_glob_selects_inputs_and_output_suffix_selects_format(input_directory, tmp_path):
    write_labelled_directory(
        DRAWING,
        input_directory / "**" / "part[12].parquet",
        output_directory := tmp_path / "out.csv",
    )
    assert set(read_files(output_directory)) == {"year=1/part1.csv", "year=0/part2.csv"}


def test_invalid_file_is_named_in_error_and_no_output_remains(input_directory, tmp_path):
    (input_directory / "z.csv").write_text("x,why\n1,1\n")
    with pytest.raises(DataError, match=r"z\.csv.*no column 'y'"):
        write_labelled_directory(DRAWING, input_directory, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [input_directory]


def test_invalid_paths_are_rejected_without_modifying_files(input_directory, tmp_path):
    (input_directory / "year=0" / "part0.csv").write_text("x,y\n1,1\n")
    before = read_files(tmp_path)
    for input_path, output_directory, message in [
        (input_directory, input_directory, "exists"),
        (input_directory, input_directory / "out", "inside the input"),
        (input_directory, tmp_path / "out.csv", "same output path"),
        (input_directory / "*.tsv", tmp_path / "out", "no data files"),
    ]:
        with pytest.raises(DataError, match=message):
            write_labelled_directory(DRAWING, input_path, output_directory)
    assert read_files(tmp_path) == before


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_cluster_output_equals_single_process_output(client, input_directory, tmp_path):
    (input_directory / "more.csv").write_text("x;y;kind\n1,5;1;\n")
    local = write_labelled_directory(DRAWING, input_directory, tmp_path / "local")
    address = client.scheduler.address
    assert (
        write_labelled_directory(DRAWING, input_directory, tmp_path / "cluster", scheduler=address)
        == local
    )
    assert read_files(tmp_path / "cluster") == read_files(tmp_path / "local")


def test_workers_receive_the_map_with_the_drawing(client, tmp_path):
    frame = make_texts(45)
    drawing = draw_topics(MapReference.fit(frame, "text"), frame)
    (tmp_path / "texts").mkdir()
    frame.to_csv(tmp_path / "texts" / "a.csv", index=False)
    address = client.scheduler.address
    write_labelled_directory(drawing, tmp_path / "texts", tmp_path / "out", scheduler=address)
    assert pd.read_csv(tmp_path / "out" / "a.csv").drawn_label.tolist() == frame.topic.tolist()


def test_worker_error_propagates_to_caller(client, input_directory, tmp_path):
    (input_directory / "z.csv").write_text("x,y\n1,oops\n")
    with pytest.raises(RulesError, match=r"z\.csv.*--missing 'oops'"):
        write_labelled_directory(
            DRAWING, input_directory, tmp_path / "out", scheduler=client.scheduler.address
        )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("labels", [("low", "high"), (0, 1), (False, True)])
def test_dask_frame_is_labelled_lazily_and_matches_pandas(client, input_directory, labels):
    dask_dataframe = pytest.importorskip("dask.dataframe")
    drawing, frame = (
        make_two_box_drawing(*labels),
        pd.read_parquet(input_directory).rename(columns={"x": "X"}),
    )
    lazy_labels = drawing.label(dask_dataframe.from_pandas(frame, npartitions=4))
    assert lazy_labels.npartitions == 4
    expected = drawing.label(frame)
    assert lazy_labels.dtype == expected.dtype
    pd.testing.assert_series_equal(lazy_labels.compute(scheduler=client), expected)
    with pytest.raises(DataError, match="no column 'y'"):
        drawing.label(dask_dataframe.from_pandas(frame[["X"]]))


def test_output_is_unchanged_when_worker_is_killed_during_write(client, tmp_path):
    input_directory = write_partitions(tmp_path / "data", 6, 150_000)
    local = write_labelled_directory(DRAWING, input_directory, tmp_path / "local.csv")
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    with ThreadPoolExecutor(1) as executor:
        output_directory, address = tmp_path / "cluster.csv", client.scheduler.address
        job = executor.submit(
            write_labelled_directory, DRAWING, input_directory, output_directory, scheduler=address
        )
        assert kill_writing_worker(workers, job)
        assert job.result() == local
    assert read_files(output_directory) == read_files(tmp_path / "local.csv")


def kill_writing_worker(workers, job):
    while not job.done():
        for worker in workers:
            if any(file.path.endswith(".tmp") for file in worker.open_files()):
                worker.kill()
                return True
        time.sleep(0.002)
    return False
