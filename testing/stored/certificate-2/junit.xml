<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="onceproof" tests="54" failures="0" errors="0" time="130.687">
  <testsuite name="onceproof ietf" tests="54" failures="0" errors="0" time="130.687" skipped="29" timestamp="2027-01-08T17:11:35">
    <properties><property name="verdict" value="pass"/><property name="target" value="start: node onceproof.cjs serve --contract ietf"/></properties>
    <testcase classname="onceproof.send" name="send.first" time="0.114"></testcase>
    <testcase classname="onceproof.send" name="send.distinct" time="0.260"></testcase>
    <testcase classname="onceproof.send" name="send.keyless" time="0.282"></testcase>
    <testcase classname="onceproof.send" name="send.required" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.missing`)."/><system-out>The ietf contract has no such rule (see `key.missing`).</system-out></testcase>
    <testcase classname="onceproof.send" name="send.refused" time="0.205"></testcase>
    <testcase classname="onceproof.send" name="send.failed" time="0.025"></testcase>
    <testcase classname="onceproof.carrier" name="carrier.header" time="0.140"></testcase>
    <testcase classname="onceproof.carrier" name="carrier.body" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.field`)."/><system-out>The ietf contract has no such rule (see `key.field`).</system-out></testcase>
    <testcase classname="onceproof.carrier" name="carrier.query" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.query`)."/><system-out>The ietf contract has no such rule (see `key.query`).</system-out></testcase>
    <testcase classname="onceproof.carrier" name="carrier.path" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.path`)."/><system-out>The ietf contract has no such rule (see `key.path`).</system-out></testcase>
    <testcase classname="onceproof.carrier" name="carrier.both" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key`)."/><system-out>The ietf contract has no such rule (see `key`).</system-out></testcase>
    <testcase classname="onceproof.carrier" name="carrier.differ" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.differ`)."/><system-out>The ietf contract has no such rule (see `key.differ`).</system-out></testcase>
    <testcase classname="onceproof.carrier" name="carrier.switch" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key`)."/><system-out>The ietf contract has no such rule (see `key`).</system-out></testcase>
    <testcase classname="onceproof.carrier" name="carrier.switch-replays" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key`)."/><system-out>The ietf contract has no such rule (see `key`).</system-out></testcase>
    <testcase classname="onceproof.replay" name="replay.once" time="0.420"></testcase>
    <testcase classname="onceproof.replay" name="replay.response" time="1.186"></testcase>
    <testcase classname="onceproof.replay" name="replay.marker" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `replay.marker`)."/><system-out>The ietf contract has no such rule (see `replay.marker`).</system-out></testcase>
    <testcase classname="onceproof.replay" name="replay.queued" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `queued`)."/><system-out>The ietf contract has no such rule (see `queued`).</system-out></testcase>
    <testcase classname="onceproof.replay" name="replay.headers" time="0.243"></testcase>
    <testcase classname="onceproof.replay" name="replay.bytes" time="0.247"></testcase>
    <testcase classname="onceproof.body" name="body.different" time="0.432"></testcase>
    <testcase classname="onceproof.body" name="body.field-order" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `equality.fieldOrder`)."/><system-out>The ietf contract has no such rule (see `equality.fieldOrder`).</system-out></testcase>
    <testcase classname="onceproof.body" name="body.spelling" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `equality`)."/><system-out>The ietf contract has no such rule (see `equality`).</system-out></testcase>
    <testcase classname="onceproof.body" name="body.numbers" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `equality.numberSpelling`)."/><system-out>The ietf contract has no such rule (see `equality.numberSpelling`).</system-out></testcase>
    <testcase classname="onceproof.body" name="body.list-order" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `equality.listOrder`)."/><system-out>The ietf contract has no such rule (see `equality.listOrder`).</system-out></testcase>
    <testcase classname="onceproof.flight" name="flight.race" time="1.032"></testcase>
    <testcase classname="onceproof.flight" name="flight.wait" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `inFlight.waitSeconds`)."/><system-out>The ietf contract has no such rule (see `inFlight.waitSeconds`).</system-out></testcase>
    <testcase classname="onceproof.flight" name="flight.timeout" time="65.035"></testcase>
    <testcase classname="onceproof.flight" name="flight.different" time="0.423"></testcase>
    <testcase classname="onceproof.flight" name="flight.lost-response" time="1.197"></testcase>
    <testcase classname="onceproof.flight" name="flight.clean" time="0.522"></testcase>
    <testcase classname="onceproof.flight" name="flight.overtaken" time="0.000"><skipped message="not-applicable: The target&#39;s database and cache are not connected. Set `dependencies` to test this."/><system-out>The target&#39;s database and cache are not connected. Set `dependencies` to test this.</system-out></testcase>
    <testcase classname="onceproof.expiry" name="expiry.kept" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `retention.seconds`)."/><system-out>The ietf contract has no such rule (see `retention.seconds`).</system-out></testcase>
    <testcase classname="onceproof.expiry" name="expiry.freed" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `retention.bound`)."/><system-out>The ietf contract has no such rule (see `retention.bound`).</system-out></testcase>
    <testcase classname="onceproof.scope" name="scope.app" time="0.867"></testcase>
    <testcase classname="onceproof.scope" name="scope.auth" time="0.240"></testcase>
    <testcase classname="onceproof.scope" name="scope.token" time="0.000"><skipped message="not-applicable: The app&#39;s token never changes. Set `setup`, or a `key` command, to test this."/><system-out>The app&#39;s token never changes. Set `setup`, or a `key` command, to test this.</system-out></testcase>
    <testcase classname="onceproof.scope" name="scope.endpoint" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `scope.endpoint`)."/><system-out>The ietf contract has no such rule (see `scope.endpoint`).</system-out></testcase>
    <testcase classname="onceproof.limit" name="limit.repeat" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `rateLimit`)."/><system-out>The ietf contract has no such rule (see `rateLimit`).</system-out></testcase>
    <testcase classname="onceproof.key" name="key.valid" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.maxLength`)."/><system-out>The ietf contract has no such rule (see `key.maxLength`).</system-out></testcase>
    <testcase classname="onceproof.key" name="key.length" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.invalid`)."/><system-out>The ietf contract has no such rule (see `key.invalid`).</system-out></testcase>
    <testcase classname="onceproof.key" name="key.charset" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.characters`)."/><system-out>The ietf contract has no such rule (see `key.characters`).</system-out></testcase>
    <testcase classname="onceproof.key" name="key.type" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.notString`)."/><system-out>The ietf contract has no such rule (see `key.notString`).</system-out></testcase>
    <testcase classname="onceproof.key" name="key.distinct" time="0.475"></testcase>
    <testcase classname="onceproof.key" name="key.case" time="0.284"></testcase>
    <testcase classname="onceproof.key" name="key.oversize" time="0.079"></testcase>
    <testcase classname="onceproof.durable" name="durable.replicas" time="0.000"><skipped message="not-applicable: There is one URL. List each replica in `url` to test this."/><system-out>There is one URL. List each replica in `url` to test this.</system-out></testcase>
    <testcase classname="onceproof.durable" name="durable.restart" time="0.000"><skipped message="not-applicable: onceproof was not told how to restart the target. Set `restart` to test this."/><system-out>onceproof was not told how to restart the target. Set `restart` to test this.</system-out></testcase>
    <testcase classname="onceproof.recovery" name="recovery.unknown" time="65.165"></testcase>
    <testcase classname="onceproof.recovery" name="recovery.crash" time="0.000"><skipped message="not-applicable: onceproof was not told how to restart the target. Set `restart` to test this."/><system-out>onceproof was not told how to restart the target. Set `restart` to test this.</system-out></testcase>
    <testcase classname="onceproof.recovery" name="recovery.outage" time="0.000"><skipped message="not-applicable: The target&#39;s database and cache are not connected. Set `dependencies` to test this."/><system-out>The target&#39;s database and cache are not connected. Set `dependencies` to test this.</system-out></testcase>
    <testcase classname="onceproof.recovery" name="recovery.lost" time="65.164"></testcase>
    <testcase classname="onceproof.recovery" name="recovery.redelivery" time="65.164"></testcase>
    <testcase classname="onceproof.recovery" name="recovery.resumes" time="65.164"></testcase>
    <system-out>Not shown:
  - Replicas: there was one URL. List each replica in `url`.
  - Restarts: the target was not restarted. Set `restart`.
  - Crashes: the target was never killed mid-call. Set `restart`, and `sink` or `dependencies`.
  - Store outages: no database or cache was taken away. Set `dependencies`.
  - Slow calls: none was held in flight for longer than 65 s.
  - Other rules that need a setting: flight.overtaken (`dependencies`); scope.token (`setup`).</system-out>
  </testsuite>
</testsuites>
