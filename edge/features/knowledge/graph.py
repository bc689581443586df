"""The knowledge graph: heat, its three kinds of change, their signs, and edges between signs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from statistics import fmean

from msgspec import Struct, structs

from edge.common.config.knowledge_file import Concomitant, Observer, Relation, SignEntry
from edge.common.types.errors import UserError

# With "include", which joins heat to each change, these are the paper's nine relation types.
CHANGE_BY_RELATION: dict[Relation, str] = {
    "motor_behaviour": "behaviour",
    "vocal_performance": "behaviour",
    "other_behaviour": "behaviour",
    "external_signs": "appearance",
    "internal_signs": "appearance",
    "temperature": "physiology",
    "hormones": "physiology",
    "other_compounds": "physiology",
}
# The paper's thresholds. They are also the defaults for values that the paper does not report.
MIN_SUPPORT = 0.03
MIN_CONFIDENCE = 0.7


class Sign(Struct, frozen=True):
    name: str
    # The display name, in plain language.
    label: str
    relation: Relation
    observed_by: Observer = "eye"
    support: float | None = None
    synonyms: tuple[str, ...] = ()

    @property
    def change(self) -> str:
        return CHANGE_BY_RELATION[self.relation]

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.name, self.label, *self.synonyms)


class KnowledgeGraph:
    """An immutable set of signs and concomitant edges, with lookup by name, label or synonym."""

    def __init__(self, signs: Iterable[Sign] = (), edges: Iterable[Concomitant] = ()) -> None:
        self.signs = {sign.name: sign for sign in signs}
        self._name_by_term = _index_terms(self.signs.values())
        # If a source defines an edge more than once, the last definition wins.
        latest = {(frozenset(e.given), e.then, e.source): self._normalize_edge(e) for e in edges}
        self.edges = tuple(latest.values())

    def with_signs(self, entries: Mapping[str, SignEntry]) -> "KnowledgeGraph":
        added = [_merge_sign(name, entry, self.signs.get(name)) for name, entry in entries.items()]
        return KnowledgeGraph((self.signs | {s.name: s for s in added}).values(), self.edges)

    def with_edges(self, edges: Iterable[Concomitant]) -> "KnowledgeGraph":
        return KnowledgeGraph(self.signs.values(), [*self.edges, *edges])

    def resolve_known_names(self, texts: Iterable[str]) -> set[str]:
        """Resolve names, labels or synonyms to sign names, skipping unknown texts."""
        return {name for text in texts if (name := self._name_by_term.get(_normalize_term(text)))}

    def resolve_name(self, text: str) -> str:
        """Resolve a name, label or synonym to a sign name. Raises UserError if unknown."""
        if name := self._name_by_term.get(_normalize_term(text)):
            return name
        suggestions = self.search_signs(text)
        hint = (
            f"Did you mean {suggestions[0].name}?"
            if suggestions
            else "`penside knowledge show` lists them."
        )
        raise UserError(f"{text!r} is not a known sign. {hint}")

    def search_signs(self, text: str) -> list[Sign]:
        """Return the signs with a term that contains `text` or, if none, the fuzzy matches."""
        query = _normalize_term(text)
        terms = [term for term in self._name_by_term if query in term]
        terms = terms or get_close_matches(query, self._name_by_term, cutoff=0.7)
        return [
            self.signs[name] for name in dict.fromkeys(self._name_by_term[term] for term in terms)
        ]

    def get_edges(self, name: str) -> list[Concomitant]:
        return [edge for edge in self.edges if name in edge.signs]

    def list_visible_signs(self) -> list[str]:
        """Return the signs that a person can observe and enter, most informative first."""
        return [sign.name for sign in self.signs.values() if sign.observed_by == "eye"]

    def propose_signs(self, present: Iterable[str], max_count: int = 3) -> list[str]:
        """Return visible signs to check next, ranked by the confidence of edges from `present`."""
        observed = set(present)
        confidence_by_name = dict.fromkeys(self.list_visible_signs(), 0.0)
        for edge in self.edges:
            if edge.then in confidence_by_name and observed.issuperset(edge.given):
                confidence_by_name[edge.then] = max(
                    confidence_by_name[edge.then], edge.confidence or MIN_CONFIDENCE
                )
        return sorted(
            (n for n in confidence_by_name if n not in observed),
            key=lambda n: -confidence_by_name[n],
        )[:max_count]

    def compute_weights(self, names: Sequence[str], *, use_lift: bool = True) -> list[float]:
        """Return support × mean edge lift per sign, normalized to sum to 1 (equation 5)."""
        products = [
            (self.signs[name].support or MIN_SUPPORT)
            * (self._compute_mean_lift(name) if use_lift else 1)
            for name in names
        ]
        return [product / sum(products) for product in products]

    def _compute_mean_lift(self, name: str) -> float:
        return fmean([edge.lift for edge in self.get_edges(name) if edge.lift] or [1.0])

    def _normalize_edge(self, edge: Concomitant) -> Concomitant:
        given = tuple(sorted({self.resolve_name(name) for name in edge.given}))
        then = self.resolve_name(edge.then)
        if then in given:
            raise UserError(f"an edge leads from {then} to itself. Name another sign.")
        return edge.model_copy(update={"given": given, "then": then})


def _normalize_term(term: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", term.casefold()))


def _index_terms(signs: Iterable[Sign]) -> dict[str, str]:
    names: dict[str, str] = {}
    for sign in signs:
        for term in sign.terms:
            if not _normalize_term(term):
                raise UserError(f"signs.{sign.name}: {term!r} has no letter or digit. Remove it.")
            owner = names.setdefault(_normalize_term(term), sign.name)
            if owner != sign.name:
                raise UserError(f"{term!r} names both {owner} and {sign.name}. Keep one.")
    return names


def _merge_sign(name: str, entry: SignEntry, existing: Sign | None) -> Sign:
    if existing is None:
        if entry.relation is None:
            raise UserError(
                f"signs.{name}: a new sign needs a relation: {', '.join(CHANGE_BY_RELATION)}"
            )
        existing = Sign(name, name.replace("_", " "), entry.relation)
    # Retain a replaced label (after a translation, for example) as a synonym.
    replaced = (existing.label,) if entry.label and existing.label != name.replace("_", " ") else ()
    synonyms = tuple(dict.fromkeys((*existing.synonyms, *replaced, *entry.synonyms)))
    return structs.replace(existing, **entry.model_dump(exclude_none=True) | {"synonyms": synonyms})
