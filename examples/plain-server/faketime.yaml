# Tests the 24 hours at once, by running the unmodified server under libfaketime.
contract: generic
override:
  retention: { seconds: 86400, bound: exact }
  levels: { expiry: must }
start: node server.js
clock: faketime
