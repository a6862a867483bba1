name: Fetch a suite
description: From the cache, or else from its publishers. Never an artifact, since some series may not be passed on
inputs:
  suite:
    description: The suite's name
    required: true
runs:
  using: composite
  steps:
    - id: cache
      uses: actions/cache@v6
      with:
        path: results/data/${{ inputs.suite == 'tab' && 'tab' || 'tsb-ad' }}
        key: data-${{ inputs.suite }}
    - if: steps.cache.outputs.cache-hit != 'true'
      run: pip install -c constraints.txt . && tab-ncl fetch "$SUITE"
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        TAB_NCL_DATA: ${{ github.workspace }}/results/data
