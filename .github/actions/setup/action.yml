name: Set up
description: Python and the CPU build of torch, with the weights cached
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7
      with:
        python-version: "3.11"
    # PyPI's torch brings several GB of CUDA. PyTorch's own index has a CPU build, whose version sorts above it.
    - run: echo "PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu" >> "$GITHUB_ENV"
      shell: bash
    - uses: actions/cache@v6
      with:
        path: ~/.cache/huggingface/hub
        key: weights-${{ runner.os }}-${{ github.job }}-${{ hashFiles('plugins/pins.py') }}
