name: idempotency
on: pull_request
jobs:
  onceproof:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: npm ci
      - uses: OWNER/onceproof@main
        with:
          config: onceproof.yaml
          complete: true
        env:
          ONCEPROOF_APP_KEY: ${{ secrets.TEST_APP_KEY }}
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: onceproof, path: onceproof-reports }
