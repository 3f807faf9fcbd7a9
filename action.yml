name: onceproof
description: Tests an API's idempotency keys against a contract, and fails the step if a must rule fails.
inputs:
  config:
    description: A onceproof config file.
    required: false
  url:
    description: The target's URL. It takes the place of the config's.
    required: false
  out:
    description: The folder for the reports.
    default: onceproof-reports
  baseline:
    description: An earlier report.json. The step then fails only on a change from it.
    required: false
  planted:
    description: A file of planted keys, to test expiry in real time.
    required: false
  strict:
    description: Fail if a should rule fails too.
    default: "false"
  complete:
    description: Fail if a must rule is untested.
    default: "false"
  allow-remote:
    description: Allow a target that is not loopback.
    default: "false"
outputs:
  verdict:
    description: pass, partial or fail; empty if nothing could be judged.
    value: ${{ steps.run.outputs.verdict }}
runs:
  using: composite
  steps:
    - name: Build onceproof
      shell: bash
      run: cd "$GITHUB_ACTION_PATH" && npm ci --include=dev --no-audit --no-fund
    - name: Run onceproof
      id: run
      shell: bash
      # Inputs reach the script as variables, so that none is read as shell code.
      env:
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_PLANTED: ${{ inputs.planted }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_COMPLETE: ${{ inputs.complete }}
        INPUT_ALLOW_REMOTE: ${{ inputs.allow-remote }}
      run: |
        if [ -z "$INPUT_CONFIG$INPUT_URL" ]; then
          echo "::error::Give config or url. With neither, only the bundled server would be tested."
          exit 2
        fi
        flags=("--out=$INPUT_OUT")
        [ -z "$INPUT_CONFIG" ] || flags+=("--config=$INPUT_CONFIG")
        [ -z "$INPUT_BASELINE" ] || flags+=("--baseline=$INPUT_BASELINE")
        [ -z "$INPUT_PLANTED" ] || flags+=("--planted=$INPUT_PLANTED")
        [ "$INPUT_STRICT" != true ] || flags+=(--strict)
        [ "$INPUT_COMPLETE" != true ] || flags+=(--complete)
        [ "$INPUT_ALLOW_REMOTE" != true ] || flags+=(--allow-remote)
        [ -z "$INPUT_URL" ] || flags+=(-- "$INPUT_URL")
        code=0
        node "$GITHUB_ACTION_PATH/dist/onceproof.cjs" run "${flags[@]}" || code=$?
        if [ "$code" -lt 2 ]; then
          report="$INPUT_OUT/report.new.json"
          [ -e "$report" ] || report="$INPUT_OUT/report.json"
          echo "verdict=$(node -p 'require(require("path").resolve(process.argv[1])).verdict' -- "$report")" >> "$GITHUB_OUTPUT"
        fi
        exit "$code"
