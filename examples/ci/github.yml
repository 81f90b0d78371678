# Copy this to .github/workflows/performance.yml, and name your suite in place of bench/suite.ini.
# Set the repository variables HETBENCH_REPOSITORY and HETBENCH_REVISION to a clone address and a commit or tag.
name: performance
on:
  pull_request:
  push:
    branches: [main]

# One job at a time writes the results.
concurrency: performance-${{ github.ref }}

jobs:
  performance:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      HETBENCH_REPOSITORY: ${{ vars.HETBENCH_REPOSITORY }}
      HETBENCH_REVISION: ${{ vars.HETBENCH_REVISION }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      - name: Install hetbench
        run: |
          if ! command -v hetbench; then
            git clone --quiet --no-checkout "$HETBENCH_REPOSITORY" "$RUNNER_TEMP/source"
            git -C "$RUNNER_TEMP/source" checkout --quiet "$HETBENCH_REVISION"
            "$RUNNER_TEMP/source/scripts/install" "$HOME/.local"
            echo "$HOME/.local/bin" >>"$GITHUB_PATH"
          fi

      # A pull request is checked out as a merge, whose first parent is the target branch.
      - name: Gate
        if: github.event_name == 'pull_request'
        run: hetbench gate bench/suite.ini --baseline-commit HEAD^ --markdown "$GITHUB_STEP_SUMMARY"

      # The database lives on a branch of its own, which no cache limit can evict.
      - name: Record
        if: github.event_name == 'push'
        run: |
          db=$RUNNER_TEMP/hetbench.db parent=() status=0
          if git fetch --quiet origin hetbench-results; then
            git show FETCH_HEAD:hetbench.db >"$db"
            parent=(-p FETCH_HEAD)
          fi
          hetbench run bench/suite.ini --db "$db" || status=$?
          tree=$(printf '100644 blob %s\thetbench.db\n' "$(git hash-object -w "$db")" | git mktree)
          commit=$(git -c user.name=hetbench -c user.email= commit-tree "${parent[@]}" -m "Record a run" "$tree")
          git push --quiet origin "$commit:refs/heads/hetbench-results"
          hetbench history bench/suite.ini --db "$db" --out "$RUNNER_TEMP/history"
          exit "$status"

      - uses: actions/upload-artifact@v4
        if: github.event_name == 'push'
        with:
          name: history
          path: ${{ runner.temp }}/history
