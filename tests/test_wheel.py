import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_source_file_under_storecast_and_nothing_else(tmp_path):
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "tests")
    copy = shutil.copytree(ROOT, tmp_path / "copy", symlinks=True, ignore=unwanted)
    package = copy / "src/storecast"
    files = [path for child in package.iterdir() for path in (child, *child.rglob("*")) if path.is_file()]
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", copy], check=True)
    names = zipfile.ZipFile(next(copy.glob("dist/*.whl"))).namelist()
    assert {name for name in names if ".dist-info" not in name} == {
        path.relative_to(package.parent).as_posix() for path in files
    }
