# Tests the 24 hours in real time. Start the server, and then run this with --planted keys.json from time to time.
contract: generic
override:
  retention: { seconds: 86400, bound: exact }
  levels: { expiry: must }
url: http://127.0.0.1:8080
