import json
import subprocess
import sys

SCRIPT = """
import structlog
from assayd.station.logs import configure_logs

def connect(password):
    raise OSError("refused")

configure_logs()
try:
    connect("emases"[::-1])
except OSError:
    structlog.get_logger().exception("failed", novelty=float("nan"))
"""


def test_log_is_strict_json_and_its_tracebacks_hold_no_variables():
    logged = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=True).stderr
    line = json.loads(logged)
    assert line["novelty"] is None
    assert "OSError: refused" in line["exception"]
    assert b"sesame" not in logged
