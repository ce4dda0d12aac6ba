import pytest

PASSAGES = [
    "She takes {drug: aspirin}.",
    "Start {drug: ramipril → started}, continue {drug: aspirin → continued}, hold {drug: metformin → held}.",
    "{drug: Warfarin → held} held, {drug: heparin → started} started.",
    "Do not stop {drug: clopidogrel → continued}.",
    "Plan:\n- Discontinue {drug: nifedipine → stopped} because of flushing.",
    "The doctor replies: Stop {drug: labetalol → stopped}.",
    "{drug: Montelukast → stopped} was tried, but his mother stopped it after ten days.",
    "Discontinued:\n{drug: metformin → stopped} ({test: reduced kidney function})",
    # Everyday words for stopping
    "The {drug: heparin → stopped} drip was turned off at noon.",
    "We turned the {drug: propofol → stopped} off.",
    "Nursing shut off the {drug: insulin → stopped} drip.",
    "{drug: Vancomycin → stopped} DC'd.",
    "{drug: Vancomycin → stopped} d/c'ed on Monday.",
    "DC {drug: ketorolac → stopped}.",
    "I crossed off {drug: glipizide → stopped}.",
    "{drug: Glipizide → stopped} has been crossed off her list.",
    "He gave up {drug: naproxen → stopped} last year.",
    "The {drug: prednisone → stopped} ended on Friday.",
    "She is not going home on {drug: amiodarone → stopped}.",
    "He will not be discharged on {drug: digoxin → stopped}.",
    "{drug: Lisinopril → stopped} 10 mg - stop for good.",
    "Stop for good:\n- {drug: ibuprofen → stopped}\n- {drug: naproxen → stopped}",
    "She came off {drug: lithium → stopped} in May.",
    "He was weaned off {drug: norepinephrine → stopped}.",
    "{drug: Norepinephrine → stopped} weaned off overnight.",
    "{drug: Amlodipine → stopped} was taken off.",
    "No more {drug: ibuprofen → stopped}.",
    # Look-alikes
    "D/C home on {drug: aspirin}.",
    "DC'd home with {drug: cephalexin}.",
    "She uses {drug: ibuprofen} on and off.",
    "He ended up on {drug: insulin}.",
    "Take no more than 3 g of {drug: acetaminophen}.",
    "She is weaning off {drug: prednisone → continued}.",
    "Take {drug: amoxicillin} for five days, then stop.",
    # Switches
    "Swap {drug: lisinopril → stopped} for {drug: losartan → started}.",
    "We swapped out her {drug: lisinopril → stopped} 10 mg for {drug: losartan → started} 50 mg.",
    "Switched from {drug: warfarin → stopped} to {drug: apixaban → started}.",
    "Change {drug: Zosyn → stopped} to oral {drug: Keflex → started} and {drug: Flagyl → started}.",
    "{drug: Flagyl → stopped} and {drug: cefepime → stopped} were changed to {drug: cefazolin → started}.",
    "{drug: Omeprazole → stopped} was replaced by {drug: famotidine → started}.",
    "Substitute {drug: famotidine → started} for {drug: omeprazole → stopped}.",
    "She takes {drug: aspirin} and was switched to {drug: apixaban → started}.",
    "{drug: Simvastatin → stopped} was changed to something stronger.",
    "Switch {drug: heparin → stopped} to {drug: Eliquis → started} and continue {drug: aspirin → continued}.",
    "She had cramps on {drug: simvastatin → stopped} and this was changed to {drug: pravastatin → started}.",
    "Prescribed {drug: esomeprazole → started} to replace her {drug: omeprazole → stopped}.",
    # The same drug, given otherwise
    "{drug: Metoprolol → continued} was changed to 50 mg.",
    "Change {drug: gabapentin → continued} to twice daily.",
    "IV {drug: furosemide → continued} was switched to oral {drug: furosemide → continued}.",
    "His {drug: antibiotics → continued} were transitioned to p.o. today.",
    "The {drug: tacrolimus} dose was changed twice, and he is now fit to go.",
    "No change to {drug: levothyroxine}.",
    "We did not switch {drug: warfarin} to {drug: apixaban}.",
]


@pytest.mark.parametrize("marked", PASSAGES)
def test_passage(passage, marked):
    passage(marked).check(lambda event: event.change or "")
