import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from untemplate.engine.page.document import parse
from untemplate.engine.prose.spans import LONGEST_TEXT, tokenised
from untemplate.engine.prose.text import LONGEST_SENTENCE, passages, sentences
from untemplate.engine.values.texts.tokens import tokens


def test_running_text_leaves_out_menus_labels_links_and_footnotes():
    page = """<nav>Home and other places</nav><h1>Ada Mary Stone</h1><div>Born:</div>
        <div>She was <b>born</b> in <a href=x>Leeds</a>.<sup>[1]</sup><p>A block inside it.</p>She left <del>not</del>
        early.<br>生于杭州<script>var a = b + c</script></div><p><a href=y>Read the next one</a></p>"""
    assert passages(parse(page)) == ["She was born in Leeds.", "A block inside it.", "She left early.", "生于杭州"]


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. J. Stone died in St. Ives on 3 Aug. 1751.", "She was 3.5 years old, i.e. young."],
        ['He said "no."', "Then (c. 1904) he left!", "Élise stayed."],
    ],
)
def test_abbreviations_end_no_sentence(expected):
    assert list(sentences(" ".join(expected))) == expected


def test_chinese_sentences_end_after_their_closing_quote():
    assert list(sentences("他说：“面积89.5平。”真的吗？是")) == ["他说：“面积89.5平。”", "真的吗？", "是"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("aB1 .,-'。，生於e\u0301²ﬁ", max_size=30), st.sampled_from([1, 60]))
def test_sentences_and_tokens_lose_nothing(piece, repeats):
    found = list(sentences(piece * repeats))
    assert all(sentence in piece * repeats and len(sentence) <= LONGEST_SENTENCE for sentence in found)
    pieces = [sentence[token.start : token.end] for sentence in found for token in tokens(sentence)]
    assert "".join(pieces) == (piece * repeats).replace(" ", "")


def test_text_past_the_limit_is_left_with_a_warning(caplog):
    with caplog.at_level(logging.WARNING):
        text = tokenised(["Supercalifragilistic expialidocious words."] * 100_000)
    assert LONGEST_TEXT - 50 < sum(len(sentence.text) for sentence in text) <= LONGEST_TEXT
    assert "first 50000 characters" in caplog.text


def test_an_abbreviation_is_one_word():
    assert [(token.text, token.joined) for token in tokens("a Litt.D.")] == [
        ("a", False),
        ("litt.", False),
        ("d.", True),
    ]
