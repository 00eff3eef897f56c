"""The signals that say whether a sentence states a decision or a task, or belongs in a digest."""

import math
from collections import Counter
from collections.abc import Sequence

from ponder.text import names, nearest_heading, terms
from ponder.v1.documents_pb2 import BLOCK_KIND_ROW
from ponder_evaluation.calibration.model import Features, log_odds
from ponder_evaluation.cues import PROMISES, assents, cues_in, cues_over
from ponder_evaluation.digest.remarks import Remark


def wording_features(remark: Remark) -> Features:
    """For whether it states a decision, and whether a task."""
    block, after = remark.block, remark.after
    over = f"{remark.label} {block.header}"
    meant = len(remark.meant)
    return dict.fromkeys((*cues_in(remark.text), *cues_over(over)), 1.0) | {
        "asks": float(block.asks),
        "bare": float(meant == 0),
        "meant": math.log1p(meant) - 2,
        "long": max(0.0, math.log1p(meant) - 2.7),
        "spoken": float(bool(block.speaker)),
        "row": float(block.kind == BLOCK_KIND_ROW),
        "goes_on": float(block.goes_on),
        "closes": float(after is None),
        "assented": float(bool(after and not after.block.goes_on and assents(after.text))),
        "replies": float(bool(remark.before and remark.before.block.asks)),
    }


def read_features(remark: Remark, kind: str, margin: float) -> Features:
    """The same, once a reader has given its log-odds."""
    return {
        "wording": log_odds(remark.states[kind]) / 2,
        "margin": margin / 2,
        "promises": float(not PROMISES.isdisjoint(cues_in(remark.text))),
    }


def key_features(remarks: Sequence[Remark]) -> list[Features]:
    """For whether a summary keeps each. They must have their chances of deciding and assigning."""
    spread = Counter(term for remark in remarks for term in remark.terms)
    rows = []
    for remark in remarks:
        meant = remark.meant
        near = Counter(term for other in remark.around(12, 12) for term in other.terms & meant)
        earlier = {term for other in remark.around(12, 0) for term in other.terms}
        weight = {t: math.log1p(near[t]) * math.log(1 + len(remarks) / spread[t]) for t in meant}
        heading = set(terms(nearest_heading(remark.passage.section)))
        rows.append(
            wording_features(remark)
            | {
                "decides": log_odds(remark.states["decision"]) / 4,
                "assigns": log_odds(remark.states["action"]) / 4,
                "central": math.log1p(sum(weight.values())) / 2,
                "introduces": math.log1p(sum(w for t, w in weight.items() if t not in earlier)) / 2,
                "recurs": math.log1p(sum(math.log(spread[term]) for term in meant)) / 2,
                "dense": len(meant) / (len(remark.text.split()) + 3),
                "names": math.log1p(sum(start > 0 for start, _ in names(remark.text))),
                "opens": float(remark.before is None),
                "of_heading": float(bool(meant & heading)),
            }
        )
    return rows
