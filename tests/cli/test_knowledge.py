import json

from tests.support import almanac, harbour, town


def test_a_profile_is_set_shown_and_cleared(quick_ponder, organisation, tmp_path):
    organisation.ingest(almanac.DOCUMENTS[4:6])
    settings = organisation.command_settings()
    (tmp_path / "profile.yaml").write_text(almanac.PROFILE, encoding="utf-8")

    assert "1 named part" in quick_ponder("profile", "set", "profile.yaml", **settings).stdout
    shown = quick_ponder("profile", "show", **settings).stdout
    assert "reference: '2.10'" in shown and "ज्वाला" in shown
    assert "A single seed" in quick_ponder("ask", "creation hymn", **settings).stdout
    assert quick_ponder("profile", "clear", **settings).returncode == 0
    assert "has no profile" in quick_ponder("profile", "show", **settings).stderr


def test_continue_follows_up_in_the_same_collection(quick_ponder, organisation):
    organisation.ingest(town.DOCUMENTS, "town")
    settings = organisation.command_settings()
    for too_early in (["ask", "--continue", "why?"], ["rate", "5"]):
        ended = quick_ponder(*too_early, **settings)
        assert ended.returncode == 1 and "not asked anything yet" in ended.stderr

    quick_ponder("ask", "-c", "town", "Who designed the Larkspur Bridge?", **settings)
    ended = quick_ponder("ask", "--continue", "--json", "Where was she born?", **settings)
    run = json.loads(ended.stdout)
    assert run["answer"]["shortAnswer"] == "Tromsø"
    assert f"Rated run {run['runId']} 4 of 5" in quick_ponder("rate", "4", **settings).stdout


def test_a_rating_teaches_a_rewrite_that_can_be_listed_and_cleared(quick_ponder, organisation):
    organisation.ingest(harbour.DOCUMENTS)
    settings = organisation.command_settings()
    quick_ponder("ask", harbour.QUESTION, **settings)

    assert f"{harbour.QUESTION} →" in quick_ponder("rate", "5", **settings).stdout
    assert f"{harbour.QUESTION} →" in quick_ponder("rewrites", "list", **settings).stdout
    quick_ponder("rewrites", "clear", **settings)
    listed = quick_ponder("rewrites", "list", "--json", **settings)
    assert json.loads(listed.stdout) == {"rewrites": []}
