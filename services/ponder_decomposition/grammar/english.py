"""The everyday English that the local planner knows. Nothing here belongs to a domain."""

import re


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


QUESTION_WORDS = _words("who whom whose what which when where why how")
AUXILIARIES = _words(
    "is are was were be been do does did has have had can could will would should may might must"
)
PREPOSITIONS = _words(
    "in on at of for from to by with after before under over about as into during between "
    "among within"
)
REQUESTS = _words(
    "explain describe show list give tell summarize summarise outline compare contrast provide "
    "define discuss find name identify include suggest recommend"
)
TASKS = _words(
    """add cancel configure connect convert create delete deploy disable download enable generate
    install migrate remove rename reset restore run send set uninstall upgrade upload use"""
)
VERBS = _words(
    """accept act add announce appear arrive attend base bear beat become begin belong border break
    bring build buy call cause change choose claim close coach collect come compete compose consider
    contain cost cover create declare defeat define depend design destroy develop die direct
    discover draw earn elect employ end enter establish fall feature fight find finish flow follow
    form found gain get give go govern graduate grow handle happen head help hold host include
    invent issue join keep kill know launch lead leave lie live locate lose maintain make manage
    marry mean meet move need occur offer open operate own paint pass pay perform play produce
    provide publish reach read receive record release remain replace report represent require
    retire return rule run say see sell send serve share show sign sing speak stand star start stay
    stop store study succeed support take teach tell think travel use visit voice want win work
    write"""
)
PAST_FORMS = _words(
    """became began begun born bought brought built came chose chosen drawn drew fell fought found
    gave given gone got grew held kept knew known led left lost made meant met paid ran said sang
    saw seen sent set shot shown sold spoke spoken stood sung taken taught thought told took went
    won written wrote"""
)
PEOPLE = _words(
    """father mother parent son daughter child brother sister sibling husband wife spouse partner
    girlfriend boyfriend person man woman one individual artist actress architect president king
    queen monarch chair chairman head chief coach host captain boss ceo cto cfo lead employee
    politician musician character member star student"""
)
PLACES_AND_BODIES = _words(
    """city town village county state province region country nation capital continent island river
    place birthplace hometown location territory district area headquarters home source origin
    company firm team club band group party label league school university college network
    organisation organization agency body department studio language series sequel"""
)
# Nouns that are always about something else, which a later part of a question leaves unsaid.
FACETS = _words(
    """example practice pitfall benefit advantage disadvantage drawback risk step limit limitation
    option alternative case use history purpose cost feature tip mistake tradeoff off con pro
    requirement code detail reason implication configuration setting syntax usage"""
)
# A relative as the chain of nearer ones that leads to them.
KIN = {
    "paternal grand(father|mother)": r"father \1",
    "maternal grand(father|mother)": r"mother \1",
    "grand(father|mother|parent)": r"parent \1",
    "grand(son|daughter|child)": r"child \1",
    "(father|mother|brother|sister|sibling|parent)-in-law": r"spouse \1",
    "(?:son|daughter|child)-in-law": "child spouse",
    "step-?mother": "father wife",
    "step-?father": "mother husband",
    "uncle": "parent brother",
    "aunt": "parent sister",
}
# Ways in which a text tends to say what a question asks. Each word of a row stands for the others.
PARAPHRASES = [
    row.split()
    for row in """spouse married wife husband
    child son daughter
    sibling brother sister
    birthplace born
    died death
    founded established formed created
    author written wrote
    performer singer recorded
    headquartered based headquarters
    employer worked
    studied educated graduated
    owner owned
    boss manager supervisor
    buy purchase acquire
    cost price fee
    salary pay wage
    holiday vacation leave
    delete remove erase
    start begin launch
    stop end cancel
    error failure fault
    fix repair resolve
    settings configuration options
    biggest largest
    allowed permitted""".splitlines()
]


def any_of(options: frozenset[str]) -> str:
    """A regular expression for one of these words."""
    return f"(?:{'|'.join(sorted(options, key=lambda word: (-len(word), word)))})"


def is_doer(noun: str) -> bool:
    """Someone who does something is mostly an -er, an -or or an -ist."""
    return bool(re.fullmatch(r"[a-z-]{3,}(?:er|or|ist)", noun)) and noun not in _NOT_DOERS


def is_person(noun: str) -> bool:
    return noun in PEOPLE or is_doer(noun)


def is_entity(noun: str) -> bool:
    """Whether "the NOUN of X" is something with a name of its own, which can be looked up."""
    return is_person(noun) or noun in PLACES_AND_BODIES


def is_past(word: str) -> bool:
    return word in PAST_FORMS or (len(word) > 3 and word.endswith("ed") and word[-3] != "e")


def is_verb(word: str) -> bool:
    third_person = word.endswith("s") and not VERBS.isdisjoint((word[:-1], word[:-2]))
    return word in AUXILIARIES or word in VERBS or third_person or is_past(word)


_NOT_DOERS = _words(
    """number order matter power water river border center color error factor sector quarter chapter
    letter paper answer other former latter layer header folder buffer cluster parameter behavior
    identifier transfer remainder diameter disaster winter summer gender corner tower floor interior
    exterior honor flavor vector list checklist server container offer fewer older younger earlier
    later higher lower longer shorter larger smaller bigger greater taller newer faster
    adapter browser connector converter debugger decorator filter formatter handler installer linter
    logger parser placeholder processor resolver router scheduler separator serializer timer
    wrapper"""
)
