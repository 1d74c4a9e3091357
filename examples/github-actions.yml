# Copy this to .github/workflows/firsthand.yml, and put in the repository and the revision that you take firsthand from.
name: firsthand
on: pull_request
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The base must be there to compare the tests with.
          persist-credentials: false
      # Install what your checks need here.
      - uses: OWNER/firsthand@REVISION
