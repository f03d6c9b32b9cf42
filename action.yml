name: pi-eval
description: Fail when a change is worse than its baseline, passes too little, or is not what its label says.

inputs:
  command:
    description: The command to run, such as validate, preflight or compare. With none, pi-eval is only put on PATH.
    default: ""
  configs:
    description: Its configs, separated by spaces. The default is all in pi-eval.toml.
    default: ""
  suite:
    description: The suite. The default is the one in pi-eval.toml.
    default: ""
  fail-if-worse:
    description: With compare, fail if this config is found to be worse.
    default: ""
  min-pass-rate:
    description: With run, fail if less than this share of the replies pass, such as 0.9.
    default: ""
  require-better:
    description: Fail unless this config is shown to be better.
    default: ""
  require-not-worse:
    description: Fail unless this config is shown not to be worse by the margin.
    default: ""
  margin:
    description: The difference too small to matter, such as 0.03.
    default: ""
  budget:
    description: Stop before spending more dollars than this.
    default: ""
  args:
    description: More arguments, separated by spaces. No shell reads them, so quotes and wildcards stay as they are.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  report-directory:
    description: Where report.html, report.md, report.xml, report.json and report.txt go, from the working directory.
    default: pi-eval-report
  bubblewrap:
    description: Whether to install the sandbox on GitHub's own Linux runners. Workspace tasks and the command grader need it.
    default: "true"

outputs:
  exit-code:
    description: pi-eval's exit code. The step fails unless it is 0.
    value: ${{ steps.run.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: |
        if ! command -v pi-eval >/dev/null; then
          cd "$GITHUB_ACTION_PATH"
          sources=$(find . -type f ! -path './.git/*' ! -path './target/*' -exec cksum {} + | sort | git hash-object --stdin)
          echo "key=pi-eval-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$sources" >>"$GITHUB_OUTPUT"
          echo "$RUNNER_TEMP/pi-eval/bin" >>"$GITHUB_PATH"
        fi

    - id: cache
      if: steps.find.outputs.key
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/pi-eval
        key: ${{ steps.find.outputs.key }}

    - id: build
      if: steps.find.outputs.key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/pi-eval"

    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/pi-eval
        key: ${{ steps.find.outputs.key }}

    # The runner is thrown away after the job. If this fails, pi-eval refuses what needs a sandbox.
    - if: inputs.bubblewrap == 'true' && runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        install() { sudo -n apt-get install --yes --quiet bubblewrap; }
        command -v bwrap || install || { sudo -n apt-get update --quiet && install; } || true
        # Ubuntu 24.04 keeps user namespaces from programs with no AppArmor profile.
        sudo -n sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0 || true

    # Inputs reach the shell only as variables, so none of them can be run as code.
    - id: run
      if: inputs.command
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_CONFIGS: ${{ inputs.configs }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_FAIL_IF_WORSE: ${{ inputs.fail-if-worse }}
        INPUT_MIN_PASS_RATE: ${{ inputs.min-pass-rate }}
        INPUT_REQUIRE_BETTER: ${{ inputs.require-better }}
        INPUT_REQUIRE_NOT_WORSE: ${{ inputs.require-not-worse }}
        INPUT_MARGIN: ${{ inputs.margin }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORT_DIRECTORY: ${{ inputs.report-directory }}
      run: |
        read -r -d '' -a args <<<"$INPUT_COMMAND $INPUT_CONFIGS $INPUT_ARGS" || true
        option() { [ -z "$2" ] || args+=("--$1=$2"); }
        option suite "$INPUT_SUITE"
        option fail-if-worse "$INPUT_FAIL_IF_WORSE"
        option min-pass-rate "$INPUT_MIN_PASS_RATE"
        option require-better "$INPUT_REQUIRE_BETTER"
        option require-not-worse "$INPUT_REQUIRE_NOT_WORSE"
        option margin "$INPUT_MARGIN"
        option budget "$INPUT_BUDGET"
        report=$INPUT_REPORT_DIRECTORY/report
        for extension in html md xml json txt; do
          option output "$report.$extension"
        done

        code=0
        pi-eval "${args[@]}" --format github || code=$?
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        # After 2 or 3, the text is an error that the log already has.
        case $code in 0 | 1 | 4 | 5) cat "$report.txt" ;; esac
        [ ! -f "$report.md" ] || cat "$report.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$code"
