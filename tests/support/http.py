"""Calling the gateway, and reading its replies."""

import httpx2

from tests.support.waiting import PATIENCE_SECONDS

# Straight to loopback, with no proxy, and without the 50 ms that it takes to load certificates.
LOOPBACK = {"trust_env": False, "verify": False, "timeout": PATIENCE_SECONDS}


def client(url, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx2.Client(base_url=url, headers=headers, **LOOPBACK)


def get(url, key=None):
    with client("", key) as http:
        return http.get(url)


def ask(http, query, **fields):
    return http.post("/api/chat", json={"query": query, **fields}).raise_for_status().json()


def problem(response, status):
    """The body of a response that must be a problem document with this status."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == status
    assert body["title"] and body["detail"] and body["code"]
    return body


def events(http, url, **request):
    """A whole stream, as (id, type, data)."""
    with http.sse(url, **request) as source:
        return [(sent.id, sent.event, sent.json()) for sent in source]
