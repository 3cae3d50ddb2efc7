# The conda route, and the one for Windows. In a clone of the repository:
#   conda env create -f environment.yml && conda activate semgaps && semgaps build
name: semgaps
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - pip:
      - -e .  # semgaps and its libraries, some of which only PyPI has for this Python
