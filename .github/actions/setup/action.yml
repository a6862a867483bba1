name: Set up
description: Python, with pip's downloads and the weights cached
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        cache: pip
        cache-dependency-path: constraints.txt
    - uses: actions/cache@v4
      with:
        path: ~/.cache/huggingface/hub
        key: weights-${{ github.job }}-${{ hashFiles('plugins/specs.py') }}
