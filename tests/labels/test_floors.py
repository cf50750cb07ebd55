"""What free-form labels and fitting with no gold must achieve on the real corpora."""

import pytest

from benchmarks import labels


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    return tmp_path_factory.mktemp("floors")


@pytest.fixture(scope="module")
def wide(folder):
    return labels.knowledge_base("wide", folder)


@pytest.fixture(scope="module")
def mesh(folder):
    return labels.knowledge_base("mesh", folder)


def gains(results, run):
    return {name: results[run][name].f1 - tools.f1 for name, tools in results["tools"].items()}


def test_namesakes_of_any_class(wide):
    assert min(labels.namesakes(wide, 100).values()) >= 0.9


def test_a_weak_models_labels_do_no_harm(wide):
    _, untyped, weak, right = labels.open_labels(wide).values()
    assert weak >= untyped - 0.003
    assert right >= max(untyped + 0.01, 0.89)


def test_bc5cdr(mesh):
    results = labels.bc5cdr(mesh, with_gold=False)
    for run in ("no fitting", "fitted with no gold"):
        assert gains(results, run)["type+link"] >= 0.01
        assert min(gains(results, run).values()) >= -0.005


def test_a_hundred_labels(wide):
    assert min(gains(labels.hundred_labels(wide, False), "fitted with no gold").values()) >= 0


def test_a_catalogue_that_lacks_most_entities(mesh, folder):
    found = gains(labels.chemicals_only(mesh, False, folder), "fitted with no gold")
    assert min(found["link"], found["type+link"]) >= 0.25
    assert found["type"] >= -0.005
