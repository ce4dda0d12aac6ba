"""Annotations whose offsets were counted in another way than ours."""

import json
from dataclasses import replace

import pytest

from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span
from chronotale.pipelines.formats import read_corpus
from chronotale.pipelines.formats.offsets import aligned, moved, on_text

TEXT = "Café 😀😀\nDay one.\nA cough since Monday."
CRLF = TEXT.replace("\n", "\r\n")
WORDS = ("cough", "Monday")


def offsets(text, encoding):
    size = len("a".encode(encoding))
    starts = (len(text[: text.index(word)].encode(encoding)) // size for word in WORDS)
    return [(start, start + len(word), word) for start, word in zip(starts, WORDS, strict=True)]


def jsonl(text, marks):
    events = [{"start": start, "end": end, "text": word, "kind": "problem"} for start, end, word in marks]
    return {"n.jsonl": json.dumps({"id": "n", "text": text, "events": events})}


def brat(text, marks):
    lines = (f"T{start}\tProblem {start} {end}\t{word}\n" for start, end, word in marks)
    return {"n.txt": text, "n.ann": "".join(lines)}


def i2b2(text, marks):
    tags = "".join(
        f'<EVENT id="E{a}" start="{a}" end="{b}" text="{word}" type="PROBLEM"/>' for a, b, word in marks
    )
    root = "ClinicalNarrativeTemporalAnnotation"
    return {"n.xml": f"<{root}><TEXT><![CDATA[{text}]]></TEXT><TAGS>{tags}</TAGS></{root}>"}


def anafora(text, marks):
    """It quotes no words."""
    entities = "".join(
        f"<entity><id>{a}</id><span>{a},{b}</span><type>EVENT</type></entity>" for a, b, _ in marks
    )
    return {"n": text, "n.Temporal.ann.completed.xml": f"<data><annotations>{entities}</annotations></data>"}


def read(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content.encode())
    (document,) = read_corpus(folder, exact=True)
    return document


def marked(document):
    return tuple(document.text[slice(*event.span)] for event in document.events)


@pytest.mark.parametrize("form", [jsonl, brat, i2b2, anafora])
@pytest.mark.parametrize(
    ("text", "counted_in", "encoding", "cause"),
    [
        (TEXT, TEXT, "utf-16-le", "UTF-16"),
        (TEXT, TEXT, "utf-8", "UTF-8"),
        (CRLF, CRLF, "utf-16-le", "UTF-16"),
        (TEXT, CRLF, "utf-16-le", "CRLF"),
        (CRLF, TEXT, "utf-32-le", ""),
        (TEXT, "\ufeff" + TEXT, "utf-32-le", "byte order mark"),
    ],
)
def test_shifted_offsets_are_repaired(tmp_path, form, text, counted_in, encoding, cause):
    document = read(tmp_path, form(text, offsets(counted_in, encoding)))
    assert marked(document) == WORDS
    assert cause in document.recounted


@pytest.mark.parametrize("form", [jsonl, brat, i2b2])
def test_annotations_of_other_text_are_refused_without_quoting_it(tmp_path, form):
    with pytest.raises(ChronotaleError, match="quotes other words") as refusal:
        read(tmp_path, form(TEXT.replace("one", "seventeen"), offsets(TEXT, "utf-32-le")))
    assert "cough" not in str(refusal.value)


def test_a_document_moves_onto_a_copy_with_other_white_space_and_no_other(tmp_path):
    document = read(tmp_path, jsonl(TEXT, offsets(TEXT, "utf-32-le")))
    assert marked(on_text(document, f"\ufeff\n{CRLF}\n")) == WORDS
    assert on_text(document, TEXT.replace("one", "two")) is None


@pytest.mark.parametrize("text", [TEXT.replace("one", "number one"), ""])
def test_annotations_that_quote_nothing_must_still_fit_their_text(tmp_path, text):
    with pytest.raises(ChronotaleError, match="cut words"):
        read(tmp_path, anafora(text, offsets(TEXT, "utf-32-le")))


def test_our_own_file_is_repaired_if_another_tool_has_counted_its_offsets_again(tmp_path):
    text = "😀😀 " + "cough " * 6
    document = read(tmp_path, anafora(text, [(at, at + 5, "") for at in range(3, len(text), 6)]))
    shifted = moved(document, lambda span: Span(span.start + 2, span.end + 2))
    assert marked(aligned(replace(shifted, annotated_length=len(text)), exact=True)) == ("cough",) * 6


def test_an_assertion_is_read_in_any_case_and_an_unknown_one_is_refused_with_the_choices(tmp_path):
    def asserted(word):
        events = [{"start": 0, "end": 5, "kind": "problem", "assertion": word}]
        return (
            read(tmp_path, {"n.jsonl": json.dumps({"id": "n", "text": "cough", "events": events})})
            .events[0]
            .assertion
        )

    assert asserted("POSSIBLE ") == "possible"
    with pytest.raises(ChronotaleError, match=r"'doubted' is no assertion\. Use one of present, "):
        asserted("doubted")
