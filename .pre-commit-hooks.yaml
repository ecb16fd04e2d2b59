# The tests need the project's own environment, so this runs the `assertiva` that is installed there.
- id: assertiva-verify
  name: assertiva verify
  description: Checks that the staged tests are evidence for the staged change.
  entry: assertiva verify --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
