name: Regenerate a leaderboard
on:
  workflow_dispatch:
    inputs:
      suite:
        type: choice
        options: [tab, tsb-ad-u, tsb-ad-m]
      detectors:
        description: Names or labels with spaces between, as in Mine Mine+NCL[horizon=8]. Empty runs all of the board's
        type: string
        default: ""
      fresh:
        description: Start afresh, and reuse nothing from an earlier run of this commit
        type: boolean
        default: false
permissions:
  actions: read
  contents: read
env:
  SUITE: ${{ inputs.suite }}
  DETECTORS: ${{ inputs.detectors }}
  TAB_NCL_DATA: ${{ github.workspace }}/results/data

jobs:
  fetch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - uses: ./.github/actions/data
        with:
          suite: ${{ inputs.suite }}

  shard:
    needs: fetch
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
    env:
      STORE: store-${{ github.sha }}-${{ inputs.suite }}-${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - uses: ./.github/actions/data
        with:
          suite: ${{ inputs.suite }}
      - id: earlier
        if: ${{ !inputs.fresh }}
        name: Find what an earlier run of this commit left of this shard
        run: |
          # Anyone's pull request can upload an artifact of any name, so only this repository's own runs count.
          query='[.artifacts[] | select(.expired | not) | .workflow_run
            | select(.head_repository_id == .repository_id and .head_sha == env.GITHUB_SHA)][0].id // ""'
          echo "run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=$STORE" --jq "$query")" >> "$GITHUB_OUTPUT"
        env:
          GH_TOKEN: ${{ github.token }}
      - if: steps.earlier.outputs.run != ''
        uses: actions/download-artifact@v8
        with:
          name: ${{ env.STORE }}
          path: results/run
          run-id: ${{ steps.earlier.outputs.run }}
          github-token: ${{ github.token }}
      - run: pip install -c constraints.txt ".[all,rivals]"
      - if: inputs.suite == 'tab'
        uses: actions/checkout@v7
        with:
          repository: qcshentu/CrossAD
          path: CrossAD
          persist-credentials: false
      # A job is killed at six hours, so stop at five.
      - run: |
          read -ra detectors <<< "$DETECTORS"
          tab-ncl regenerate "leaderboards/$SUITE" ${DETECTORS:+--detector} "${detectors[@]}" \
            --shard ${{ matrix.shard }}/16 --time-limit 300 --out results/run
      - if: ${{ always() }}
        uses: actions/upload-artifact@v7
        with:
          name: ${{ env.STORE }}
          path: results/run
          overwrite: true
      - if: ${{ always() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          overwrite: true
          path: |
            results/run/results.csv
            results/run/parts

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: results/shards
      - run: pip install -c constraints.txt .
      - run: |
          tab-ncl leaderboard results/shards/* --out "leaderboards/$SUITE"
          tab-ncl leaderboard "leaderboards/$SUITE" --check
          cat "leaderboards/$SUITE/tables.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        with:
          name: leaderboard-${{ inputs.suite }}
          path: leaderboards/${{ inputs.suite }}
