import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="it misleads Linux's loader")
def test_without_openmp_the_default_model_says_what_to_install_and_others_still_load(tmp_path):
    (tmp_path / "libgomp.so.1").write_text("not a library")
    program = (
        "from tests.synthetic import make_config as load; load(['linear']); print('loaded'); load(['auto'])"
    )
    env = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    assert ended.stdout == "loaded\n"
    assert (
        "InputError: LightGBM needs the OpenMP library. Install it with `brew install libomp`" in ended.stderr
    )
