import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the caps on memory and time are Linux's")
@pytest.mark.slow
def test_parsers_give_a_result_or_a_refusal():
    output = subprocess.check_output([sys.executable, "-m", "tests.files.fuzz", "300"], cwd=Path(__file__).parents[2])
    assert len(json.loads(output)) == 16, "each parser must both read and refuse some cases"
