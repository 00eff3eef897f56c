import string

import pytest


@pytest.fixture(params=["as written", "lower case", "no punctuation", "capitals"])
def typed(request):
    """Each way of typing a question."""
    bare = str.maketrans("", "", string.punctuation.replace("#", "").replace("_", ""))
    return {
        "as written": str,
        "lower case": str.lower,
        "no punctuation": lambda question: question.lower().translate(bare),
        "capitals": str.upper,
    }[request.param]
