"""The turns of phrase by which people agree, promise and fill time. Their weights are fitted."""

import re
from functools import lru_cache

from ponder.text import terms

_CUES = {
    "settled": r"(?:we|group|committee|board|team|it was|it['’]s|have|has"
    r"|all) (?:\w+ )?(?:agreed?|decided|resolved|settled|concluded|approved|accepted|rejected"
    r"|chose)",
    "minuted": r"^\W*(?:resol(?:ved|ution)|decision|decided|agreed?|conclusion|motion|consensus"
    r"|outcome|approved|result)\b",
    "voted": r"\b(?:carried|passed|unanimous\w*|in favou?r|seconded|approved?|ratified)\b",
    "consensus": r"\b(?:consensus|agreement|decision|conclusion)\b",
    "unopposed": r"\b(?:no|hearing no|without|not hearing any) (?:\w+ )?(?:objections?"
    r"|concerns)\b",
    "lets": r"\blet(?:['’]s| us)\b",
    "we_will": r"\bwe(?:['’]ll| will| shall|(?:['’]m|['’]re| am| are| is) (?:going to|gonna))\b",
    "we_are": r"\bwe(?:['’]re| are) (?:now |not )?(?!go|think|talk|look|try|wait|see|work)\w+ing\b",
    "we_can": r"\bwe (?:can|should|need to|have to)\b",
    "adopts": r"\b(?:go(?:ing)? (?:with|for|ahead)|stick (?:to|with)|mov(?:e|ing) forward|proceed"
    r"|sign(?:ed)? off|lock\w* (?:\w+ )?in|accept\w*|adopt\w*|merg(?:e|ed|ing)|keep\w*)\b",
    "drops": r"\b(?:park|shelve|cancel|scrap)\b"
    r"|\b(?:defer\w*|postpon\w*|reject\w*|clos(?:e|ed|ing)|drop\w*|revisit|hold off"
    r"|won['’]t|will not|not (?:going to|gonna)|leave (?:it|this|that))\b",
    "sums_up": r"^\W*(?:okay|ok|alright|all right|great|perfect|cool|good|so)\b",
    "so_then": r"\b(?:then|in that case|for now|sounds like|seems like)\b",
    "i_will": r"\bi(?:['’]ll| will| shall|(?:['’]m|['’]re| am| are| is) (?:going to|gonna))\b",
    "i_can": r"\b(?:i can|i could|happy to|let me|i plan to|i need to|i volunteer)\b",
    "someone_will": r"(?-i:^\W*(?!We\b|It\b|Th)[A-Z]\w+(?:,? (?:and |& )?[A-Z]\w+)*:? (?:to"
    r"|will) [a-z])",
    "someone_named": r"(?-i:^\W*\([A-Z][\w ,/]+\) [A-Z]|(?<!\w)@\w)",
    "will": r"(?:\bwill|['’]ll)\b",
    "requests": r"\b(?:please|(?:can|could|would|will) you|you(?:['’]ll| will| need to"
    r"| should))\b",
    "action": r"\b(?:action|todo|to-do|ai:|assigned|owner|responsible)\b|\[ \]",
    "chore": r"\b(?:follow(?:ing)? up|reach out|look into|take a look|write|draft|send|e-?mail"
    r"|ping|file|open an?|create|update|review|check|contact|ask|prepare|post|schedule|work on)\b",
    "deadline": r"\b(?:by|before|until|after) (?:the )?(?:next|end|this|call|meeting|\w+day"
    r"|tomorrow)|\b(?:next|this) (?:week|time|meeting|call|month)\b|\b(?:tomorrow|offline"
    r"|async)\b",
    "hedges": r"\b(?:maybe|perhaps|might|could|probably|i guess|i wonder|not sure"
    r"|don['’]t know)\b",
    "supposes": r"\b(?:if|would|whether|unless)\b|['’]d\b",
    "opines": r"\bi (?:\w+ )?(?:think|feel|believe|prefer|like|agree|disagree|worry)\b",
    "suggests": r"\b(?:propos\w+|suggest\w*|recommend\w*|idea|how about|what about)\b",
    "explains": r"\b(?:because|since|so that|reason|means|in order to|problem|concern\w*)\b",
    "housekeeping": r"\b(?:screen|hear me|mic|muted?|get started|agenda|move on|moving on"
    r"|next (?:one|up|item|topic|slide)|go ahead,|thanks?|welcome|hello|hi|bye|sorry|chat|minutes"
    r"|floor)\b",
    "moves_on": r"^\W*(?:(?:okay|ok|so|and|right|alright|then),? )*(?:next\b|now,? the\b|on \w+,"
    r"|(?:the )?(?:second|third|last|next|other) (?:item|topic|thing|one))"
    r"|\bmov(?:e|ing) on\b|\bone more thing\b|\bby the way\b",
    "schedules": r"^\W*(?:the )?next (?:meeting|call)\b",
    "leans": r"^\W*(?:(?:and|so|but|yeah),? )*(?:it|that|this|they|these|those|he|she|which)\b",
    "trails": r"(?:…|\.\.\.|[^.!?)\W])$",
    "number": r"\d",
    "address": r"https?://|www\.",
}
_HEADINGS = {
    "under_decisions": r"\b(?:conclusions?|resolutions?|decisions?|motions?|agreed)\b",
    "under_actions": r"\b(?:actions?|to-? ?dos?|next steps|tasks|follow-? ?ups?)\b",
    "under_formalities": r"\b(?:attend\w+|present|participants|apologies|agenda|links|invited"
    r"|regrets|scribes?|guidelines|housekeeping|upcoming|future meetings)\b",
}
PROMISES = frozenset({"i_will", "i_can", "someone_will", "someone_named"})
TENTATIVE = frozenset({"hedges", "suggests", "supposes", "we_can"})
OUTCOMES = frozenset({"settled", "minuted", "lets"})
_ASSENT = re.compile(
    r"\W*(?:yes|yeah|yep|okay|ok|sure|sounds good|agreed?|great|perfect|\+1)\b", re.I
)

# Talk is full of them, whatever it is about.
EMPTY_WORDS = frozenset(
    terms(
        """yeah yes yep okay ok oh well right just like really actually basically maybe know think
        mean guess thing things stuff something anything kind sort lot bit going gonna go get got
        want wanna say said see make one not no don didn doesn isn wasn re ve ll m d now here very
        more much good great sure thanks thank let us need way probably still even other only up
        down over might must cause anyway come take put look use point people time little back bye
        meeting whoever hello hi morning everyone question questions around"""
    )
)


def _compiled(patterns: dict[str, str]) -> dict[str, re.Pattern[str]]:
    return {name: re.compile(pattern, re.IGNORECASE) for name, pattern in patterns.items()}


_IN_SENTENCES, _IN_HEADINGS = _compiled(_CUES), _compiled(_HEADINGS)


@lru_cache(maxsize=8192)
def cues_in(sentence: str) -> tuple[str, ...]:
    return tuple(name for name, cue in _IN_SENTENCES.items() if cue.search(sentence))


@lru_cache(maxsize=512)
def cues_over(heading: str) -> tuple[str, ...]:
    return tuple(name for name, cue in _IN_HEADINGS.items() if cue.search(heading))


def assents(sentence: str) -> bool:
    return bool(_ASSENT.match(sentence))


def is_housekeeping(sentence: str) -> bool:
    """As "Can you hear me?" and "I'll share my screen" are."""
    return len(set(terms(sentence)) - EMPTY_WORDS) <= 2 and "housekeeping" in cues_in(sentence)


def is_small_talk(sentence: str) -> bool:
    return EMPTY_WORDS.issuperset(terms(sentence)) or is_housekeeping(sentence)
