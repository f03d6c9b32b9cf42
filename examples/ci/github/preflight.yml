# Fails if a task is faulty, or if the config does not run as labelled.
name: Preflight
on: pull_request
permissions:
  contents: read

jobs:
  preflight:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/pi-eval@v0.1.0
        with:
          command: validate
      - uses: OWNER/pi-eval@v0.1.0
        with:
          command: preflight
          configs: candidate
        env:
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
