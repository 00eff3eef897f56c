"""An organisation whose documents are written in words of their own, and who may read each.

It changes the server and this model of it together, so the model says which words are secret.
"""

from dataclasses import dataclass, field

from tests.support import harbour
from tests.support.organisations import GROUPS, MEMBERS, Organisation

COLLECTIONS = ("default", "annex")
THINGS = ("lighthouse", "observatory", "aqueduct")
PRINCIPALS = [*(f"user:{user}" for user in MEMBERS), *(f"group:{group}" for group in GROUPS)]


@dataclass
class Paper:
    id: str
    collection: str
    title: str
    text: str
    secrets: list[str]
    question: str  # which it helps to answer, in words that are no secret
    readers: list[str] | None = None
    present: bool = False
    passage_id: str = ""


@dataclass
class Member:
    name: str
    groups: set[str] = field(default_factory=set)
    runs: list[dict] = field(default_factory=list)
    typed: set[str] = field(default_factory=set)  # words that only they have used


class Team:
    def __init__(self, organisation: Organisation, random):
        self.organisation, self.random = organisation, random
        self.members = [Member(name, {random.choice(GROUPS)}) for name in MEMBERS]
        self.admin = Member("admin")
        self.collection_readers = dict.fromkeys(COLLECTIONS)
        self.papers, self.history, self.job_ids = [], [], []
        self._coined = set()
        manager, *rooms = harbour.DOCUMENTS
        self._send("POST", "documents", json={"documents": rooms})
        secrets = ["manager", "varga", "bergen"]
        self._add(Paper("staff", "default", "", manager["text"], secrets, harbour.QUESTION))
        for thing in THINGS:
            self._write_about(thing)

    def coin(self):
        """A word that no one could guess, and that no stemmer shortens."""
        while True:
            word = "".join(map(self.random.choice, ["bdgkptvz", "aou"] * 4)) + "k"
            if word not in self._coined:
                self._coined.add(word)
                return word

    def key_of(self, member):
        return self.organisation.key("+".join([member.name, *sorted(member.groups)]))

    def may_read(self, member, paper):
        own = {f"user:{member.name}", *(f"group:{group}" for group in member.groups)}
        lists = (self.collection_readers[paper.collection], paper.readers)
        admitted = all(readers is None or own & set(readers) for readers in lists)
        return paper.present and (admitted or member is self.admin)

    def words_for(self, member):
        """The documents' secret words that they may see, and all that they may not."""
        allowed = {
            w for paper in self.papers if self.may_read(member, paper) for w in paper.secrets
        }
        others = [] if member is self.admin else [m for m in self.members if m is not member]
        every = {word for paper in self.papers for word in paper.secrets}
        return allowed, (every - allowed).union(*(other.typed for other in others))

    def set_a_documents_readers(self):
        self.set_readers(self._any_paper(), self._any_readers())

    def set_readers(self, paper, readers):
        paper.readers = readers
        path = f"documents/{paper.id}/readers?collection={paper.collection}"
        self._send("PUT", path, json={"readers": paper.readers})

    def set_a_collections_readers(self):
        closed = [name for name, readers in self.collection_readers.items() if readers is not None]
        name = closed[0] if closed else self.random.choice(COLLECTIONS)
        readers = self.collection_readers[name] = None if closed else self._any_readers()
        self._send("PUT", f"collections/{name}/readers", json={"readers": readers})

    def move_a_member(self):
        member = self.random.choice(self.members)
        member.groups ^= {self.random.choice(GROUPS)}
        self.history.append(f"{member.name} is in {sorted(member.groups)}")

    def delete_and_reuse_the_ids(self):
        """The new documents are open to all, which must not bring back the old ones' words."""
        thing = self.random.choice(THINGS)
        for paper in self.papers:
            if paper.present and paper.id.startswith(thing):
                paper.present = False
                how = {"collection": paper.collection, "purge": self.random.random() < 0.3}
                self._send("DELETE", f"documents/{paper.id}", params=how)
        self._write_about(thing)

    def _write_about(self, thing):
        """Two documents, where only a name leads from the first to the second."""
        name, town, *titles = (self.coin() for _ in range(4))
        collection = COLLECTIONS[THINGS.index(thing) % 2]
        question = f"Where was the designer of the {thing} born?"
        texts = {
            thing: (f"The {thing} was designed by {name.title()}.", [name]),
            f"{thing}-designer": (f"{name.title()} was born in {town.title()}.", [name, town]),
        }
        for title, (key, (text, secrets)) in zip(titles, texts.items(), strict=True):
            self._add(Paper(key, collection, title.title(), text, [title, *secrets], question))

    def _add(self, paper):
        paper.present = True
        self.papers.append(paper)
        paper.secrets.append(label := self.coin())
        document = {"id": paper.id, "title": paper.title, "text": paper.text}
        batch = [document | {"metadata": {"label": label}}]
        job = self._send(
            "POST", "documents", json={"collection": paper.collection, "documents": batch}
        )
        self.job_ids.append(job.json()["id"])
        own = {"query": paper.text, "collections": [paper.collection], "documentIds": [paper.id]}
        paper.passage_id = self._send("POST", "search", json=own).json()["results"][0]["id"]

    def _any_paper(self):
        return self.random.choice([paper for paper in self.papers if paper.present])

    def _any_readers(self):
        count = self.random.choice([None, 0, 1, 1, 1, 2])
        return None if count is None else self.random.sample(PRINCIPALS, count)

    def _send(self, method, path, **request):
        if method != "POST":
            self.history.append(f"{method} {path} {request}")
        with self.organisation.http("admin") as http:
            return http.request(method, f"/api/{path}", **request).raise_for_status()
