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
      # The series come from their publishers' hosts, Google Drive among them. Without them, some tests are skipped.
      - id: tab
        uses: ./.github/actions/data
        continue-on-error: true
        with:
          suite: tab
      - id: tsb-ad
        uses: ./.github/actions/data
        continue-on-error: true
        with:
          suite: tsb-ad-u
      - if: steps.tab.outcome == 'success' && steps.tsb-ad.outcome == 'success'
        run: echo "TAB_NCL_TEST_DATA=$GITHUB_WORKSPACE/results/data" >> "$GITHUB_ENV"
      - if: steps.tab.outcome != 'success' || steps.tsb-ad.outcome != 'success'
        run: echo "::warning::The real series could not be fetched, so the tests that need them are skipped."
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
          TAB_NCL_CHECKOUTS: ${{ github.workspace }}/results/checkouts
      # With these, the browser tests also compile the LaTeX tables and read the printed report.
      - run: sudo apt-get update && sudo apt-get install --yes texlive-latex-recommended poppler-utils
      - run: .venv/bin/tox -e browser

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - name: The README's first command
        run: pip install -c constraints.txt . && tsb-run --detector Chronos+NCL
      - run: pip install tox && tox -e quick

  newest-python:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install tox && tox -e py313,chronos3
