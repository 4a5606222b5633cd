name: certify review
description: Compare the robot descriptions in a pull request with those of its base.
branding:
  icon: check-circle
  color: green
inputs:
  paths:
    description: Files and folders to review, one on each line.
    default: .
  rev:
    description: >-
      The revision to compare with. By default, the commit that the pull request or branch builds
      on, or for a push to the default branch, the commit before the push.
    default: ""
  fail-on:
    description: The changes of convention that fail, of order, sign, zero, names, frame, removed and any.
    default: ""
  extras:
    description: The extras to install, such as usd.
    default: ""
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install certify
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/certify"
        "$RUNNER_TEMP/certify/bin/pip" install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
    - name: Review
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        REV: ${{ inputs.rev }}
        FAIL_ON: ${{ inputs.fail-on }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        PULL_BASE: ${{ github.event.pull_request.base.ref }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        is_shallow() { [ "$(git rev-parse --is-shallow-repository)" = true ]; }
        has() { git cat-file -e "$1^{tree}" 2>/dev/null; }
        fetch() {  # A depth would cut the history of a full clone.
          local depth=()
          if is_shallow; then depth=(--depth=1); fi
          git fetch --quiet --no-recurse-submodules "${depth[@]}" --end-of-options origin "$1"
        }
        parent() { git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | sed -n "$1p"; }
        fork_point() {  # Where HEAD left a branch. Fetches only as much history as that takes.
          local tip more
          fetch "refs/heads/$1" || return
          tip=$(git rev-parse FETCH_HEAD)
          for more in --deepen=100 --unshallow; do
            if git merge-base "$tip" HEAD >/dev/null || ! is_shallow; then break; fi
            git fetch --quiet --no-recurse-submodules "$more" origin "$tip" "$(git rev-parse HEAD)"
          done
          git merge-base "$tip" HEAD
        }
        fetch_submodules() {  # Their commits at a revision, which a shallow checkout lacks.
          local commit path
          while IFS=$' \t' read -r -d '' _ _ commit path; do
            if [ -e "$path/.git" ]; then
              (cd "./$path" && { has "$commit" || fetch "$commit"; } && fetch_submodules "$commit") || true
            fi
          done < <(git ls-tree -r -z "$1" | grep -z '^160000')
        }

        if [ -n "$REV" ]; then
          case "$REV" in *...) REV=$(fork_point "${REV%...}") ;; esac
        elif [ -n "$QUEUE_BASE" ]; then
          REV=$QUEUE_BASE
        elif [ -n "$PULL_HEAD" ]; then
          # The event's own base may be older than the commit that GitHub merged into.
          if [ "$(git rev-parse HEAD)" = "$PULL_HEAD" ]; then
            REV=$(fork_point "$PULL_BASE")
          elif [ "$(parent 2)" = "$PULL_HEAD" ]; then
            REV=$(parent 1)
          else
            echo "::error::The checkout is not of this pull request. Check out its merge or its head."
            exit 2
          fi
        elif [ -n "$DEFAULT_BRANCH" ] && [ "$GITHUB_REF" != "refs/heads/$DEFAULT_BRANCH" ]; then
          REV=$(fork_point "$DEFAULT_BRANCH")
        elif [ -n "${BEFORE//0/}" ]; then
          REV=$BEFORE
        elif [ -z "$BEFORE" ] && [ -n "$(parent 1)" ]; then
          REV=$(parent 1)
        else  # The repository's first push, before which there was nothing.
          REV=$(git hash-object -w -t tree /dev/null)
        fi
        if ! has "$REV"; then
          fetch "$REV"
          REV=$(git rev-parse FETCH_HEAD)
        fi
        fetch_submodules "$REV"

        mapfile -t paths < <(grep . <<<"$PATHS")
        options=(--rev "$REV" --format github --summary "$GITHUB_STEP_SUMMARY")
        if [ -n "$FAIL_ON" ]; then options+=(--fail-on "$FAIL_ON"); fi
        "$RUNNER_TEMP/certify/bin/certify" review "${options[@]}" -- "${paths[@]}"
