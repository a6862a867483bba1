name: Test
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - uses: ./.github/actions/data
        with:
          suite: tab
      - uses: ./.github/actions/data
        with:
          suite: tsb-ad-u
      # The architecture tests of these three read their authors' code, and need nothing heavy installed.
      - uses: actions/checkout@v7
        with:
          repository: Time-MoE/Time-MoE
          path: results/checkouts/Time-MoE
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          repository: decisionintelligence/ROSE
          path: results/checkouts/ROSE
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          repository: mala-lab/SEMPO
          path: results/checkouts/SEMPO
          persist-credentials: false
      - run: .ci/run
        env:
          TAB_NCL_TEST_DATA: ${{ github.workspace }}/results/data
          TAB_NCL_CHECKOUTS: ${{ github.workspace }}/results/checkouts
      - run: .venv/bin/tox -e browser
