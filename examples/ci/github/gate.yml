# Fails if the candidate is found to be worse than the stored baseline.
name: Gate
on: pull_request
permissions:
  contents: read
  pull-requests: write

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/pi-eval@v0.1.0
        with:
          command: compare
          configs: candidate baseline
          fail-if-worse: candidate
        env:
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: pi-eval-report
          path: pi-eval-report
      # A pull request from a fork gets a token that cannot comment.
      - if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        run: gh pr comment "$NUMBER" --body-file pi-eval-report/report.md
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
