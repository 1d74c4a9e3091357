# Copy this to .github/workflows/firsthand.yml. Set the repository variable FIRSTHAND_SOURCE to where you install
# firsthand from, as in git+https://<address>@<revision>.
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
      # Install what your checks need here.
      - run: pipx install "$SOURCE"
        env:
          SOURCE: ${{ vars.FIRSTHAND_SOURCE }}
      - run: firsthand verify --base "origin/$GITHUB_BASE_REF"
