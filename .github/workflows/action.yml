# Runs the Action on the examples, whose findings are there on purpose.
name: Action
on: pull_request
permissions:
  contents: read
jobs:
  examples:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: ./
        with:
          args: examples
          fail-on: never
          review: "false"
