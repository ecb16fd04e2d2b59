# Save as .github/workflows/verify.yml.
name: verify
on: pull_request
permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # The base commit must be in the clone.
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: pip install -e . pytest # Whatever your tests need.
      # Replace OWNER with the GitHub user or organisation whose copy of Assertiva you use, and main with a tag or commit.
      - uses: OWNER/assertiva@main
