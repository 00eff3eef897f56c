import pytest

from ponder.auth.callers import Callers
from ponder.calls import Call
from ponder.errors import Unauthenticated
from ponder.settings import Settings


@pytest.fixture
def file(tmp_path):
    (tmp_path / "keys").write_text("hunter2:acme:ada:read")
    return tmp_path / "keys"


@pytest.fixture
def callers(file):
    return Callers(Settings(ponder_api_keys="fixed:beta", ponder_api_keys_file=file))


def settle(callers):
    for _ in range(4):
        callers.keys.reload()


async def test_a_change_replaces_the_files_keys_and_is_logged_once(callers, file, caplog):
    file.write_text("new:acme")
    settle(callers)
    assert await callers.admit("Bearer new") == Call("acme")
    assert await callers.admit("Bearer fixed") == Call("beta")
    with pytest.raises(Unauthenticated):
        await callers.admit("Bearer hunter2")
    assert caplog.messages == ["Reloaded PONDER_API_KEYS_FILE: 2 keys, 1 added, 1 removed."]


@pytest.mark.parametrize("text", [None, "", "# none\n", "new:acme\nhunter2", "fixed:acme"])
async def test_a_broken_file_changes_nothing_and_says_so(callers, file, caplog, text):
    file.unlink() if text is None else file.write_text(text)
    settle(callers)

    assert await callers.admit("Bearer hunter2") == Call("acme", "ada", "read")
    for header in (None, "Bearer new"):
        with pytest.raises(Unauthenticated):
            await callers.admit(header)
    (record,) = caplog.records
    assert record.levelname == "ERROR"
    assert "PONDER_API_KEYS_FILE" in record.message and "hunter2" not in record.message

    file.write_text("new:acme")
    settle(callers)
    assert await callers.admit("Bearer new") == Call("acme")


async def test_a_name_keeps_its_accents_or_the_file_is_refused(callers, file, caplog):
    for key, encoding in (("new", "utf-16"), ("newer", "cp1252")):
        file.write_text(f"{key}:acme:zoë:read:hr\r\n", encoding)
        settle(callers)
        assert await callers.admit("Bearer new") == Call("acme", "zoë", "read", groups=("hr",))
    assert "Save the file as UTF-8" in caplog.messages[-1]


async def test_a_file_caught_half_written_grants_nothing(callers, file):
    file.write_text("hunter2:acme:ada")  # So far, a key that may write.
    callers.keys.reload()
    assert (await callers.admit("Bearer hunter2")).role == "read"
