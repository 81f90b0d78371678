# Add this to .gitlab-ci.yml, and name your suite in place of bench/suite.ini.
# Set the CI/CD variables HETBENCH_REPOSITORY and HETBENCH_REVISION to a clone address and a commit or tag.
.hetbench:
  image: debian:12
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update && apt-get install -y git
    - export PATH="$HOME/.local/bin:$PATH"
    - |
      if ! command -v hetbench; then
        git clone --quiet --no-checkout "$HETBENCH_REPOSITORY" "$HOME/source"
        git -C "$HOME/source" checkout --quiet "$HETBENCH_REVISION"
        "$HOME/source/scripts/install" "$HOME/.local"
      fi

gate:
  extends: .hetbench
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - hetbench gate bench/suite.ini --baseline-commit "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --out gate
  artifacts:
    when: always
    paths: [gate]
    reports:
      junit: gate/junit.xml

# The cache carries the database from job to job. If it is ever lost, `hetbench import` the last job's artifact.
record:
  extends: .hetbench
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: hetbench
  cache:
    key: hetbench-results
    when: always
    paths: [hetbench.db]
  script:
    - hetbench run bench/suite.ini
    - hetbench history bench/suite.ini --out history
  artifacts:
    when: always
    expire_in: never
    paths: [hetbench.db, history]
