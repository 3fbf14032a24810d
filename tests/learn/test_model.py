"""The shipped model, and what it was fitted from."""

import json

import pytest

from training import trees
from training.manifest import read_manifest
from untemplate.engine.learn.features.registry import features_of_parts
from untemplate.engine.learn.model.scorer import MODEL_FILE

MODEL = json.loads(MODEL_FILE.read_bytes())


@pytest.mark.parametrize("part", features_of_parts())
def test_the_model_has_just_the_features_that_the_code_measures(part):
    assert set(MODEL["parts"][part]["features"]) == set(features_of_parts()[part]), "run `make fit`"


def test_the_fit_has_settings_for_each_part_of_the_model():
    assert set(trees.FIT_SETTINGS) == set(MODEL["parts"])


def test_the_shipped_model_is_of_the_manifest_and_holds_nothing_out():
    assert MODEL["provenance"]["manifest"] == read_manifest().digest, "run `make fit`"
    assert MODEL["provenance"]["held_out"] == []


def test_the_model_holds_no_text_but_the_names_of_features():
    def texts(value):
        if isinstance(value, dict | list):
            for inner in value.values() if isinstance(value, dict) else value:
                yield from texts(inner)
        elif isinstance(value, str):
            yield value

    names = {name for features in features_of_parts().values() for name in features}
    assert set(texts([MODEL["parts"], MODEL["calibration"]])) <= names


def test_a_generated_subject_is_held_out_with_the_real_one_that_it_is_like():
    manifest = read_manifest()
    for real, alike in manifest.alike.items():
        assert {manifest.fold_of(f"generated {name}") for name in (real, *alike)} == {manifest.fold_of(real)}
