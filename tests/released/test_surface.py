"""A program written against a release finds all that it names."""

from tests.released.sample import RELEASES, each_release
from tests.released.surface import from_text, surface

# Other programs use these names too, so each now begins with PONDER_.
SHARED_NAMES = ("DATABASE_", "NATS_", "WEAVIATE_", "OPENAI_", "GEMINI_", "COHERE_")


def test_the_first_release_is_among_those_checked():
    assert RELEASES[0].name == "0.1.0"


@each_release
def test_every_released_route_flag_setting_tool_and_python_name_is_still_there(release):
    released = from_text((release / "surface.txt").read_text())
    assert released
    expected = {
        (kind, f"PONDER_{name}" if kind == "setting" and name.startswith(SHARED_NAMES) else name)
        for kind, name in released
    }
    assert sorted(expected - surface()) == []
