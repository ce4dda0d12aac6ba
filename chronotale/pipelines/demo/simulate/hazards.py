"""The simulated conditions, with their hazards and causes. The codes are real. The rates are made up."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from chronotale.core.records import Code

DAYS_A_YEAR = 365.25


@dataclass(frozen=True, slots=True)
class Past:
    """All that a hazard depends on, by code: the day it last occurred, and its last value."""

    male: bool
    last_day: dict[str, float] = field(default_factory=dict)  # in days since birth
    last_value: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Cause:
    """Multiplies a hazard by `ratio`. The logarithm of that halves every `half_life_days`."""

    code: Code
    ratio: float
    half_life_days: float = math.inf

    def effect(self, past: Past, day: float) -> float:
        since = past.last_day.get(self.code.code)
        return 1.0 if since is None else math.pow(self.ratio, 0.5 ** ((day - since) / self.half_life_days))


@dataclass(frozen=True, slots=True)
class Level:
    """Multiplies a hazard by `ratio` for each unit by which a test's last result is over `above`."""

    code: Code
    above: float
    ratio: float

    def effect(self, past: Past, day: float) -> float:
        return math.pow(self.ratio, max(0.0, past.last_value.get(self.code.code, 0.0) - self.above))


@dataclass(frozen=True, slots=True)
class Hazard:
    code: Code
    yearly: float  # for a woman of 60 with none of the causes
    per_decade: float = 1.0
    male: float = 1.0
    causes: tuple[Cause | Level, ...] = ()
    needs: Code | None = None
    chronic: bool = False  # begins once
    stay_days: float = 0  # the mean length of the stay, for what is treated in hospital
    treatments: Mapping[Code, float] = field(default_factory=dict)  # each with its chance

    def rate(self, past: Past, day: float) -> float:
        """Events a year, at an age of `day` days."""
        if self.chronic and self.code.code in past.last_day:
            return 0.0
        if self.needs and self.needs.code not in past.last_day:
            return 0.0
        rate = self.yearly * math.pow(self.per_decade, (day / DAYS_A_YEAR - 60) / 10)
        for cause in self.causes:
            rate *= cause.effect(past, day)
        return rate * self.male if past.male else rate


@dataclass(frozen=True, slots=True)
class Test:
    """A result is the patient's own level, plus the shifts of their diagnoses, plus noise."""

    code: Code
    unit: str
    low: float
    high: float
    mean: float
    between_patients: float
    noise: float
    shifts: Mapping[Code, float]


def _diagnosis(code: str, description: str) -> Code:
    return Code("ICD10CM", code, description)


HYPERTENSION = _diagnosis("I10", "Essential (primary) hypertension")
OBESITY = _diagnosis("E669", "Obesity, unspecified")
PREDIABETES = _diagnosis("R7303", "Prediabetes")
HYPERLIPIDEMIA = _diagnosis("E785", "Hyperlipidemia, unspecified")
DIABETES = _diagnosis("E119", "Type 2 diabetes mellitus without complications")
CORONARY = _diagnosis(
    "I2510", "Atherosclerotic heart disease of native coronary artery without angina pectoris"
)
INFARCTION = _diagnosis("I214", "Non-ST elevation (NSTEMI) myocardial infarction")
FIBRILLATION = _diagnosis("I4891", "Unspecified atrial fibrillation")
HEART_FAILURE = _diagnosis("I509", "Heart failure, unspecified")
KIDNEY_DISEASE = _diagnosis("N1830", "Chronic kidney disease, stage 3 unspecified")
KIDNEY_INJURY = _diagnosis("N179", "Acute kidney failure, unspecified")
SEPSIS = _diagnosis("A419", "Sepsis, unspecified organism")
PNEUMONIA = _diagnosis("J189", "Pneumonia, unspecified organism")
COPD = _diagnosis("J449", "Chronic obstructive pulmonary disease, unspecified")
COPD_FLARE = _diagnosis("J441", "Chronic obstructive pulmonary disease with (acute) exacerbation")
SMOKING = _diagnosis("F17210", "Nicotine dependence, cigarettes, uncomplicated")
ARTHRITIS = _diagnosis("M179", "Osteoarthritis of knee, unspecified")
BACK_PAIN = _diagnosis("M5450", "Low back pain, unspecified")
COLD = _diagnosis("J069", "Acute upper respiratory infection, unspecified")
URINARY_INFECTION = _diagnosis("N390", "Urinary tract infection, site not specified")
DEHYDRATION = _diagnosis("E860", "Dehydration")
REFLUX = _diagnosis("K219", "Gastro-esophageal reflux disease without esophagitis")
DEPRESSION = _diagnosis("F329", "Major depressive disorder, single episode, unspecified")

LISINOPRIL = Code("RXNORM", "29046", "lisinopril")
METFORMIN = Code("RXNORM", "6809", "metformin")
ATORVASTATIN = Code("RXNORM", "83367", "atorvastatin")
FUROSEMIDE = Code("RXNORM", "4603", "furosemide")
PREDNISONE = Code("RXNORM", "8640", "prednisone")
IBUPROFEN = Code("RXNORM", "5640", "ibuprofen")
APIXABAN = Code("RXNORM", "1364430", "apixaban")
METOPROLOL = Code("RXNORM", "6918", "metoprolol")
ASPIRIN = Code("RXNORM", "1191", "aspirin")
VANCOMYCIN = Code("RXNORM", "11124", "vancomycin")
AMOXICILLIN = Code("RXNORM", "723", "amoxicillin")
OMEPRAZOLE = Code("RXNORM", "7646", "omeprazole")
SERTRALINE = Code("RXNORM", "36437", "sertraline")
COURSE_DAYS = {PREDNISONE: 14, IBUPROFEN: 30, VANCOMYCIN: 2, AMOXICILLIN: 7}  # the others have no set end

STENT = Code(
    "ICD10PCS",
    "027034Z",
    "Dilation of coronary artery, one artery with drug-eluting intraluminal device, percutaneous approach",
)
NEW_KNEE = Code(
    "ICD10PCS",
    "0SRC0J9",
    "Replacement of right knee joint with synthetic substitute, cemented, open approach",
)

HBA1C = Code("LOINC", "4548-4", "Hemoglobin A1c")
CREATININE = Code("LOINC", "2160-0", "Creatinine")
BMI = Code("LOINC", "39156-5", "Body mass index")
TESTS = (
    Test(HBA1C, "%", 4.0, 5.6, 5.3, 0.3, 0.1, {OBESITY: 0.1, PREDIABETES: 0.4, DIABETES: 1.5}),
    Test(CREATININE, "mg/dL", 0.6, 1.2, 0.9, 0.12, 0.07, {KIDNEY_DISEASE: 0.7}),
    Test(BMI, "kg/m2", 18.5, 25.0, 25.0, 2.0, 0.7, {OBESITY: 9.0}),
)

# These two stand in a patient's past like codes, but are recorded as a stay's end and a date of death.
DISCHARGE = Code("SIMULATOR", "discharge", "Discharge from hospital")
DEATH = Code("SIMULATOR", "death", "Death")

# This one is never coded. Only notes record it, so it occurs only in patients who are simulated with notes.
SLEEP_APNEA = Code("SIMULATOR", "sleep-apnea", "Obstructive sleep apnea")
ONLY_IN_NOTES = Hazard(SLEEP_APNEA, 0.015, chronic=True)

_AFTER_A_STAY = Cause(DISCHARGE, 14, half_life_days=40)
_FRAIL = (_AFTER_A_STAY, Cause(HEART_FAILURE, 2), Cause(COPD, 2))

HAZARDS = (
    Hazard(SMOKING, 0.012, per_decade=0.7, male=1.4, chronic=True),
    Hazard(OBESITY, 0.018, chronic=True),
    Hazard(HYPERLIPIDEMIA, 0.02, chronic=True, treatments={ATORVASTATIN: 0.8}),
    Hazard(ARTHRITIS, 0.015, 1.4, causes=(Cause(OBESITY, 2),), chronic=True, treatments={IBUPROFEN: 0.6}),
    Hazard(PREDIABETES, 0.008, causes=(Cause(OBESITY, 2.5),), chronic=True),
    Hazard(COPD, 0.003, 1.4, causes=(Cause(SMOKING, 8),), chronic=True),
    Hazard(
        HYPERTENSION,
        0.012,
        per_decade=1.4,
        causes=(Cause(OBESITY, 5), Cause(SMOKING, 3.5), Cause(KIDNEY_DISEASE, 3)),
        chronic=True,
        treatments={LISINOPRIL: 0.8},
    ),
    Hazard(
        DIABETES,
        0.004,
        per_decade=1.15,
        causes=(
            Cause(OBESITY, 4),
            Cause(PREDIABETES, 2),
            Level(HBA1C, above=5.4, ratio=6),
            Cause(PREDNISONE, 15, half_life_days=540),
        ),
        chronic=True,
        treatments={METFORMIN: 0.85},
    ),
    Hazard(
        CORONARY,
        0.004,
        per_decade=1.4,
        male=1.7,
        causes=(Cause(HYPERLIPIDEMIA, 2.5), Cause(SMOKING, 2.5), Cause(DIABETES, 2)),
        chronic=True,
        treatments={ASPIRIN: 0.9, ATORVASTATIN: 0.6},
    ),
    Hazard(
        FIBRILLATION,
        0.005,
        per_decade=1.6,
        causes=(Cause(HYPERTENSION, 2), Cause(SLEEP_APNEA, 6)),
        chronic=True,
        treatments={APIXABAN: 0.8, METOPROLOL: 0.6},
    ),
    Hazard(KIDNEY_DISEASE, 0.004, 1.5, causes=(Cause(DIABETES, 3), Cause(KIDNEY_INJURY, 4)), chronic=True),
    Hazard(
        HEART_FAILURE,
        0.003,
        per_decade=1.3,
        causes=(
            Cause(INFARCTION, 25, half_life_days=730),
            Cause(FIBRILLATION, 6),
            Cause(HYPERTENSION, 3),
            Cause(DIABETES, 2.2),
        ),
        chronic=True,
        treatments={FUROSEMIDE: 0.9, METOPROLOL: 0.6},
    ),
    # These two have no causes and cause nothing, so a model should find nothing in them.
    Hazard(REFLUX, 0.012, chronic=True, treatments={OMEPRAZOLE: 0.7}),
    Hazard(DEPRESSION, 0.01, chronic=True, treatments={SERTRALINE: 0.7}),
    Hazard(COLD, 0.2, treatments={AMOXICILLIN: 0.25, PREDNISONE: 0.2}),
    Hazard(BACK_PAIN, 0.12, treatments={IBUPROFEN: 0.6, PREDNISONE: 0.2}),
    Hazard(ARTHRITIS, 0.3, needs=ARTHRITIS, treatments={IBUPROFEN: 0.8}),
    Hazard(URINARY_INFECTION, 0.08, 1.2, male=0.3, treatments={AMOXICILLIN: 0.9}),
    Hazard(NEW_KNEE, 0.04, needs=ARTHRITIS, chronic=True, stay_days=3, treatments={IBUPROFEN: 0.6}),
    Hazard(
        INFARCTION,
        0.007,
        per_decade=1.2,
        male=1.5,
        causes=(Cause(CORONARY, 6), Cause(SMOKING, 2)),
        stay_days=4,
        treatments={STENT: 0.6, ASPIRIN: 0.9, METOPROLOL: 0.7},
    ),
    Hazard(
        KIDNEY_INJURY,
        0.005,
        per_decade=1.2,
        causes=(
            Cause(IBUPROFEN, 25, half_life_days=365),
            Cause(SEPSIS, 14, half_life_days=90),
            Cause(DEHYDRATION, 10, half_life_days=60),
            Cause(KIDNEY_DISEASE, 5),
            Cause(HEART_FAILURE, 2.5),
        ),
        stay_days=5,
    ),
    Hazard(PNEUMONIA, 0.016, 1.3, causes=_FRAIL, stay_days=4, treatments={AMOXICILLIN: 0.9}),
    Hazard(DEHYDRATION, 0.014, 1.3, causes=_FRAIL, stay_days=2),
    Hazard(
        SEPSIS,
        0.009,
        per_decade=1.3,
        causes=(_AFTER_A_STAY, Cause(SEPSIS, 5, half_life_days=60), Cause(DIABETES, 2)),
        stay_days=8,
        treatments={VANCOMYCIN: 0.95},
    ),
    Hazard(COPD_FLARE, 0.15, causes=(_AFTER_A_STAY,), needs=COPD, stay_days=4, treatments={PREDNISONE: 0.9}),
    Hazard(
        HEART_FAILURE,
        0.2,
        causes=(_AFTER_A_STAY,),
        needs=HEART_FAILURE,
        stay_days=5,
        treatments={FUROSEMIDE: 0.95},
    ),
    Hazard(
        DEATH,
        0.004,
        per_decade=2.1,
        male=1.4,
        causes=(Cause(HEART_FAILURE, 2.5), Cause(COPD, 1.8), Cause(DISCHARGE, 6, half_life_days=60)),
    ),
)

# The hazards that add up to the outcome of each task with planted causes.
OUTCOMES = {
    "type-2-diabetes": [hazard for hazard in HAZARDS if hazard.code == DIABETES],
    "hypertension": [hazard for hazard in HAZARDS if hazard.code == HYPERTENSION],
    "heart-failure": [hazard for hazard in HAZARDS if hazard.code == HEART_FAILURE],
    "acute-kidney-injury": [hazard for hazard in HAZARDS if hazard.code == KIDNEY_INJURY],
    "readmission": [hazard for hazard in HAZARDS if hazard.stay_days],
}
