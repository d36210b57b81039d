# micromamba create -f environment.yml && micromamba activate lhc   (or conda; run it in the checkout)
name: lhc
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[local]
