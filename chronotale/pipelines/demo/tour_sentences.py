"""The tour's sentences. Each is computed from the model and the simulator, so none can contradict them."""

from collections.abc import Sequence

from chronotale.core.records import History
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.predictor import Predictor
from chronotale.core.risk.report import rough_length
from chronotale.pipelines.demo.simulate.recovery import Recovered, acting_causes
from chronotale.pipelines.demo.tour import TourExample
from chronotale.pipelines.risk.explain import explained

_ENOUGH_CASES = 30  # with fewer, the 95% interval of a hazard ratio spans more than a factor of 2
_NOTABLE_EFFECT = 0.1  # of the risk


def recovery_sentence(found: Sequence[Recovered]) -> str:
    close = sum(each.effect_is_close for each in found)
    return f"The model recovered {close} of the {len(found)} planted effects to within a factor of 2."


def cause_sentence(cause: Recovered) -> str:
    """What was found, and for a miss, the number of cases that the model had to find it in."""
    cases = f"{cause.cases:,} training {'case' if cause.cases == 1 else 'cases'}"
    if not cause.effect_is_close:
        is_weak = cause.recovered_ratio < cause.planted_ratio
        way = "Too weak" if is_weak else "Too strong"
        if cause.cases < _ENOUGH_CASES:
            return f"{way}: it was acting in only {cases}."
        if is_weak and cause.observed_ratio and cause.observed_ratio < cause.planted_ratio / 1.5:
            return f"{way}, but the training records themselves show only ×{cause.observed_ratio:.1f}."
        return f"{way}, though it was acting in {cases}."
    planted, recovered = cause.planted_half_life, cause.recovered_half_life
    fades = f"halves in {rough_length(recovered)}" if recovered else "does not fade"
    if cause.half_life_is_close:
        return f"Found, and it {fades}."
    truth = f"halves in {rough_length(planted)}" if planted else "does not fade"
    return f"Found, but in the model it {fades}, and in truth it {truth}."


def example_sentence(
    predictor: Predictor, task: Task, history: History, example: TourExample, base_rate: float
) -> str:
    found = explained(predictor, history, task.name, example.time, each_event=False).explanation
    sentences = [f"That is {example.risk / base_rate:.1f} times the average risk."]
    main = max(found.concepts, key=lambda each: each.effect[-1], default=None)
    acting = acting_causes(task, history, example.time)
    if main and main.effect[-1] >= _NOTABLE_EFFECT * example.risk:
        planted = "a planted cause" if main.event_type.key in acting else "not a planted cause at work"
        sentences.append(f"Its main reason is “{main.event_type.description}”, which is {planted}.")
    elif acting:
        sentences.append(
            f"The model made little of “{next(iter(acting.values())).description}”, a planted cause."
        )
    else:
        sentences.append("No planted cause was at work then.")
    horizon = rough_length(task.output_days[-1])
    if example.onset:
        sentences.append(f"The disease came {rough_length((example.onset - example.time).days)} later.")
    else:
        sentences.append(f"The disease did not come within {horizon}.")
    if bool(example.onset) == (example.risk < 0.5):
        share = example.risk if example.onset else 1 - example.risk
        sentences.append(f"At this risk, that happens to about {max(1, round(100 * share))} in 100 patients.")
    return " ".join(sentences)
