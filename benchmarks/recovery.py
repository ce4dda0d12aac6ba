"""How well the demo's model explains its held-out patients, whose true causes are known.

python -m benchmarks.recovery chronotale-demo.db
"""

import sys
from statistics import fmean

from chronotale.core.risk.data.samples import FollowUp
from chronotale.core.risk.data.sequences import EventSequence
from chronotale.core.risk.data.splits import Split
from chronotale.core.risk.explaining import explain
from chronotale.db.store import Store
from chronotale.pipelines.common.text_table import text_table
from chronotale.pipelines.demo.demo import MODEL
from chronotale.pipelines.demo.simulate.recovery import acting_causes, recovered_causes
from chronotale.pipelines.demo.tour import simulated
from chronotale.pipelines.risk.explain import load_predictor


def first_places(predictor, task, histories):
    """How often each way of ranking a patient's concepts puts a planted cause first, where there is one."""
    hits = {"effects": [], "attention": [], "random": []}
    for history in histories:
        times = FollowUp(history).times(task)
        if times and (acting := acting_causes(task, history, times[-1])):
            concepts = explain(
                predictor, EventSequence.of(history), task, times[-1], each_event=False
            ).concepts
            hits["effects"].append(max(concepts, key=lambda each: each.effect[0]).event_type.key in acting)
            hits["attention"].append(max(concepts, key=lambda each: each.share).event_type.key in acting)
            hits["random"].append(len(acting) / len(concepts))
    return {way: fmean(its) for way, its in hits.items() if its}


def main(database):
    with Store.open(database) as store:
        predictor = load_predictor(store, MODEL)
        histories, training = (
            list(simulated(store, each).values()) for each in (Split.HELD_OUT, Split.TRAIN)
        )
    tasks = [task for task in predictor.tasks if task.outcome == "onset"]
    rows = [[task.title, *first_places(predictor, task, histories).values()] for task in tasks]
    print(
        text_table(["A planted cause comes first", "by effect", "by attention", "at random"], rows),
        end="\n\n",
    )
    rows = [
        [
            f"{task.title}: {each.cause.code.description[:30]}",
            str(each.cases),
            *(
                f"{ratio or 0:.1f}"
                for ratio in (each.planted_ratio, each.observed_ratio, each.recovered_ratio)
            ),
            *(
                f"{days:.0f}" if days else "never"
                for days in (each.planted_half_life, each.recovered_half_life)
            ),
        ]
        for task in tasks
        for each in recovered_causes(predictor, task, histories, training)
    ]
    ratios, days = ["ratio planted", "crude", "recovered"], ["days to halve, planted", "recovered"]
    print(text_table(["Cause", "cases", *ratios, *days], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
