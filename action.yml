name: firsthand verify
description: Run the project's checks, and show what a change did to its tests.
inputs:
  base:
    description: The ref to compare with. By default, a pull request's base branch.
    default: ""
  allow-weakened:
    description: "`true` only reports weakened tests and checks, for a change that a reviewer agreed to."
    default: "false"
  sarif:
    description: A file to write the findings to, as SARIF 2.1.
    default: ""
  working-directory:
    description: The folder that holds firsthand.toml.
    default: .
  python:
    description: The Python that runs firsthand, 3.11 or later. The checks use whatever is on PATH.
    default: python3
runs:
  using: composite
  steps:
    - name: Install firsthand
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/firsthand"
        "$RUNNER_TEMP/firsthand/bin/pip" install -q --disable-pip-version-check \
          -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so that none is read as code.
      env:
        FIRSTHAND_ACTION_BASE: ${{ inputs.base }}
        FIRSTHAND_ACTION_ALLOW_WEAKENED: ${{ inputs.allow-weakened }}
        FIRSTHAND_ACTION_SARIF: ${{ inputs.sarif }}
      run: |
        options=(--github)
        base=${FIRSTHAND_ACTION_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
        if [ -n "$base" ]; then options+=("--base=$base"); fi
        if [ "$FIRSTHAND_ACTION_ALLOW_WEAKENED" = true ]; then options+=(--allow-weakened); fi
        if [ -n "$FIRSTHAND_ACTION_SARIF" ]; then options+=("--sarif=$FIRSTHAND_ACTION_SARIF"); fi
        "$RUNNER_TEMP/firsthand/bin/firsthand" verify "${options[@]}"
