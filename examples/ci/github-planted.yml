# Tests expiry in real time. The cache carries the planted keys from one run to the next.
name: idempotency expiry
on:
  schedule:
    - cron: "0 6,7 * * *"
concurrency: onceproof-planted
jobs:
  onceproof:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache/restore@v4
        with: { path: planted.json, key: "planted-${{ github.run_id }}", restore-keys: planted- }
      - uses: OWNER/onceproof@main
        with:
          config: onceproof.yaml
          planted: planted.json
          allow-remote: true
        env:
          ONCEPROOF_APP_KEY: ${{ secrets.TEST_APP_KEY }}
      - uses: actions/cache/save@v4
        if: always()
        with: { path: planted.json, key: "planted-${{ github.run_id }}" }
