# From the repository's root: conda env create -f environment.yml && conda activate gpu-course
# conda-forge gives Python and make; every other dependency comes from pyproject.toml.
name: gpu-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - make
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
