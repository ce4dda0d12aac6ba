"""How well the demo's model explains its held-out patients, whose true causes are known.

python -m benchmarks.recovery chronotale-demo.db
"""

import sys

from chronotale.db.store import Store
from chronotale.pipelines.common.text_table import text_table
from chronotale.pipelines.demo.demo import MODEL
from chronotale.pipelines.demo.simulate.recovery import days_to_halve, first_places, recovered_causes
from chronotale.pipelines.demo.tour import held_out
from chronotale.pipelines.risk.explain import load_predictor


def main(database):
    with Store.open(database) as store:
        predictor, histories = load_predictor(store, MODEL), list(held_out(store).values())
    tasks = [task for task in predictor.tasks if task.outcome == "onset"]
    rows = [[task.title, *first_places(predictor, task, histories).values()] for task in tasks]
    print(
        text_table(["A planted cause comes first", "by effect", "by attention", "at random"], rows),
        end="\n\n",
    )
    rows = [
        [
            f"{task.title}: {each.cause.code.description[:30]}",
            *(f"{ratios[1]:.1f}" for ratios in (each.planted, each.recovered)),
            *(
                f"{days:.0f}" if (days := days_to_halve(ratios)) else "never"
                for ratios in (each.planted, each.recovered)
            ),
        ]
        for task in tasks
        for each in recovered_causes(predictor, task, histories)
    ]
    print(text_table(["Cause", "ratio planted", "recovered", "days to halve, planted", "recovered"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
