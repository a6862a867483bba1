name: Verify entries
on:
  pull_request:
    paths: ["leaderboards/**"]
# This installs and runs the code of whoever opened the pull request. So it has no secrets, and can write nothing.
permissions:
  contents: read

jobs:
  verify:
    strategy:
      fail-fast: false
      matrix:
        suite: [tab, tsb-ad-u, tsb-ad-m]
    runs-on: ubuntu-latest
    timeout-minutes: 300
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      BOARD: leaderboards/${{ matrix.suite }}
      TAB_NCL_DATA: ${{ github.workspace }}/results/data
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: board
        run: git diff --quiet "$BASE" -- "$BOARD" || echo "changed=true" >> "$GITHUB_OUTPUT"
      - if: steps.board.outputs.changed
        uses: ./.github/actions/setup
      - if: steps.board.outputs.changed
        uses: ./.github/actions/data
        with:
          suite: ${{ matrix.suite }}
      # The sample's seed is the number of this run, which no author can know beforehand.
      - if: steps.board.outputs.changed
        run: |
          pip install -c constraints.txt ".[all]"
          tab-ncl verify "$BOARD" --since "$BASE" --seed "$GITHUB_RUN_ID"
      - if: steps.board.outputs.changed
        uses: actions/upload-artifact@v7
        with:
          name: verified-${{ matrix.suite }}
          path: ${{ env.BOARD }}
