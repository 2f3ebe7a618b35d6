"""How idle OpenMP threads wait."""

import os

import pytest


@pytest.mark.parametrize(
    ("chosen", "spins"), [({}, 1000), ({"OMP_WAIT_POLICY": "passive"}, 0), ({"GOMP_SPINCOUNT": "77"}, 77)]
)
def test_they_spin_briefly_unless_the_user_chooses(run, chosen, spins):
    plain = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    said = run("gen-grid --version", env=plain | chosen | {"OMP_DISPLAY_ENV": "verbose"}).stderr
    assert f"GOMP_SPINCOUNT = '{spins}'" in said
