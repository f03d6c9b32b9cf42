# Three jobs collect a third of the replies each. A fourth joins them and decides.
name: Sharded gate
on: workflow_dispatch
permissions:
  contents: read

jobs:
  collect:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/pi-eval@v0.1.0
      - run: pi-eval compare candidate baseline --shard "$SHARD/3" --store "shards/$SHARD"
        env:
          SHARD: ${{ matrix.shard }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
      # Replies that were paid for are kept even if the shard did not finish.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shards
          overwrite: true

  decide:
    needs: collect
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/pi-eval@v0.1.0
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: pi-eval merge shards/*
      # It needs the key only to ask for what a shard left missing.
      - uses: OWNER/pi-eval@v0.1.0
        with:
          command: compare
          configs: candidate baseline
          fail-if-worse: candidate
        env:
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
