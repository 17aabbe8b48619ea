"""Captures many files in one process, and checks each work folder against its model."""

import copy
import sys
from pathlib import Path

import torch
from kevo.capturing.capture import Settings, capture_subject
from kevo.capturing.sources import load_file
from kevo.importer import Refusal
from kevo.importer.importing import read_source
from kevo.importer.instance import as_tensors, load

from .stand_in import references_in

LARGEST = {"batch_size": 2, "seq_len": 16, "sequence_length": 16}
LARGEST |= dict.fromkeys(("height", "width", "image_height", "image_width"), 64)
WIDTHS = ("input_size", "hidden_size", "output_size", "layer_sizes", "hidden_layer_sizes")
LARGEST |= dict.fromkeys(WIDTHS, 512)
# Only small batches are sure to suit every model.
FALLBACK = {"batch_size": 2}


def reduced(source, largest):
    values = vars(load(source))

    def cut(value, limit):
        return (
            [min(each, limit) for each in value] if isinstance(value, list) else min(value, limit)
        )

    names = largest.keys() & set(source.base_names())
    return source.with_values({name: cut(values[name], largest[name]) for name in names})


def results_of(subject):
    torch.manual_seed(1)
    call = copy.deepcopy(subject.calls[0])
    with subject.unchanged(train=False), torch.no_grad():
        return [x.clone() for x in as_tensors(subject.model(*call.args, **call.kwargs))]


def subject_of(file):
    try:
        subject = load_file(reduced(read_source(file), LARGEST), "cpu", 0)
        results_of(subject)
        return subject
    except (RuntimeError, AssertionError):
        return load_file(reduced(read_source(file), FALLBACK), "cpu", 0)


def outcome(file, folder):
    subject = subject_of(file)
    manifest = capture_subject(subject, folder, Settings(compile=False))
    twin = copy.deepcopy(subject)  # a model may keep a state from call to call
    with references_in(subject.model, folder) as calls:
        results = results_of(subject)
    torch.testing.assert_close(results, results_of(twin), equal_nan=True)
    if calls.keys() - {None} != {region.forward.problem for region in manifest.regions}:
        raise Refusal("a region is not found again")
    share = sum(region.eager_ms for region in manifest.regions) / manifest.model_ms
    note = f"{len(manifest.regions)} problems, with {share:.0%} of the time"
    return {"folder": str(folder), "note": f"{note}; {len(manifest.untraced)} places not traced"}


def run(files, folder):
    torch.set_num_threads(1)
    outcomes = {}
    for place, file in enumerate(files):
        try:
            outcomes[file] = outcome(file, Path(folder, str(place)))
        except Exception as error:
            outcomes[file] = {"reason": str(error) if isinstance(error, Refusal) else repr(error)}
        print(Path(file).name, *list(outcomes[file].values())[-1:], file=sys.stderr, flush=True)
    return outcomes
