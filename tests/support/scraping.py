"""Reading /metrics as Prometheus would."""

from collections import defaultdict

from prometheus_client.parser import text_string_to_metric_families


def samples(reply):
    """By name, each sample's value by its labels' values, in the order of the labels' names."""
    assert reply.status_code == 200, reply.text
    assert reply.headers["content-type"].startswith("text/plain; version=0.0.4")
    found = defaultdict(dict)
    for family in text_string_to_metric_families(reply.text):
        for sample in family.samples:
            labels = tuple(value for _, value in sorted(sample.labels.items()))
            found[sample.name][labels] = sample.value
    return dict(found)
