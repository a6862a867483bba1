name: Regenerate a leaderboard
on:
  workflow_dispatch:
    inputs:
      suite:
        type: choice
        options: [tab, tsb-ad-u, tsb-ad-m]
permissions:
  contents: read
env:
  SUITE: ${{ inputs.suite }}
  TAB_NCL_DATA: ${{ github.workspace }}/results/data
  TAB_NCL_CACHE: ${{ github.workspace }}/results/features

jobs:
  fetch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - id: data
        uses: actions/cache@v4
        with:
          path: results/data
          key: data-${{ inputs.suite }}
      - if: steps.data.outputs.cache-hit != 'true'
        uses: ./.github/actions/setup
      - if: steps.data.outputs.cache-hit != 'true'
        run: pip install -c constraints.txt . && tab-ncl fetch "$SUITE"

  shard:
    needs: fetch
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - uses: actions/cache/restore@v4
        with:
          path: results/data
          key: data-${{ inputs.suite }}
          fail-on-cache-miss: true
      - uses: actions/cache@v4
        with:
          path: results/features
          key: features-${{ inputs.suite }}-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: features-${{ inputs.suite }}-${{ matrix.shard }}-
      - run: pip install -c constraints.txt ".[all]"
      # One precision, since runners differ in what `auto` would choose.
      - run: |
          status=0
          for file in benchmarks/runs/"$SUITE"/*.yaml; do
            tsb-run --config "$file" --shard ${{ matrix.shard }}/16 --precision float32 --cache-gb 0.4 --out results/run || status=1
          done
          exit "$status"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: results/run/results.csv

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: results/shards
      - run: pip install -c constraints.txt .
      - run: |
          tab-ncl leaderboard results/shards/* --out "results/$SUITE" --by-detector
          tab-ncl report "results/$SUITE" --out "results/$SUITE/report.html"
          cat "results/$SUITE/tables.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: leaderboard-${{ inputs.suite }}
          path: results/${{ inputs.suite }}
