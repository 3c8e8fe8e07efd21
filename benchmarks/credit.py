"""Hints on the Statlog German Credit data (Hofmann; UCI), with few training rows.

Each split trains on a few loans, drawn in proportion to the two classes, and tests on all the others.

    python -m benchmarks.credit
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import hintfolio as hf
from benchmarks.peers import SHARED

DATA = SHARED / "data/credit/german.csv"
SIZES = (50, 100, 200)

# How the chance of default moves with each input: common sense, fixed before any model saw the data.
BELIEFS = {"months": 1, "amount": 1, "instalment": 1, "age": -1, "balance": -1, "savings": -1, "employed": -1}
HINTS = [hf.Monotonic(name, "up" if sign > 0 else "down") for name, sign in BELIEFS.items()]

NUMBERS = {
    1: "months",
    4: "amount",
    7: "instalment",
    10: "residence",
    12: "age",
    15: "loans",
    17: "dependants",
}
GRADES = {
    0: ("balance", ["A11", "A12", "A13"]),
    5: ("savings", ["A61", "A62", "A63", "A64"]),
    6: ("employed", ["A71", "A72", "A73", "A74", "A75"]),
}


def read_loans():
    """The inputs, and whether each loan went bad."""
    raw = pd.read_csv(DATA, header=None)
    defaulted = raw.pop(20) == 2
    loans = raw[list(NUMBERS)].rename(columns=NUMBERS)
    for column, (name, codes) in GRADES.items():
        # "No such account" has no place in the order: it gets the middle grade, and a flag.
        grades = raw[column].map({code: grade for grade, code in enumerate(codes)})
        loans[name] = grades.fillna((len(codes) - 1) / 2)
        if grades.isna().any():
            loans[f"no_{name}"] = grades.isna()
    categories = raw.drop(columns=[*NUMBERS, *GRADES])
    return loans.join(pd.get_dummies(categories, prefix="", prefix_sep="")).astype(float), defaulted


def contenders(loans):
    """The peers are tuned by cross-validation on the training rows, as our weight decay is."""

    def tuned(model, **grid):
        return GridSearchCV(model, grid, scoring="neg_log_loss")

    signs = [BELIEFS.get(name, 0) for name in loans]
    # Standardising the flags too would blow up the rare ones, and cost logistic regression 0.01 of AUC.
    flags = loans.columns[loans.nunique() == 2]
    scaler = make_column_transformer((MinMaxScaler((-1, 1)), flags), remainder=StandardScaler())
    trees = LGBMClassifier(
        learning_rate=0.05,
        min_child_samples=5,
        colsample_bytree=0.5,
        monotone_constraints=signs,
        n_jobs=1,
        verbose=-1,
    )
    return {
        "hints": hf.HintedClassifier(HINTS),
        "no hints": hf.HintedClassifier(),
        "false hints": hf.HintedClassifier([hint.false() for hint in HINTS]),
        "logistic regression": make_pipeline(
            scaler, tuned(LogisticRegression(solver="newton-cholesky"), C=np.logspace(-3, 1, 9))
        ),
        "monotone LightGBM": tuned(trees, num_leaves=[2, 6], n_estimators=[30, 100]),
    }


def score(model, loans, defaulted, train, test):
    """A violation is a move the wrong way in a test loan's chance, when one input rises by one deviation."""
    model.fit(loans.iloc[train], defaulted.iloc[train])
    tested = loans.iloc[test]
    chances = model.predict_proba(tested)[:, 1]
    wrong_way = np.array(
        [
            sign
            * (chances - model.predict_proba(tested.assign(**{name: tested[name] + loans[name].std()}))[:, 1])
            for name, sign in BELIEFS.items()
        ]
    )
    return {
        "AUC": roc_auc_score(defaulted.iloc[test], chances),
        "log loss": log_loss(defaulted.iloc[test], chances),
        "violated, %": 100 * np.mean(wrong_way > 1e-12),
        "mean violation, points": 100 * np.maximum(wrong_way, 0).mean(),
    }


def measure(splits=50):
    """Mean figures by training rows and model. The standard error is over splits of this one data set."""
    loans, defaulted = read_loans()
    figures = {}
    for size in SIZES:
        cuts = list(StratifiedShuffleSplit(splits, train_size=size, random_state=0).split(loans, defaulted))
        scores = {
            name: pd.DataFrame(Parallel(-1)(delayed(score)(model, loans, defaulted, *cut) for cut in cuts))
            for name, model in contenders(loans).items()
        }
        for name, frame in scores.items():
            gain = frame["AUC"] - scores["no hints"]["AUC"]
            figures[size, name] = frame.mean().to_dict() | {"AUC gain": gain.mean(), "its error": gain.sem()}
    return figures


def main():
    if not DATA.is_file():
        raise SystemExit(f"The credit data is not at {DATA}.")
    print(pd.DataFrame(measure()).T.to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
