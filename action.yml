name: Assertiva verify
description: Checks that the tests in a change are evidence for it.

inputs:
  base:
    description: Where the change begins. The default is the pull request's base, or the commit before the push.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  path:
    description: The project's folder.
    default: .
  python:
    description: The interpreter that has the project's test dependencies, for a Python project.
    default: ""
  strict:
    description: Also fail if something is unproven.
    default: "false"
  mutate:
    description: Also mutation-test the changed lines.
    default: "false"
  artifact-name:
    description: The name of the uploaded report. Give each job of a matrix its own.
    default: assertiva-verify

outputs:
  verdict:
    description: passed, unproven, failed or unanswered.
    value: ${{ steps.verify.outputs.verdict }}
  sarif:
    description: The path of the findings as SARIF.
    value: ${{ runner.temp }}/assertiva-report/verify.sarif

runs:
  using: composite
  steps:
    - name: Find a Python for Assertiva, and leave the project's on the path
      id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.15"
        update-environment: false

    - name: Install Assertiva beside the project's environment
      shell: bash
      env:
        OUR_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$OUR_PYTHON" -m venv "$RUNNER_TEMP/assertiva"
        "$RUNNER_TEMP/assertiva/bin/pip" install --quiet "${GITHUB_ACTION_PATH}[languages]"

    - name: Verify
      id: verify
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        VERIFY_BASE: ${{ inputs.base }}
        VERIFY_PYTHON: ${{ inputs.python }}
        VERIFY_STRICT: ${{ inputs.strict }}
        VERIFY_MUTATE: ${{ inputs.mutate }}
      run: |
        report="$RUNNER_TEMP/assertiva-report"
        options=(--github --report-dir "$report" --sarif "$report/verify.sarif" --markdown "$GITHUB_STEP_SUMMARY")
        # The first push of a branch has only zeros before it.
        if [[ "$VERIFY_BASE" =~ [^0] ]]; then options+=("--base=$VERIFY_BASE"); fi
        if [[ -z "$VERIFY_PYTHON" && -z "${VIRTUAL_ENV:-}" && ! -d .venv ]]; then VERIFY_PYTHON=$(command -v python3); fi
        if [[ -n "$VERIFY_PYTHON" ]]; then options+=("--python=$VERIFY_PYTHON"); fi
        for switch in "strict=$VERIFY_STRICT" "mutate=$VERIFY_MUTATE"; do
          case "${switch#*=}" in
            [Tt]rue | TRUE) options+=("--${switch%%=*}") ;;
            [Ff]alse | FALSE | "") ;;
            *) echo "::error::The input ${switch%%=*} must be true or false." && exit 2 ;;
          esac
        done
        "$RUNNER_TEMP/assertiva/bin/assertiva" verify . "${options[@]}"

    - name: Upload the report
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ runner.temp }}/assertiva-report
        if-no-files-found: ignore
