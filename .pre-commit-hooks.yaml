- id: firsthand-verify
  name: firsthand verify
  description: Run the project's checks, and refuse weakened tests and ticks without evidence.
  entry: firsthand verify
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
