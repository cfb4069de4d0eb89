"""Where `.ci/run` puts the real programs and models that tests marked `real` use."""

import os
from pathlib import Path

ROOT = Path(__file__).parent.parent
TOOLS = Path(os.environ.get("TEST_TOOLS", ROOT / ".tools"))
NPM = TOOLS / "npm" / "node_modules"
FIXTURES = ROOT / "fixtures"
