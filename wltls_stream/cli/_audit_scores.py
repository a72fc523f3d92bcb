"""How doubtful a row's labels are, given the probabilities of a model that has not learned the row."""

from collections import Counter
from collections.abc import Iterator, Mapping
from heapq import nlargest
from typing import NamedTuple

Labels = tuple[str, ...]  # A classifier's row has one. No label is empty.


class Doubt(NamedTuple):
    labels: Labels
    score: float  # It is at most 1, and above 0 if another label is likelier than one of the row's.
    suggested: Labels


def score(p_rival: float, p_own: float, own_share: float) -> float:
    """Return the rival's lead, discounted as far as the example fits its own label better than a random row would.

    Without the discount, right labels of classes that overlap would crowd out the labels that do not fit at all.
    """
    return (p_rival - p_own) * own_share / (own_share + p_own) if p_own > 0 else p_rival


def doubts(
    copies: Mapping[Labels, int], probabilities: dict[str, float], shares: Mapping[str, float], has_tags: bool
) -> Iterator[Doubt]:
    """Judge each labelling of one example. `copies` says how many rows have each, and `shares` how common a label is.

    Copies that all agree may be one mistake that was copied, so the model alone judges them. If they disagree, each
    other copy is a vote that counts as much as the model.
    """
    votes = Counter[str]()
    for labels, n_rows in copies.items() if len(copies) > 1 else ():
        votes.update(dict.fromkeys(labels, n_rows))
    n_voters, own_vote = (sum(copies.values()), 1) if len(copies) > 1 else (1, 0)
    totals = {label: probabilities.get(label, 0) + votes[label] for label in [*probabilities, *votes]}
    best = nlargest(max(map(len, copies)) + 1, totals, key=totals.__getitem__)
    for labels in copies:
        if (rival := next((label for label in best if label not in labels), None)) is None:
            continue
        own = {label: (totals.get(label, 0) - own_vote) / n_voters for label in labels}
        p_rival = totals[rival] / n_voters
        changes = [(score(p_rival, own[label], shares[label]), label) for label in labels]
        if has_tags:  # To add the rival as a tag is to replace its absence.
            changes.append((score(p_rival, 1 - p_rival, 1 - shares[rival]), ""))
        highest, replaced = max(changes)
        yield Doubt(labels, highest, (*(label for label in labels if label != replaced), rival))
