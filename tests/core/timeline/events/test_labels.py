"""Each mark is a span as an encoder may cut it, and its answer is the label."""

import pytest

NAMES = [
    "Non-small {cell carcinoma → Non-small cell carcinoma of the left upper lobe} of the left upper lobe",
    "{Fractures → Fractures of the 4th and 5th metatarsals} of the 4th and 5th metatarsals; "
    "L {knee pain → left knee pain}",
    "(R) {hip pain → right hip pain}",
    "{Cataract → Cataract, left eye}, left eye.",
    "{CKD → CKD stage 3b} stage 3b.",
    "Takes L-{drug: dopa → L-dopa}.",
    "She has {pain → pain} in the morning.",
    "Her sister has {epilepsy → epilepsy (sister)}.",
]
DIRECTIONS = [
    "{drug: Metformin → Metformin 500 mg PO twice daily} 500 mg PO twice daily.",
    "Increase {drug: furosemide → furosemide 40 mg} from 20 mg to 40 mg.",
    "We gave 2 g of {drug: ceftriaxone → ceftriaxone 2 g}.",
    "{drug: Aspirin → Aspirin} and {drug: atorvastatin → atorvastatin 80 mg} 80 mg.",
]


@pytest.mark.parametrize("marked", NAMES + DIRECTIONS)
def test_passage(passage, marked):
    passage(marked).check(lambda event: event.label)
