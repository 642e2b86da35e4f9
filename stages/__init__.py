"""One thin module for each DVC stage."""

import sys
from pathlib import Path

# In the library's own checkout, a queued experiment runs its copy of the code, not the workspace's.
if Path("pipeline/newsfuse").is_dir():
    sys.path.insert(0, str(Path("pipeline").resolve()))

from newsfuse.garbage import collect_rarely

collect_rarely()
