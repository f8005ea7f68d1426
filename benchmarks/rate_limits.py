"""Send 1,000 requests to a loopback server that allows 600 a minute and fails 5% of them.

    python benchmarks/rate_limits.py

The command runs once with `--rpm 600` and once with no limit given.
"""

import json
import tempfile

from timing import MATHMARK, timed

from support.loopback import Loopback
from support.loopback_limits import SlidingWindow

REQUESTS, RPM = 1000, 600


def measure(*flags):
    # A window of ten seconds, so that the limit cannot be met by two bursts a minute apart.
    limit = SlidingWindow(RPM, seconds=10)
    with Loopback(latency=0.05, limit=limit, fault_rate=0.05) as server, tempfile.TemporaryDirectory() as home:
        result = timed(
            *(MATHMARK, "run", "--model", "openai/loopback", "--dataset", "fresh", "--limit", REQUESTS, "--json"),
            *("--base-url", server.openai_url, "--concurrency", 64, *flags),
            MATHMARK_HOME=home,
            OPENAI_API_KEY="none",
        )
    [row], sent, refused = json.loads(result.output), len(server.requests), server.statuses[429]
    sending, least = server.requests[-1].at - server.requests[0].at, 60 / RPM
    print(
        f"{' '.join(map(str, flags)) or 'no limit'}: {REQUESTS - row['graded']} lost; {refused / sent:.1%} 429s; "
        f"replies at {REQUESTS * least / sending:.1%} of the allowed rate while sending ({sending:.0f} s), "
        f"{REQUESTS * least / result.seconds:.1%} over the whole command ({result.seconds:.0f} s); "
        f"{sent - refused} requests admitted"
    )


if __name__ == "__main__":
    measure("--rpm", RPM)
    measure()
