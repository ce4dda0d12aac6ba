"""Numbers. A Whole has no fraction, a Count is exact, and an Amount may be a range or vague."""

from chronotale.core.times.parser.grammar.base import alias, cover, rule
from chronotale.core.times.scate.periods import Number, Word

alias("Whole", "Integer|Spelled")
alias("Count", "Whole|Fraction")
alias("Amount", "Count|Range")


@rule("Spelled", "Small|Tens")
@rule("Ordinal", "Rank")
@rule("Fraction", "a? Share")
def named(word: Word) -> Number:
    return Number(word.span, float(word.meaning))


@rule("Spelled", "Tens -? Small")
@rule("Ordinal", "Tens -? Rank")
def compound(tens: Word, ones: Word) -> Number | None:
    return (
        Number(cover(tens, ones), int(tens.meaning) + int(ones.meaning))
        if 0 < int(ones.meaning) < 10
        else None
    )


@rule("Spelled", "a Scale")
def a_hundred(scale: Word) -> Number:
    return named(scale)


@rule("Spelled", "Spelled Scale")
def scaled(count: Number, scale: Word) -> Number | None:
    if count.value >= int(scale.meaning):
        return None
    return Number(cover(count, scale), count.value * int(scale.meaning))


@rule("Spelled", "Spelled and? Spelled")
def hundreds_and_more(large: Number, small: Number) -> Number | None:
    if large.value and large.value % 100 == 0 and small.value < (100 if large.value % 1000 else 1000):
        return Number(cover(large, small), large.value + small.value)
    return None


@rule("Whole", "Spelled ( Integer )", "Integer ( Spelled )")
def written_twice(first: Number, second: Number) -> Number | None:
    """As prescriptions have it: "ten (10) days"."""
    return first if first.value == second.value else None


@rule("Ordinal", "Integer Suffix")
def ordinal(number: Number, suffix: Word) -> Number:
    return Number(cover(number, suffix), number.value)


@rule("Count", "Whole -? and|&? -? Fraction", "Whole -? and -? a - Fraction")
def mixed(whole: Number, fraction: Number) -> Number:
    return Number(cover(whole, fraction), whole.value + fraction.value)


@rule("Range", "Count -? to|or -? Count", "Count - Count")
def from_to(low: Number, high: Number) -> Number | None:
    return (
        Number(cover(low, high), low.value, high.value)
        if low.value < high.value <= 10 * low.value + 10
        else None
    )


@rule("Amount", "a? Some")
def some(word: Word) -> Number:
    low, high = map(int, word.meaning.split())
    return Number(word.span, low, high if high > low else None, vague=True)
