/** Words for driver.js, the rule that they break, part of the title of the scenario that shows it, and what that sees. */
export const faultySdks = [
  ["third-attempt form", "sdk.key", "three 503s", /^Attempt 3, after a 503, had the key/],
  ["after-timeout query", "sdk.key", "before the reply", /^Attempt 2, after a timeout/],
  ["after-timeout own-timeout", "sdk.key", "before the reply", /^Attempt 2, after a timeout/],
  ["after-timeout body-timeout", "sdk.key", "middle of the reply", /^Attempt 2, after a timeout/],
  ["after-500", "sdk.key", "a 500, 502", /^Attempt 2, after a 500/],
  ["background-retry", "sdk.key", "a 503 with", /^Attempt 2, after a 503/],
  ["after-429 gzip", "sdk.key", "then a 429", /^Attempt 3, after a 429/],
  ["stamped multipart hasty", "sdk.body", "", /had "2" at \/attempt in its body/],
  ["counter", "sdk.distinct", "a new process does", /two processes had the key key-1/],
  ["marker-and-counter", "sdk.distinct", "equal calls", /^A new process had the key/],
  ["ignores-caller", "sdk.caller-key", "a call has", /^The caller gave/],
  ["request-id", "sdk.caller-key", "a call has", /add --key request-id/],
  ["fixed-backoff", "sdk.retry-after", "503", /^Attempt 2, after a 503, came after/],
  ["hasty", "sdk.retry-after", "429", /^Attempt 2, after a 429, came after/],
].map(([name, rule, title, seen]) => ({ name, rule, title, seen }));
