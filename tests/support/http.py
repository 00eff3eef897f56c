"""Reading the gateway's replies."""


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
