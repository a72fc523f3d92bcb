"""wltls_stream and its peers behind one interface. Each gets its input in the form that it reads fastest."""

import abc
import pickle
from pathlib import Path
from typing import Any

import fasttext
import inputs
import numpy as np
import pylibvw
import vowpal
import vowpalwabbit
from napkinxc.models import PLT
from scipy import sparse
from sets import Task
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler
from sklearn.svm import LinearSVC

from wltls_stream import WLTLSClassifier, WLTLSTagger

Setting = dict[str, Any]
# Past this, a learner that scores every class takes gigabytes or hours.
MOST_CLASSES_TO_SCORE = 2000
# Past this, napkinXC alone would take over half an hour, and nearest neighbours stand in for it.
MOST_NAPKIN_CLASSES = 50_000
# Vowpal Wabbit's table grows with the set, up to a limit, so that a trial too has collisions.
VOWPAL_WEIGHTS_A_ROW = 500
MOST_VOWPAL_BITS = 26
TOP_TAGS = 5


def scalings_of(task: Task) -> list[Setting]:
    """wltls_stream standardizes a vector's axes, so a peer may too."""
    return [{}, {"standardize": True}] if task.kind == "vectors" else [{}]


class Learner(abc.ABC):
    """Only `learn` and `rank` are timed. All files of the model go in `self.folder`, whose size is measured."""

    # The hyperparameter that is tuned, and its values in order. The search starts at the middle one.
    tuned = ""
    values: tuple[float, ...] = ()

    def __init__(self, task: Task, matrices: inputs.Matrices, setting: Setting, scratch: Path) -> None:
        self.task, (self.X, self.X_test), self.setting, self.scratch = task, matrices, setting, scratch
        self.top_k = TOP_TAGS if task.has_tags else 1
        self.folder = scratch / "model"
        self.folder.mkdir()
        if setting.get("standardize"):
            scaler = StandardScaler().fit(self.X)
            self.X, self.X_test = scaler.transform(self.X), scaler.transform(self.X_test)
        self.prepare()

    @staticmethod
    @abc.abstractmethod
    def settings(task: Task) -> list[Setting]:
        """Return the choices other than that hyperparameter, or none if the learner does not suit the task."""

    @abc.abstractmethod
    def prepare(self) -> None: ...

    @abc.abstractmethod
    def learn(self) -> None: ...

    @abc.abstractmethod
    def rank(self) -> Any:
        """Return the best `top_k` labels of each test row."""

    @abc.abstractmethod
    def save(self) -> None: ...


class Ours(Learner):
    @staticmethod
    def settings(task: Task) -> list[Setting]:
        return [{"columns": None if task.kind == "features" else "auto"}]

    def prepare(self) -> None:
        self.model = (WLTLSTagger if self.task.has_tags else WLTLSClassifier)(seed=0, **self.setting)
        self.y = self.task.train.labels if self.task.has_tags else self.task.train.y
        self.X, self.X_test = self.task.train.for_wltls, self.task.test.for_wltls

    def learn(self) -> None:
        self.model.learn_many(self.X, self.y)

    def rank(self) -> Any:
        return self.model.predict_proba_many(self.X_test, top_k=self.top_k)[0]

    def save(self) -> None:
        self.model.save(self.folder / "model.wltls")


class OursWithWords(Ours):
    @staticmethod
    def settings(task: Task) -> list[Setting]:
        return [{"columns": "words"}] if task.is_raw else []


class VowpalWabbit(Learner):
    """It makes one pass over its own cache file, with no Python in the loop, and answers parsed examples."""

    tuned, values = "rate", (0.016, 0.05, 0.16, 0.5, 1.6, 5, 16, 50)

    @staticmethod
    def settings(task: Task) -> list[Setting]:
        if task.n_classes <= MOST_CLASSES_TO_SCORE:
            return [{"mode": "plt"}] if task.has_tags else [{"mode": "plt"}, {"mode": "oaa"}]
        # With many classes, the n-grams can cost more by collisions in its table than they bring.
        return [{"mode": "plt"}, {"mode": "plt", "n_grams": False}] if task.is_raw else [{"mode": "plt"}]

    def prepare(self) -> None:
        mode, text, cache = self.setting["mode"], self.scratch / "rows", self.scratch / "cache"
        if not self.setting.get("n_grams", True):
            self.X, self.X_test = inputs.matrices(self.task, n_grams=False)
        bits = min(MOST_VOWPAL_BITS, (VOWPAL_WEIGHTS_A_ROW * len(self.task.train)).bit_length())
        arguments = vowpal.arguments(mode, self.task.n_classes, bits, self.setting["rate"], self.top_k)
        # `plt` builds its tree from the labels' numbers, and sorting the names often puts related classes together.
        self.sorted_labels = sorted(range(self.task.n_classes), key=self.task.names.__getitem__)
        ranks = np.argsort(self.sorted_labels).tolist()
        labels = [sorted(ranks[label] for label in row) for row in self.task.train.labels]
        text.write_text("\n".join(vowpal.labelled(mode, inputs.vowpal_lines(self.X), labels)) + "\n")
        vowpalwabbit.Workspace(f"{arguments} -d {text} --cache_file {cache}").finish()
        self.model = vowpalwabbit.Workspace(f"{arguments} --cache_file {cache}")
        self.asked = list(map(self.model.parse, inputs.vowpal_lines(self.X_test)))

    def learn(self) -> None:
        pylibvw.vw.run_parser(self.model)

    def rank(self) -> Any:
        kind = self.model.get_prediction_type()
        answers = (self.model.predict(example, kind) for example in self.asked)
        rankings = answers if self.setting["mode"] == "plt" else ([answer - 1] for answer in answers)
        return [[self.sorted_labels[rank] for rank in best] for best in rankings]

    def save(self) -> None:
        self.model.save(str(self.folder / "model"))


class FastText(Learner):
    """It makes 25 passes over words, word pairs and character 4-grams."""

    tuned, values = "lr", (0.06, 0.12, 0.25, 0.5, 1, 2, 4)

    @staticmethod
    def settings(task: Task) -> list[Setting]:
        if not task.is_raw:
            return []
        if task.n_classes > MOST_CLASSES_TO_SCORE:
            return [{"loss": "hs"}, {"loss": "ns"}]
        return [{"loss": "softmax"}, {"loss": "ova"}] if task.has_tags else [{"loss": "softmax"}]

    def prepare(self) -> None:
        texts, self.asked = (
            [" ".join([inputs.words_of(x), *inputs.values_of(x)]) for x in rows.X] for rows in self.task.parts()
        )
        labels = ("".join(f"__label__{label} " for label in row) for row in self.task.train.labels)
        lines = (f"{label}{text}\n" for label, text in zip(labels, texts, strict=True))
        (self.scratch / "rows").write_text("".join(lines), encoding="utf-8")

    def learn(self) -> None:
        # The table's size is that of fastText's tutorial. Its default takes ten times the memory.
        fixed = {"epoch": 25, "wordNgrams": 2, "minn": 4, "maxn": 4, "bucket": 200_000, "dim": 50}
        self.model = fasttext.train_supervised(str(self.scratch / "rows"), thread=1, verbose=0, **fixed, **self.setting)

    def rank(self) -> Any:
        rankings = self.model.predict(self.asked, self.top_k)[0]
        return [[int(label.removeprefix("__label__")) for label in best] for best in rankings]

    def save(self) -> None:
        self.model.save_model(str(self.folder / "model"))


class Linear(Learner):
    """One linear model for each class: a `LinearSVC`, or on vectors a `LogisticRegression`."""

    tuned, values = "C", (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)

    @staticmethod
    def settings(task: Task) -> list[Setting]:
        return scalings_of(task) if task.n_classes <= MOST_CLASSES_TO_SCORE else []

    def prepare(self) -> None:
        self.y = self.task.train.y
        self.model = LinearSVC(dual=True, random_state=0, C=self.setting["C"])
        if self.task.kind == "vectors":
            unit = np.linalg.norm(self.X, axis=1).mean()
            self.X, self.X_test = self.X / unit, self.X_test / unit
            self.model = LogisticRegression(C=100 * self.setting["C"], max_iter=200)  # Its useful range is higher.
        elif self.task.has_tags:
            self.y = MultiLabelBinarizer(sparse_output=True).fit_transform(self.task.train.labels)
            self.model = OneVsRestClassifier(self.model)

    def learn(self) -> None:
        self.model.fit(self.X, self.y)

    def rank(self) -> Any:
        if self.task.has_tags:
            return np.argsort(-self.model.decision_function(self.X_test))[:, : self.top_k]
        return self.model.predict(self.X_test)[:, None]

    def save(self) -> None:
        """Store the weights in single precision, and without their zeros if that is smaller."""
        models = self.model.estimators_ if self.task.has_tags else [self.model]
        weights = np.vstack([model.coef_.astype(np.float32) for model in models])
        (self.folder / "model").write_bytes(min(map(pickle.dumps, (weights, sparse.csr_matrix(weights))), key=len))


class NapkinXC(Learner):
    """A probabilistic label tree, with a logistic regression at each node."""

    tuned, values = "liblinear_c", (1, 4, 16, 64, 256, 1024, 4096)

    @staticmethod
    def settings(task: Task) -> list[Setting]:
        return [] if task.kind == "vectors" or task.n_classes > MOST_NAPKIN_CLASSES else [{}]

    def prepare(self) -> None:
        self.model = PLT(str(self.folder), threads=1, seed=1, **self.setting)

    def learn(self) -> None:
        self.model.fit(self.X, self.task.train.labels)
        self.model.predict(self.X_test[:1], top_k=1)  # This loads the model, which `fit` leaves on the disk.

    def rank(self) -> Any:
        return self.model.predict(self.X_test, top_k=self.top_k)

    def save(self) -> None:
        """`fit` has written the model already."""


class Neighbours(Learner):
    tuned, values = "n_neighbors", (1, 3, 10, 30, 100)

    @staticmethod
    def settings(task: Task) -> list[Setting]:
        return scalings_of(task) if task.kind == "vectors" or task.n_classes > MOST_NAPKIN_CLASSES else []

    def prepare(self) -> None:
        self.model = KNeighborsClassifier(weights="distance", metric="cosine", n_neighbors=self.setting["n_neighbors"])

    def learn(self) -> None:
        self.model.fit(self.X, self.task.train.y)

    def rank(self) -> Any:
        return self.model.predict(self.X_test)[:, None]

    def save(self) -> None:
        (self.folder / "model").write_bytes(pickle.dumps(self.model))


LEARNERS: dict[str, type[Learner]] = {
    "wltls_stream": Ours,
    "wltls_stream, words": OursWithWords,
    "Vowpal Wabbit": VowpalWabbit,
    "fastText": FastText,
    "linear": Linear,
    "napkinXC": NapkinXC,
    "neighbours": Neighbours,
}
