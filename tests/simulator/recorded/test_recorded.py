"""The machine gives the answers that an H100 gave, and accepts nothing that was not recorded."""

import functools
import json
import re

import numpy as np
import pytest

from course_lib.teaching.simulator import ptx, values
from course_lib.teaching.simulator.values.tensor_cores import MMA_FORMS, WGMMA_FORMS
from tests.simulator.recorded.replay import DIGESTS, NUMBERS, all_probes, on_the_machine


@functools.cache
def recorded():
    return json.loads(DIGESTS.read_text()) | dict(np.load(NUMBERS))


def agrees(answer, bits):
    cards = recorded()[answer.label]
    with np.errstate(all="ignore"):
        return answer.close(bits, cards).all() if answer.close else answer.digest(bits) == cards


@pytest.mark.parametrize("probe", all_probes(), ids=lambda probe: probe.name)
def test_the_machine_gives_the_cards_answers(probe):
    buffers = on_the_machine(probe)
    assert probe.answers
    assert [a.label for a in probe.answers if not agrees(a, a.bits(buffers))] == []


def test_tensor_maps_are_read_as_the_driver_writes_them():
    maps = {f"{p.name}: map {i}": each for p in all_probes() for i, each in enumerate(p.maps)}
    assert maps
    for label, wanted in maps.items():
        assert values.TensorMap.from_bytes(recorded()[label].tobytes()) == wanted


def test_every_answer_has_a_recording_of_its_own():
    labels = [answer.label for probe in all_probes() for answer in probe.answers]
    assert sorted(labels) == sorted(label for label in recorded() if ": map " not in label)


@functools.cache
def probed_spellings():
    text = "\n".join(probe.ptx for probe in all_probes())
    return set(re.findall(r"^[\s{]*(?:\w+:\s)?(?:@\S+\s)?([a-z][\w.:]*)[\s;]", text, re.MULTILINE))


def test_every_form_that_is_computed_was_probed():
    probed = {re.sub(r"m64n\d+", "m64nN", spelling) for spelling in probed_spellings()}
    assert {*values.spellings(), *MMA_FORMS, *WGMMA_FORMS} - probed == set()


def test_every_opcode_and_modifier_that_the_machine_accepts_was_probed():
    """A modifier must reach the code that accepts it: `.sys` in a load vouches for no store."""
    spellings = [spelling.split(".") for spelling in probed_spellings()]
    accepted, probed = set(), set()
    for opcode, families in ptx.FAMILIES.items():
        for family in families:
            accepted |= {(family.build.__name__, word) for word in family.modifiers or ()}
            accepted.add((opcode, *sorted(family.words)))
        for words in (words for base, *words in spellings if base == opcode):
            fitting = (family for family in families if family.words.issubset(words))
            family = max(fitting, key=lambda family: len(family.words))
            probed |= {(family.build.__name__, word) for word in words}
            probed.add((opcode, *sorted(family.words)))
    assert accepted - probed == {("probe",)}, str(sorted(accepted - probed))  # no card has that one
