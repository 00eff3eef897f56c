"""A program written against a release finds all that it names."""

from tests.released.sample import each_release
from tests.released.surface import from_text, surface


@each_release
def test_every_released_route_flag_setting_tool_and_python_name_is_still_there(release):
    released = from_text((release / "surface.txt").read_text())
    assert released
    assert sorted(released - surface()) == []
