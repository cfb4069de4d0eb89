import pytest

from tests.fuzz.targets import TARGETS, rig
from tests.tools import FIXTURES


@pytest.mark.parametrize(
    "found", sorted(FIXTURES.glob("fuzz/*/*")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_what_the_fuzzer_found_stays_fixed(found):
    rig.cache_clear()
    TARGETS[found.parent.name](found.read_bytes())
    assert rig().faults == []
