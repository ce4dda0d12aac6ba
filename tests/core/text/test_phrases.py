import pytest

from chronotale.core.text.phrases import PhraseMatcher, compiled, expand, words_of

CHOICES = {"be": "is|has been"}
PATTERNS = ["not", "({be}|) not (been|) ruled out", "has not been excluded", "has not yet to go", "[ ? ]"]
MATCHER = PhraseMatcher(((compiled(each, CHOICES), each) for each in PATTERNS), passed_over=["yet", "also"])


def test_a_pattern_stands_for_each_of_its_choices():
    assert expand("({be}|) held", CHOICES) == {"is held", "has been held", " held"}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("It is not ruled out, not at all", ["is not ruled out", "not"]),
        ("It is also not ruled out", ["is also not ruled out"]),
        ("It has not yet been excluded", ["has not yet been excluded"]),
        ("It is not yet also yet ruled out", ["not"]),
        ("gout (?)", ["( ? )"]),
    ],
)
def test_the_longest_phrase_wins(text, found):
    words = words_of(text)
    assert [" ".join(words[start:end]) for start, end, _ in MATCHER.find(words)] == found
