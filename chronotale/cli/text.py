"""The commands that work on text in files, and the options that choose a tagger."""

from pathlib import Path
from typing import Annotated

import typer

from chronotale.cli.common import messages, output, progress_bars, warn
from chronotale.core.progress import silent
from chronotale.pipelines.common.format_names import Format

commands = typer.Typer()
evaluate = typer.Typer()

DayFirst = Annotated[bool, typer.Option("--day-first", help="Read 03/04/2024 as 3 April.")]
WordsOption = Annotated[
    Path | None,
    typer.Option("--words", metavar="FILE", help="A TOML file of your site's words and section headings."),
]
RulesOnly = Annotated[
    bool, typer.Option("--rules-only", help="Load no model. Much faster, but finds no events.")
]
EncoderFolder = Annotated[
    Path | None,
    typer.Option("--encoder", metavar="FOLDER", help="An encoder that you trained, instead of ours."),
]
ToFormat = Annotated[Format, typer.Option("--to", case_sensitive=False, help="The format to write.")]
NotesOut = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="PATH",
        help="A file or, where each note has its own, a folder. Default: standard output.",
    ),
]


def wrote(count: int, thing: str, out: Path | None) -> None:
    if out:
        messages.print(f"Wrote {count:,} {thing}{'' if count == 1 else 's'} to {out}.")


@commands.command()
def tag(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT",
            help="A text file, JSON Lines, an annotated file, a folder of these, or - for standard input.",
        ),
    ],
    out: NotesOut = None,
    to: ToFormat = Format.JSONL,
    note_time: Annotated[
        str | None, typer.Option(metavar="T", help="When the notes were written, for those that do not say.")
    ] = None,
    rules_only: RulesOnly = False,
    day_first: DayFirst = False,
    words: WordsOption = None,
    encoder: EncoderFolder = None,
) -> None:
    """Find the times and events in notes, with no database.

    A note that cannot be read is reported, the rest are tagged, and the exit status is 1.

    Example: chronotale tag note.txt --note-time 2024-03-13
    """
    from chronotale.core.tagging import Tagger
    from chronotale.core.times import Settings
    from chronotale.pipelines.notes.tag import tag_files

    settings = Settings.load(words, day_first=day_first)
    with progress_bars() as progress:
        outcome = tag_files(
            path,
            lambda: Tagger.load(settings, rules_only=rules_only, encoder_folder=encoder),
            to=to,
            out=out,
            note_time=note_time,
            day_first=settings.day_first,
            warn=warn,
            progress=progress if out and messages.is_terminal else silent,
        )
    if outcome.notes:
        wrote(outcome.notes, "note", out)
    if outcome.faults:
        raise typer.Exit(1)


@evaluate.command()
def times(
    gold: Annotated[
        Path, typer.Argument(metavar="GOLD", help="JSON Lines, TimeML, i2b2 XML, Anafora or brat files.")
    ],
    predicted: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Score these files, in any format, instead of tagging."),
    ] = None,
    errors: Annotated[bool, typer.Option("--errors", help="List each mistake, with its context.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    rules_only: RulesOnly = False,
    day_first: DayFirst = False,
    words: WordsOption = None,
    encoder: EncoderFolder = None,
) -> None:
    """Score the times, and any events, that are found in an annotated corpus.

    Example: chronotale evaluate times gold.jsonl --errors
    """
    from chronotale.core.tagging import Tagger
    from chronotale.core.times import Settings
    from chronotale.pipelines.evaluation.evaluate_times import evaluate_times

    settings = Settings.load(words, day_first=day_first)
    with progress_bars() as progress:
        tally = evaluate_times(
            gold,
            lambda: Tagger.load(settings, rules_only=rules_only, encoder_folder=encoder),
            predicted=predicted,
            day_first=settings.day_first,
            warn=warn,
            progress=progress if messages.is_terminal else silent,
        )
    output.out(tally.as_json(errors=errors) if as_json else tally.as_text(errors=errors))
