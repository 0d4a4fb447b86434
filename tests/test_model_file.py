import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from cases import A_LABELS, A_POSTERIOR, A_QUERIES, A, blobs, with_column
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import minrisk as mr
from minrisk.files import replacing

VERSION_1 = Path(__file__).parent / "data" / "model-v1.json"
X, y = blobs()
MODELS = {
    "qda": lambda: mr.fit(X, np.array(["男", "女", "?"])[y], shrinkage=np.float32(0.25)),
    "lda": lambda: mr.fit(with_column(X, 1), y, "lda"),
    "naive": lambda: mr.fit({"身高": X[:, 0], "b": X[:, 1]}, y > 0, "naive"),
    "repaired": lambda: mr.fit(*blobs(n=12, d=8)),
    "fisher": lambda: mr.fisher(X, y, pca=2, threshold="gaussian").model,
    "tuned": lambda: mr.lab.cell_model().with_threshold(1.5, positive="abnormal"),
    "scipy": lambda: mr.BayesModel({1.5: stats.gamma(2, scale=3), 2: stats.norm(1, 0.3)}),
}


@pytest.mark.parametrize("name", MODELS)
def test_files_and_pickles_are_exact(name, tmp_path):
    model = MODELS[name]()
    queries = np.random.default_rng(0).normal(size=(50, len(model.features)))
    expected = model.log_posterior(queries)
    model.save(tmp_path / "模型.json")
    for copy in (mr.load(tmp_path / "模型.json"), pickle.loads(pickle.dumps(model))):
        assert repr(copy.classes) == repr(model.classes)
        assert (copy.features, copy.notices) == (model.features, model.notices)
        assert_array_equal(copy.log_posterior(queries), expected)
        assert_array_equal(copy.decide(queries), model.decide(queries))
        copy.save(tmp_path / "again.json")
        assert (tmp_path / "again.json").read_bytes() == (tmp_path / "模型.json").read_bytes()


def test_fisher_and_loss_pickle():
    pair = mr.fisher(X, y), mr.Loss.zero_one([0, 1, 2]).with_reject(0.2)
    expected = pair[0].decide(X, pair[1])
    found, loss = pickle.loads(pickle.dumps(pair))
    assert_array_equal(found.decide(X, loss), expected)


def test_version_1_keeps_opening():
    model = mr.load(VERSION_1)
    posterior = model.posterior({"b": A_QUERIES[:, 1], "a": A_QUERIES[:, 0]})
    assert model.classes == ("ill", "well")
    assert_allclose(posterior[:, 0], A_POSTERIOR["qda"], atol=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 99, "novelty": 1}, "newer minrisk"),
        ({"format": "other"}, "not a minrisk model"),
        ({"priors": [0.5, 0.6]}, "damaged"),
        ({"classes": ["a", "a"]}, "damaged"),
        ({"features": ["a"]}, "damaged"),
        ({"covariances": []}, "damaged"),
        ({"covariances": [{"values": [[1, 2], [2, 1]]}] * 2}, "damaged"),
        ({"covariances": [{"values": [[1, 0], [0.5, 1]]}] * 2}, "damaged"),
        ({"covariances": [{"values": [1, -1]}] * 2}, "damaged"),
        ({"threshold": {"positive": "ill", "log_ratio": "nan"}}, "damaged"),
        (
            {"densities": [{"kind": "scipy", "name": "describe", "args": [], "keywords": {}}] * 2},
            "damaged",
        ),
    ],
)
def test_edited_files_are_refused(changes, message, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(VERSION_1.read_bytes()) | changes))
    with pytest.raises(mr.InputError, match=message):
        mr.load(tmp_path / "m.json")


def test_cut_off_and_foreign_files_are_refused(tmp_path):
    whole = VERSION_1.read_bytes().strip()
    for content in [b"[1]", b"\x80\x04\xff", *(whole[:n] for n in range(0, len(whole), 23))]:
        (tmp_path / "m.json").write_bytes(content)
        with pytest.raises(mr.InputError, match="damaged"):
            mr.load(tmp_path / "m.json")
    with pytest.raises(mr.InputError, match="Cannot read"):
        mr.load(tmp_path / "absent.json")


def test_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "m.json"
    mr.fit(A, A_LABELS).save(path)
    before = path.read_bytes()

    def interrupted():
        with replacing(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    with pytest.raises(mr.InputError, match="cannot be saved"):
        mr.BayesModel({k: stats.multivariate_t([k, 0]) for k in (0, 1)}).save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]
