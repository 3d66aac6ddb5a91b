"""Write survey.csv: a simulated export of 900 people's answers to 15 five-point items, as a site gives it.

Three correlated traits drive five items each, and four items are worded in reverse. The file also has what
real exports have: an identifier, demographics, −99 for a skipped question, people who left part of the way
through, and a few who gave one answer throughout. One item, warm_hugs, is easier to agree with in the south
at the same level of warmth, and the south is calmer by 0.4 standard deviations.
Run: python examples/make_survey.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

PEOPLE = 900
TRAITS = ("calm", "order", "warm")
TRAIT_CORRELATIONS = [[1.0, 0.4, 0.35], [0.4, 1.0, 0.45], [0.35, 0.45, 1.0]]
LOADINGS = {
    "calm_relaxed": 0.80,
    "calm_steady": 0.75,
    "calm_worries": -0.76,
    "calm_patient": 0.60,
    "calm_tense": -0.70,
    "order_plans": 0.78,
    "order_tidy": 0.72,
    "order_punctual": 0.62,
    "order_forgets": -0.58,
    "order_thorough": 0.68,
    "warm_helps": 0.70,
    "warm_listens": 0.74,
    "warm_distant": -0.62,
    "warm_trusts": 0.55,
    "warm_hugs": 0.66,
}


def survey(seed: int = 0) -> pd.DataFrame:
    generator = np.random.default_rng(seed)
    south = generator.random(PEOPLE) < 0.45
    traits = generator.standard_normal((PEOPLE, 3)) @ np.linalg.cholesky(TRAIT_CORRELATIONS).T
    traits[south, 0] += 0.4
    loadings = np.array(list(LOADINGS.values()))
    latent = traits.repeat(5, axis=1) * loadings + generator.uniform(-0.4, 0.6, 15) * np.sign(loadings)
    latent += generator.standard_normal(latent.shape) * np.sqrt(1 - loadings**2)
    latent[south, -1] += 0.6
    answers = 1.0 + np.digitize(latent, [-1.4, -0.5, 0.3, 1.2])
    answers[generator.random(answers.shape) < 0.01] = -99
    unusual = generator.permutation(PEOPLE)
    for row in unusual[:30]:
        answers[row, generator.integers(0, 12) :] = np.nan
    answers[unusual[30:34]] = [[4], [4], [5], [3]]
    people = {
        "respondent": [f"R{number:04}" for number in generator.permutation(9000)[:PEOPLE]],
        "age": generator.integers(18, 80, PEOPLE),
        "gender": generator.choice(["woman", "man"], PEOPLE),
        "region": np.where(south, "south", "north"),
    }
    return pd.DataFrame(people).join(pd.DataFrame(answers, columns=list(LOADINGS)).astype("Int64"))


if __name__ == "__main__":
    survey().to_csv(Path(__file__).with_name("survey.csv"), index=False)
