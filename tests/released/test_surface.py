"""A program written against a release finds all that it names."""

from tests.released.sample import RELEASES, each_release
from tests.released.surface import from_text, surface


def test_the_first_release_is_among_those_checked():
    assert RELEASES[0].name == "0.1.0"


@each_release
def test_every_released_route_flag_setting_tool_and_python_name_is_still_there(release):
    released = from_text((release / "surface.txt").read_text())
    assert released
    assert sorted(released - surface()) == []
