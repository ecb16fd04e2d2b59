# Add to .gitlab-ci.yml, and set ASSERTIVA_REPOSITORY to the address of the repository that you took Assertiva from.
verify:
  image: python:3.15
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # The base commit must be in the clone.
  before_script:
    - pip install -e . pytest # Whatever your tests need.
    - pip install "pytest-assertiva @ git+$ASSERTIVA_REPOSITORY"
  script:
    - assertiva verify --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --report-dir assertiva-report
  artifacts:
    when: always
    expose_as: Assertiva report
    paths:
      - assertiva-report/verify.html
      - assertiva-report/verify.json
