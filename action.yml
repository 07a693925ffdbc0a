name: castlint
description: Finds dtype, device and precision faults in PyTorch code, and reviews the pull request with fixes.
inputs:
  args:
    description: Paths and flags for castlint, such as `src --changed-since origin/main`.
    default: ""
  python:
    description: A Python with PyTorch that runs each suggested fix on real tensors. Without it, none is validated.
    default: ""
  fail-on:
    description: The least severity that fails the step, `warning` or `error`, or else `never`. By default the project's setting.
    default: ""
  review:
    description: Whether to post a review on a pull request.
    default: "true"
  token:
    description: "Posts the review. It needs `pull-requests: write`; with less, the findings are only annotations."
    default: ${{ github.token }}
  castlint:
    description: An installed castlint to use. Without it, a release's wheel is installed; any other revision is built.
    default: ""
runs:
  using: composite
  steps:
    - id: wheel
      if: inputs.castlint == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install-wheel" "$RUNNER_TEMP/castlint"'
      env:
        RELEASE: ${{ github.action_ref }}
        REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ inputs.token }}
    - id: source
      if: steps.wheel.outputs.missing
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        sum=$(find . -type f -not -path './.git/*' -print0 | sort -z | xargs -0 cat /etc/os-release | sha256sum)
        echo "key=castlint-$RUNNER_ARCH-${sum%% *}" >> "$GITHUB_OUTPUT"
    - id: cache
      if: steps.wheel.outputs.missing
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/castlint
        key: ${{ steps.source.outputs.key }}
    - if: steps.wheel.outputs.missing && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: scripts/install "$RUNNER_TEMP/castlint"
    - if: steps.wheel.outputs.missing && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/castlint
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      run: python3 -I "$GITHUB_ACTION_PATH/action/run.py"
      env:
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_REVIEW: ${{ inputs.review }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_CASTLINT: ${{ inputs.castlint || format('{0}/castlint/bin/castlint', runner.temp) }}
