"""A run under way. The language model holds it at a known step, so "mid-run" is no race."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import ask, button, ended, link, send, sign_in
from tests.support.organisations import Organisation, shared_server
from tests.support.providers import Provider, Says
from tests.support.relay import Relay
from tests.support.scripted_model import DOCUMENTS, QUESTION, answer, but, capable


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def library(provider, listed_site, tmp_path_factory):
    with shared_server(
        tmp_path_factory.mktemp("live"),
        PONDER_LLM="openai:m",
        PONDER_CORS_ORIGINS=listed_site,
        PONDER_TRACE_URL="http://127.0.0.1:16686/trace/{trace_id}",
        **{name.upper(): value for name, value in provider.settings().items()},
    ) as server:
        organisation = Organisation(server, "org0")
        organisation.ingest(DOCUMENTS)
        yield organisation


@pytest.fixture
def release(provider):
    """Runs wait in their third search until this is called."""
    released = threading.Event()

    def judge(call):
        if "Runa Holt born" in call.request:
            released.wait()
        return capable(call)

    provider.script = but(judge=judge)
    yield released.set
    released.set()


def is_held(turn):
    progress = turn.locator(".thinking summary")
    expect(progress).to_contain_text(re.compile(r"Search 2 of \d.*mother of Ilse Varga"))
    expect(progress.locator(".dots .reached")).to_have_count(2)
    expect(turn.locator(".plan li").nth(1)).to_contain_text(re.compile("after 1.*Runa Holt"))
    expect(turn.get_by_text("The passage names Ilse Varga.")).to_be_visible()


def is_answered(turn):
    expect(ended(turn).locator(".prose strong")).to_have_text("Tromsø")


def test_the_question_is_acknowledged_before_the_server_replies(enter, library):
    page = enter(library)
    waiting = []
    page.route("**/api/runs", lambda route: waiting.append(route))

    with page.expect_request("**/api/runs"):
        turn = send(page, QUESTION)

    expect(turn).to_contain_text("Reading your question")
    page.route("**/api/runs", lambda route: route.abort())
    waiting[0].abort()
    expect(page.get_by_text("Ponder is out of reach")).to_be_visible()
    expect(page.get_by_role("textbox", name="Question")).to_have_value(QUESTION)
    with page.expect_request("**/api/runs") as again:
        button(page, "Ask again").click()
    keys = [sent.headers["idempotency-key"] for sent in (waiting[0].request, again.value)]
    assert keys[0] == keys[1]


def test_thinking_shows_live_and_survives_a_reload_and_a_change_of_view(enter, library, release):
    page = enter(library)
    turn = send(page, QUESTION)
    is_held(turn)

    page.reload()
    is_held(turn)
    link(page, "New question").click()
    expect(turn).to_have_count(0)
    link(page, QUESTION).first.click()
    is_held(turn)
    expect(turn.locator(".plan li").last).to_contain_text("Where was [the answer to step 2] born?")
    link(page, "History").click()
    link(page, "Runs").click()
    page.locator(".entry summary", has_text="Running").click()
    link(page, "Open").click()
    expect(page.locator(".inspect")).to_contain_text("Running")

    release()
    expect(page.locator(".inspect")).to_contain_text("Answered")
    link(page, "Answer").click()
    is_answered(turn)
    expect(turn.locator(".plan")).to_be_hidden()


def test_the_page_resumes_where_its_connection_was_cut(tab, library, release):
    with Relay(library.server.url) as relay:
        sign_in(tab, relay.url, library.key())
        turn = send(tab, QUESTION)
        is_held(turn)

        with tab.expect_request("**/events") as resuming:
            relay.cut()

        assert int(resuming.value.headers["last-event-id"]) > 1
        release()
        is_answered(turn)


def test_stop_answers_from_what_was_found(enter, library, release):
    page = enter(library)
    turn = send(page, QUESTION)
    is_held(turn)

    button(page, "Stop").click()

    expect(ended(turn).locator(".notice")).to_contain_text("Stopped")
    expect(turn.locator(".prose")).to_contain_text("Runa Holt")
    expect(button(page, "Ask")).to_be_visible()


def test_the_thinking_folds_when_the_answer_streams_in(enter, library, provider):
    provider.script = but(write=lambda call: Says(answer(call), then="stall"))
    page = enter(library)
    turn = send(page, QUESTION)

    expect(turn.locator(".draft")).to_contain_text("She was born in Tromsø")
    expect(turn.locator(".plan")).to_be_hidden()
    button(page, "Stop").click()
    expect(ended(turn).locator(".draft")).to_have_count(0)


def test_a_models_fault_is_told_once_with_the_jobs_that_it_cost(enter, library, provider):
    def full(call):
        return Says(error=(400, {"message": f"the {call.task} exceeds the context size"}))

    provider.script = but(judge=full, write=full)
    notes = ask(enter(library), "Who founded the Quince Bakery?").locator(".notice p")
    expect(notes).to_have_text([re.compile("too small a context.*the judging and writing without")])


def test_an_unsupported_sentence_is_marked_and_the_trace_is_linked(enter, library, provider):
    provider.script = but(write=lambda call: Says(answer(call).replace("in 1860", "in 1999 🎨")))
    page = enter(library)
    turn = ask(page, QUESTION)

    expect(turn.locator(".doubtful")).to_have_text(
        re.compile(r"^She was born.*1999 🎨 Source 1\. $")
    )
    expect(turn.locator(".doubt")).to_contain_text(re.compile("Not supported: .*1999"))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button(turn, "Copy").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert re.search(r"1999 🎨 \[1\]\. \(Not supported: .*1999.*\)", copied)
    link(turn, "Inspect").click()
    viewer = re.compile("^http://127.0.0.1:16686/trace/[0-9a-f]{32}$")
    expect(page.locator(".trace a")).to_have_attribute("href", viewer)


def test_an_event_source_on_another_origin_reconnects(tab, library, listed_site, release):
    tab.goto(listed_site)
    with Relay(library.server.url) as relay:
        tab.evaluate(
            """async ([url, key, query]) => {
                const headers = { Authorization: `Bearer ${key}` };
                const body = JSON.stringify({ query });
                const reply = await fetch(`${url}/api/runs`, { method: "POST", headers, body });
                window.source = new EventSource(url + (await reply.json()).eventsUrl);
                source.onerror = () => (window.wasCut = true);
                window.seen = [];
                const types = "run plan thinking iteration evidence answer_delta answer done";
                for (const type of types.split(" ")) {
                    source.addEventListener(type, (event) => seen.push([+event.lastEventId, type]));
                }
            }""",
            [relay.url, library.key(), QUESTION],
        )
        tab.wait_for_function("seen.some(([, type]) => type === 'iteration')")

        relay.cut()
        tab.wait_for_function("window.wasCut")
        release()

        # Nothing closes it here: past the end it reconnects, and the 204 stops it.
        tab.wait_for_function("source.readyState === EventSource.CLOSED")
        ids, types = zip(*tab.evaluate("seen"), strict=True)
    assert ids == tuple(range(1, len(ids) + 1))
    assert types[-2:] == ("answer", "done")
    resumed_from = re.findall(rb"(?i)\nlast-event-id: (\d+)", relay.requests)
    assert 1 < int(resumed_from[0]) < len(ids)
