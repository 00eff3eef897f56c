"""Questions as people put them to a product's manual, whose answers lie in its layout."""

import pytest

ACCESS = """# Access

A caller sends a token. The token decides the team and the role.

| Role | May |
| --- | --- |
| `viewer` | Read deliveries. |
| `editor` | Also change routes. |
| `owner` | Also remove members. |

## Setting up tokens

| The file | Effect |
| --- | --- |
| Changes | It is read again. |
| Is emptied | The last tokens stay. |

Make a token and put it in the file:

```sh
relay token new >> tokens.txt
```

## Pausing and draining

Pausing a route holds its new events in the spool until someone resumes it.
Draining a route delivers what the spool holds and then closes it, even if it was paused.
Pausing takes effect at once and costs nothing but disk.
Draining can take several minutes on a busy route.
"""
INSTALLING = """# Installing

Relay has an installer for each system:

=== "Linux"

    ```sh
    sh install-relay.sh
    ```

=== "Windows"

    ```sh
    install-relay.exe
    ```

## Privileges

Relay should not be run as root, since its hooks would then run as root too.

- It does not support Haiku, for want of sockets there.
- It needs no compiler.

## Formats

Relay accepts the following payload formats:

- JSON, which is the usual one
- XML
- Form data
"""
SETTINGS = """Settings
========

.. data:: SPOOL_NAME

    The name of the spool.

    Default: ``main``

.. data:: SPOOL_OWNER

    Who owns the spool. It is often set along with ``SPOOL_NAME``.

    Default: ``nobody``

Troubleshooting
===============

If another program holds the spool, Relay stops with this message::

    LockError: the spool is held

Stop the other program, or remove the stale lock::

    relay unlock --force
"""


@pytest.fixture(scope="module")
def ask(new_organisation):
    pages = {"access.md": ACCESS, "installing.md": INSTALLING, "settings.rst": SETTINGS}
    with new_organisation().http() as http:
        files = [("files", page) for page in pages.items()]
        assert http.post("/api/documents", files=files).status_code == 200

        def answer_to(query):
            answer = http.post("/api/chat", json={"query": query}).json()["answer"]
            assert all(section["supported"] for section in answer["sections"])
            return answer

        yield answer_to


@pytest.mark.parametrize(
    ("query", "items"),
    [
        ("Which roles can a token have?", ["`viewer`", "`editor`", "`owner`"]),
        ("What payload formats are accepted?", ["JSON", "XML", "Form data"]),
    ],
)
def test_asked_for_several_things_it_gives_the_whole_list(ask, query, items):
    answer = ask(query)
    assert (answer["verdict"], answer["shortAnswer"]) == ("answered", None)
    assert all(f"- {item}" in answer["text"] for item in items)


def test_a_settings_default_is_its_own(ask):
    assert ask("What is the default value of SPOOL_NAME?")["shortAnswer"] == "main"


def test_a_bare_setting_gets_its_entry(ask):
    answer = ask("SPOOL_NAME")
    assert "`main`" in answer["text"] and "Who owns" not in answer["text"]


def test_steps_come_with_their_code(ask):
    text = ask("How do I set up tokens?")["text"]
    assert text.index("Make a token") < text.index("```sh\nrelay token new")


def test_code_stays_under_the_name_of_its_tab(ask):
    text = ask("How do I install Relay on Windows?")["text"]
    assert "install-relay.exe" in text.partition("Windows:")[2].split("```")[1]


def test_an_error_message_gets_its_remedy_as_code(ask):
    assert "```\nrelay unlock --force\n```" in ask("LockError: the spool is held")["text"]


def test_a_contrast_quotes_both_sides_once(ask):
    text = ask("What is the difference between pausing and draining?")["text"]
    assert text.count("Pausing a route") == text.count("Draining a route") == 1


def test_a_yes_or_no_comes_with_the_words_that_settle_it(ask):
    answer = ask("Does Relay run on Haiku?")
    assert answer["shortAnswer"] in ("no", None)
    assert "- It does not support Haiku" in answer["text"]


def test_steps_for_something_else_say_so(ask):
    answer = ask("how do i install relay on openindiana")
    assert answer["verdict"] != "answered" and "“openindiana”" in answer["missing"][0]
    assert ask("How does draining work, roughly?")["missing"] == []


def test_a_refusal_points_to_what_comes_closest(ask):
    answer = ask("How large is the Relay installer for Windows?")
    assert answer["verdict"] == "insufficient" and "These come closest" in answer["text"]
    assert answer["citations"][0]["title"] == "Installing"
    assert len(ask("How deep is Lake Orrin?")["citations"]) == 3
