"""Pretrained models: getting them from a stand-in for the hub, and running them as a step."""

import hashlib
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from facecr_core import SpecError, make_method, models, run
from facecr_core.errors import FaceCRError
from facecr_core.evaluation.local import execute, prepare
from facecr_core.fitting.store import Store
from facecr_core.reporting.sharing import make_link, read_link, result_to_json
from facecr_core.reporting.verification import compare, rerun_of
from facecr_core.steps.onnx import OnnxEmbedding

WEIGHTS = np.random.default_rng(0).normal(size=(3 * 28 * 23, 60)).astype(np.float32)
STEP = {"step": "onnx", "model": "flat", "height": 28, "width": 23}


def network(nodes, weights, shape, output):
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, each)] for name, each in (("x", shape), output)]
    graph = helper.make_graph(nodes, "net", *ends, [numpy_helper.from_array(v, k) for k, v in weights.items()])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()


def flat(shape=(1, 3, 28, 23)):
    nodes = [helper.make_node("Flatten", ["x"], ["f"]), helper.make_node("Gemm", ["f", "w"], ["y"])]
    return network(nodes, {"w": WEIGHTS[: np.prod(shape)]}, shape, ("y", (1, 60)))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FACECR_MODELS", str(tmp_path / "models"))
    (tmp_path / "models").mkdir()
    (tmp_path / "models/flat.onnx").write_bytes(flat())
    return tmp_path / "models"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, lambda grey: np.stack([grey / 127.5 - 1] * 3)),
        ({"scaling": "levels", "channels": "grey"}, lambda grey: grey[None]),
        ({"scaling": "standard"}, lambda grey: np.stack([(grey - grey.mean()) / grey.std()] * 3)),
        (
            {"scaling": "imagenet", "channels": "bgr", "channels_last": True},
            lambda grey: (grey[..., None] / 255 - [0.406, 0.456, 0.485]) / [0.225, 0.224, 0.229],
        ),
    ],
)
def test_the_step_feeds_the_network_as_its_parameters_say(folder, small, settings, expected):
    inputs = np.array([expected(image.astype(float)) for image in small.images[:3]])
    (folder / "flat.onnx").write_bytes(flat((1, *inputs.shape[1:])))
    found = OnnxEmbedding(*models.embedders(), 28, 23, **settings).transform(small.images[:3])
    np.testing.assert_allclose(found, inputs.reshape(3, -1) @ WEIGHTS[: inputs[0].size], rtol=1e-3, atol=0.05)


def test_it_sees_the_damaged_images(folder, small):
    experiment = prepare({"methods": [[STEP, "nn"]], "corruption": {"kind": "block", "level": 0.4}}, small)
    (trial,), targets = experiment.all_trials, experiment.splitter.targets
    train, test = (images.load() for images in experiment.images(trial, Store(0)))
    expected = make_method([STEP, "nn"]).fit(train, targets[trial.part.train]).predict(test)
    assert execute(experiment).cells[0].predicted == expected.tolist()
    assert (expected != targets[trial.part.test]).mean() > 0.1


def test_a_link_names_the_model_by_digest_and_never_downloads(folder, small, monkeypatch):
    monkeypatch.setattr(models, "_download", lambda _: pytest.fail("downloaded"))
    sent = read_link(make_link(run({"methods": [[STEP, "nn"], "nn"]}, small), "http://x"))
    assert sent.spec.methods[0].parameters["model"] == hashlib.sha256(flat()).hexdigest()[:16]
    assert "flat" not in result_to_json(sent)
    (folder / "flat.onnx").rename(folder / "other name.onnx")
    assert compare(sent, execute(rerun_of(sent, small))).marked(sent).mark is None
    (folder / "other name.onnx").unlink()
    verdict = compare(sent, execute(rerun_of(sent, small)))
    assert verdict.marked(sent).mark == "outside" and "facecr models --add" in str(verdict)
    for name in ("owner/repository/model.onnx", "../flat"):
        with pytest.raises(SpecError, match="Unknown model"):
            make_method([STEP | {"model": name}, "nn"])


def test_a_model_that_cannot_run_says_so(folder, small):
    (folder / "text.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    methods = [[STEP | {"height": 30}, "nn"], [STEP | {"model": "text"}, "nn"], ["onnx", "nn"]]
    wrong_size, damaged, unnamed = (row.undefined for row in run({"methods": methods}, small).rows)
    assert "shape (1, 3, 30, 23)" in wrong_size and "cannot run" in damaged and "needs a model" in unnamed


def test_adding_a_file_never_replaces_another(folder, facecr, tmp_path):
    (tmp_path / "flat.onnx").write_bytes(flat((1, 1, 28, 23)))
    for _ in range(2):
        assert "(added)" in facecr("models", "--add", "flat.onnx")[1]
    assert len(models.embedders()) == 2 and (folder / "flat.onnx").read_bytes() == flat()
    assert facecr("models", "--add", "nowhere.onnx")[0] == 2


def test_the_hub_is_asked_once_and_its_file_is_checked(tmp_path):
    served, asked = {"/a/net/resolve/main/onnx/model.onnx": flat(), "/a/eye/resolve/main/eye.onnx": b"eye"}, []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            data = served.get(self.path, b"")
            self.send_response(200 if data else 404)
            for header in [("X-Repo-Commit", "0" * 40), ("ETag", f'"{len(data)}"'), ("Content-Length", len(data))]:
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            asked.append(self.path)
            self.do_HEAD()
            self.wfile.write(served.get(self.path, b""))

    code = """if True:
        import hashlib, pytest
        from facecr_core import models
        assert models.add("a/net/onnx/model.onnx").name == "net.onnx"
        for repository, sha256, words in [("a/eye", "0" * 64, "another SHA-256"), ("a/gone", "1" * 64, "did not give")]:
            models.DETECTOR = models.HubFile(repository, "eye.onnx", sha256)
            with pytest.raises(ValueError, match=words + ".*Get eye.onnx from .* put it in .*models"):
                models.detector()
        assert len(models.at_hand()) == 1
        models.DETECTOR = models.HubFile("a/eye", "eye.onnx", hashlib.sha256(b"eye").hexdigest())
        assert models.detector() == models.detector() == b"eye"
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        settings = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "FACECR_"))}
        settings |= dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path)) | {"NO_PROXY": "*", "no_proxy": "*"}
        settings |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        subprocess.run([sys.executable, "-c", code], env=settings, check=True)
        hub.shutdown()
    assert [path.rpartition("/")[2] for path in asked if path in served] == ["model.onnx", "eye.onnx", "eye.onnx"]


def resnet18(data):
    """As ONNX, up to its pooled features, from the bytes of a safetensors file."""
    start = 8 + int.from_bytes(data[:8], "little")
    weights = {
        name: np.frombuffer(data[start:][slice(*each["data_offsets"])], "<f4").reshape(each["shape"])
        for name, each in json.loads(data[8:start]).items()
        if each.get("dtype") == "F32" and not name.startswith("fc")
    }
    nodes = []

    def node(kind, *inputs, **options):
        nodes.append(helper.make_node(kind, inputs, [f"n{len(nodes)}"], **options))
        return f"n{len(nodes) - 1}"

    def layer(x, conv, norm, stride):
        side = weights[f"{conv}.weight"].shape[-1]
        x = node("Conv", x, f"{conv}.weight", kernel_shape=[side] * 2, strides=[stride] * 2, pads=[side // 2] * 4)
        return node(
            "BatchNormalization", x, *(f"{norm}.{n}" for n in ("weight", "bias", "running_mean", "running_var"))
        )

    x = node("MaxPool", node("Relu", layer("x", "conv1", "bn1", 2)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{stage}.{number}" for stage in "1234" for number in "01"):
        stride = 2 if f"{block}.downsample.0.weight" in weights else 1
        inner = node("Relu", layer(x, f"{block}.conv1", f"{block}.bn1", stride))
        skip = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride == 2 else x
        x = node("Relu", node("Add", layer(inner, f"{block}.conv2", f"{block}.bn2", 1), skip))
    return network(nodes, weights, (1, 3, 112, 112), (node("GlobalAveragePool", x), (1, 512, 1, 1)))


def test_a_real_network_tells_orls_people_apart(real_data, folder):
    try:
        data = models._download(models.HubFile("timm/resnet18.a1_in1k", "model.safetensors"))
    except FaceCRError as error:
        pytest.skip(f"needs the Hugging Face hub: {error}")
    (folder / "resnet18.onnx").write_bytes(resnet18(data))
    step = {"step": "onnx", "model": "resnet18", "scaling": "imagenet"}
    (row,) = run({"methods": [[step, "crc"]], "size": (112, 92)}).rows
    assert row.score[0] > 93
