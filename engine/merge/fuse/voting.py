"""Which value of a field wins. Among values of equal standing, a site counts as far as it agrees with the others."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.arrays import Array, best, combine, compact, group_sums, hash_strings, label
from untemplate.schemas.fields import Field

# A site that is wrong picks one of about this many wrong values, so two wrong sites seldom agree.
WRONG_VALUES = 10
# Every site starts as if it had agreed 4 times in 5, so that a few comparisons cannot make or break it.
PRIOR_AGREED, PRIOR_COMPARED = 4, 5
LEAST_WEIGHT = 0.1
ROUNDS = 10
# Weights drift a little every night. Votes that are closer than this tie, so that the drift changes no value.
TIED_VOTES = 1.0
# The lengths of "2010", "2010-01" and "2010-01-27".
DATE_PRECISIONS = (4, 7, 10)
# From this length, a text that ends within a word of another was cut short. Ann is no cut of Anna.
LEAST_CLIPPED = 20


@dataclass(frozen=True)
class Claims:
    """The cells that records, or their children, give for one field. Each array has a row for each."""

    subject: Array  # the entity or merged child
    site: Array
    cell: Array  # a hash
    texts: pa.Table  # value, key and currency of the cell's first fact
    size: Array  # the length of its keys
    is_corrected: Array  # by a reviewer
    preference: Array  # of its site; higher is better
    is_fresh: Array
    is_confirmed: Array  # its rule is no guess
    is_row: Array  # of a list, joined to the page that it links to
    confidence: Array

    def __getitem__(self, rows: Array) -> "Claims":
        return Claims(*(column.take(rows) for column in vars(self).values()))


def vote_weight(agreement: Array) -> Array:
    return np.asarray(np.maximum(np.log(WRONG_VALUES * agreement / (1 - agreement)), LEAST_WEIGHT).round(1))


def elect(claims: Claims, field: Field, weight: Array) -> tuple[Array, Array]:
    """The claim that each subject takes, and whether each claim agrees with that one. `weight` goes by site."""
    is_taken = group_sums(claims.subject) == 1
    agrees, contested = np.ones(len(is_taken), bool), np.flatnonzero(~is_taken)
    claims = claims[contested]
    cell, is_whole = _unclipped(claims, field)
    stands, winner = (
        np.ones(len(contested), bool),
        np.full(len(is_taken) and int(claims.subject.max(initial=0)) + 1, -1),
    )
    for ballot in _ballots(claims, field, cell):
        voters = np.flatnonzero(stands & (ballot != 0))
        elected = voters[_winners(claims[voters], ballot[voters], is_whole[voters], weight, field)]
        winner[claims.subject[elected]] = elected
        stands[voters] = ballot[voters] == ballot[winner[claims.subject[voters]]]
    is_taken[contested[winner[winner >= 0]]], agrees[contested] = True, stands
    return np.flatnonzero(is_taken), agrees


def _ballots(claims: Claims, field: Field, cell: Array) -> list[Array]:
    """What each claim votes for, round by round; 0 abstains.

    Dates elect a year, then a month, then a day. Amounts elect a currency first.
    """
    if field.type == "money":
        return [_currencies(claims), cell]
    if field.type != "date" or field.many:
        return [cell]
    index, keys = compact(claims.texts["key"])
    lengths = np.asarray(pc.utf8_length(keys))
    return [((compact(pc.utf8_slice_codeunits(keys, 0, n))[0] + 1) * (lengths >= n))[index] for n in DATE_PRECISIONS]


def _currencies(claims: Claims) -> Array:
    return np.asarray(hash_strings(claims.texts["currency"]) * np.asarray(pc.not_equal(claims.texts["currency"], "")))


def _winners(claims: Claims, ballot: Array, is_whole: Array, weight: Array, field: Field) -> Array:
    """The winning claim of each subject."""
    subject, option, voice = (
        claims.subject,
        label(combine(claims.subject, ballot)),
        label(combine(claims.subject, claims.site)),
    )
    standing = (
        claims.is_corrected * (1 << 20)
        + claims.preference * 8
        + claims.is_fresh * 4
        + is_whole * 2
        + claims.is_confirmed
    )
    # A site has one vote, which its best claims share. A page is better than the rows that link to it.
    rank = standing * 2 + ~claims.is_row
    has_say = rank == _most(voice, rank)
    votes = group_sums(option, has_say * weight[claims.site] / group_sums(voice, has_say))
    runs = has_say & (standing == _most(subject, standing))
    runs &= votes > _most(subject, votes * runs) - TIED_VOTES
    rows = np.flatnonzero(runs)
    size = claims.size * (field.many or field.type == "text")
    ties = (claims.confidence.round(1), size, -claims.site, claims.cell >> 12)
    return np.asarray(rows[best(subject[rows], *(merit[rows] for merit in ties))])


def _most(groups: Array, merit: Array) -> Array:
    """For each row, the highest merit in its group. No merit is negative."""
    most = np.zeros(int(groups.max(initial=-1)) + 1, merit.dtype)
    np.maximum.at(most, groups, merit)
    return np.asarray(most[groups])


def _unclipped(claims: Claims, field: Field) -> tuple[Array, Array]:
    """Each claim's cell, or that of the whole text if it was cut short, and whether it is whole."""
    cell, is_whole = claims.cell.copy(), np.ones(len(claims.cell), bool)
    if field.type != "text" or field.many:
        return cell, is_whole
    trails_off = np.asarray(pc.match_substring_regex(claims.texts["value"], r"(\.\.\.|…)[\])»]?\s*$"))
    order = np.asarray(
        pc.sort_indices(
            pa.table({"s": claims.subject, "k": claims.texts["key"]}), [("s", "ascending"), ("k", "ascending")]
        )
    )
    # In this order, a key that starts with another comes right after it.
    following = np.searchsorted(option := label(combine(claims.subject, cell)[order]), option, "right")
    short, long = order[following < len(order)], order[following[following < len(order)]]
    may_be = (claims.subject[short] == claims.subject[long]) & (claims.size[long] > claims.size[short])
    may_be &= trails_off[short] | (claims.size[short] >= LEAST_CLIPPED)
    short, long = short[may_be][::-1], long[may_be][::-1]
    texts = (claims.texts[name].take(rows).to_pylist() for name in ("key", "value") for rows in (short, long))
    for row, other, start, key, cut, text in zip(short.tolist(), long.tolist(), *texts, strict=True):
        if key.startswith(start) and (trails_off[row] or _ends_within_word(cut, text)):
            cell[row], is_whole[row] = cell[other], False
    return cell, is_whole & ~trails_off


def _ends_within_word(cut: str, text: str) -> bool:
    return text.casefold().startswith(cut.casefold()) and text[len(cut) - 1 : len(cut) + 1].isalpha()


def _contests(claims: Claims, field: Field) -> tuple[Array, Array, Array, Array]:
    """For each claim that another site could contradict: its site, share of the site's vote, contest and option."""
    claims = claims[np.flatnonzero(group_sums(claims.subject) > 1)]
    ballot, contest = _ballots(claims, field, _unclipped(claims, field)[0])[-(field.type == "money")], claims.subject
    if field.type == "money":  # amounts in different currencies are not in conflict; one without any joins the others
        currency = _currencies(claims)
        contest = label(combine(contest, np.where(currency != 0, currency, _most(contest, currency))))
    share = 1 / group_sums(label(combine(contest, claims.site)))
    rows = np.flatnonzero(group_sums(contest, share) > 1.5)
    return claims.site[rows], share[rows], contest[rows], label(combine(contest[rows], ballot[rows]))


def count_agreement(claims: Claims, field: Field, sites: int) -> tuple[Array, Array]:
    """For each site, the subjects for which another has the field too, and those where one has the same value."""
    site, share, _, option = _contests(claims, field)
    seconded = group_sums(option) > group_sums(label(combine(option, site)))
    return np.bincount(site, share, sites).astype(float), np.bincount(site, share * seconded, sites).astype(float)


def estimate_agreement(claims: Claims, field: Field, sites: int) -> Array:
    """Measure sites against the consensus and the consensus by the sites' weights, in turn."""
    site, share, contest, option = _contests(claims, field)
    contest_of_option, compared = contest[best(option)], np.bincount(site, share, sites)
    agreement = np.full(sites, PRIOR_AGREED / PRIOR_COMPARED)
    for _ in range(ROUNDS):
        votes = np.bincount(option, share * vote_weight(agreement)[site]).astype(float)
        odds = np.exp(votes - _most(contest_of_option, votes))
        belief = odds / group_sums(contest_of_option, odds)
        agreement = (np.bincount(site, share * belief[option], sites) + PRIOR_AGREED) / (compared + PRIOR_COMPARED)
    return np.asarray(agreement.round(6))
