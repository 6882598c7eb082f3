"""GPAW: the ground state of eight silicon atoms, in plane waves."""
# mypy: ignore-errors

from ase.build import bulk
from gpaw import GPAW, PW

atoms = bulk("Si", cubic=True)
atoms.calc = GPAW(mode=PW(700), kpts=(2, 2, 1), symmetry="off", txt=None)
print(f"answer {atoms.get_potential_energy():.6f}")
