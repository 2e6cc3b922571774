import errno
import os
from contextlib import nullcontext

import pytest

from rules import Drawing
from rules.utils.atomic_write import replace_file_atomically
from tests.rules.drawings import make_range_drawing


def test_failed_write_keeps_old_content_and_removes_temporary_file(tmp_path):
    path = tmp_path / "my.json"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), replace_file_atomically(path) as temporary_path:
        temporary_path.write_text("half") / 0
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_save_preserves_symlink_and_permissions(tmp_path):
    target, link = tmp_path / "real.json", tmp_path / "link.json"
    target.touch(0o600)
    link.symlink_to(target)
    make_range_drawing(("a", 0, 1)).save(link)
    assert link.is_symlink()
    assert Drawing.load(target).classes == ("a",)
    assert target.stat().st_mode & 0o777 == 0o600


def test_missing_directory_error_names_requested_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing.my\.json"):
        Drawing().save(tmp_path / "missing" / "my.json")


@pytest.mark.parametrize(("failure_count", "expected"), [(2, "new"), (100, "old")])
def test_replace_retries_windows_sharing_violation(tmp_path, monkeypatch, failure_count, expected):
    sharing_violation = PermissionError(errno.EACCES, "The file is in use")
    sharing_violation.winerror = 32
    failures, real_replace = [sharing_violation] * failure_count, os.replace

    def replace_or_fail(source, destination):
        if failures:
            raise failures.pop()
        real_replace(source, destination)

    monkeypatch.setattr(os, "replace", replace_or_fail)
    (path := tmp_path / "my.json").write_text("old")
    with (
        pytest.raises(PermissionError, match=r"my\.json'") if expected == "old" else nullcontext(),
        replace_file_atomically(path) as temporary_path,
    ):
        temporary_path.write_text("new")
    assert [file.read_text() for file in tmp_path.iterdir()] == [expected]
