import math
import random

import pytest
from catalogue import CITIES, books, page, word
from hypothesis import given, settings
from hypothesis import strategies as st

import untemplate
from untemplate.engine.learn import Options, learn_wrapper
from untemplate.engine.tables import to_seeds
from untemplate.engine.values.taxonomy import A_PATH, B_DEPTH, Taxonomy, sense_similarity
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page
from untemplate.tasks.learn.seeds import is_certain

TAXONOMY = Taxonomy()
FIELDS = {"title": Field(), "author": Field(), "isbn": Field(type="id"), "publisher": Field()}
KNOWN, UNKNOWN = books(60)[:30], books(60)[30:]


def test_two_senses_score_by_path_and_depth():
    score = sense_similarity(("a", "b", "c"), ("a", "b"))
    assert score == pytest.approx(math.exp(-A_PATH * 1) * math.tanh(B_DEPTH * 2.5))


@pytest.mark.parametrize(
    ("label", "same", "other"),
    [("Tel.", "联系电话", "传真"), ("Phone number", "Tel.", "Order number"), ("功能主治", "適應症", "用法用量")],
)
def test_labels_that_mean_the_same_score_highest(label, same, other):
    assert TAXONOMY.similarity(label, same) > max(0.55, TAXONOMY.similarity(label, other))


@settings(derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from(["tel", "价格", "Name", "zorp", "的", "13", ":"])).map(" ".join)] * 2)
def test_similarity_is_symmetric_and_bounded(one, other):
    assert 0 <= TAXONOMY.similarity(one, other) == pytest.approx(TAXONOMY.similarity(other, one))
    assert TAXONOMY.similarity(one, other) <= 1


def test_users_extend_or_replace_the_taxonomy(tmp_path):
    file, senses = tmp_path / "senses.toml", '[senses]\n"contact.channel.telephone" = ["Fernruf"]'
    file.write_text(senses)
    assert Taxonomy([file]).similarity("Fernruf", "Tel.") > 0.9
    file.write_text(f"replace = true\n{senses}")
    assert Taxonomy([file]).similarity("Phone", "Tel.") == 0
    file.write_text("senses = 3")
    with pytest.raises(untemplate.InputError, match=r"senses\.toml is not a taxonomy"):
        Taxonomy([file])


def render(record, labels):
    title, *values = record.values()
    rows = "".join(f"<dt>{label}</dt><dd>{value}</dd>" for label, value in zip(labels, values, strict=True))
    return page(title, f"<h1>{title}</h1><dl>{rows}</dl>")


def guess(records, shown, **options):
    site = [Page(str(n), render(record, shown)) for n, record in enumerate(records)]
    return learn_wrapper(site, to_seeds(KNOWN, FIELDS), FIELDS, Options(**options))


def test_a_site_with_no_known_record_gets_less_certain_rules():
    labels = ["作者", "书号", "出版社"]
    spec = guess(UNKNOWN, labels)
    assert [untemplate.Wrapper(spec).extract(render(book, labels)) for book in UNKNOWN] == [[b] for b in UNKNOWN]
    assert {rule.basis for _, rule in spec.rules} == {"meaning"}
    assert not any(is_certain(rule.basis, rule.confidence) for _, rule in spec.rules)
    assert spec.seeds_matched == 0


def test_labels_learned_on_other_sites_stand_in_for_the_taxonomy():
    labels = ["Kirjoittaja", "Tunnus", "Kustantaja"]
    elsewhere = {name: [label] for name, label in zip(["author", "isbn", "publisher"], labels, strict=True)}
    alone, helped = (
        {r.field: r.confidence for _, r in guess(UNKNOWN, labels, labels=known).rules} for known in ({}, elsewhere)
    )
    assert helped.keys() == FIELDS.keys()
    assert helped["author"] > alone.get("author", 0)


def test_a_site_about_something_else_gets_no_rules():
    def hotel(n):
        rng = random.Random(n)
        return {"name": f"Hotel {word(rng)}", "city": CITIES[n % 10], "code": str(10**5 + n), "owner": word(rng)}

    assert not guess(map(hotel, range(30)), ["City", "Reference", "Owner"]).rules
