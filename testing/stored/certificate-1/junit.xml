<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="onceproof" tests="39" failures="0" errors="0" time="3.241">
  <testsuite name="onceproof ietf" tests="39" failures="0" errors="0" time="3.241" skipped="23" timestamp="2027-01-02T08:56:17">
    <properties><property name="verdict" value="pass"/><property name="target" value="http://127.0.0.1:8080"/></properties>
    <testcase classname="onceproof.send" name="send.first" time="0.136"></testcase>
    <testcase classname="onceproof.send" name="send.distinct" time="0.197"></testcase>
    <testcase classname="onceproof.send" name="send.keyless" time="0.198"></testcase>
    <testcase classname="onceproof.send" name="send.required" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.missing`)."/><system-out>The ietf contract has no such rule (see `key.missing`).</system-out></testcase>
    <testcase classname="onceproof.send" name="send.refused" time="0.198"></testcase>
    <testcase classname="onceproof.carrier" name="carrier.header" time="0.159"></testcase>
    <testcase classname="onceproof.carrier" name="carrier.body" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.field`)."/><system-out>The ietf contract has no such rule (see `key.field`).</system-out></testcase>
    <testcase classname="onceproof.carrier" name="carrier.both" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key`)."/><system-out>The ietf contract has no such rule (see `key`).</system-out></testcase>
    <testcase classname="onceproof.carrier" name="carrier.differ" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.differ`)."/><system-out>The ietf contract has no such rule (see `key.differ`).</system-out></testcase>
    <testcase classname="onceproof.carrier" name="carrier.switch" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key`)."/><system-out>The ietf contract has no such rule (see `key`).</system-out></testcase>
    <testcase classname="onceproof.carrier" name="carrier.switch-replays" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key`)."/><system-out>The ietf contract has no such rule (see `key`).</system-out></testcase>
    <testcase classname="onceproof.replay" name="replay.once" time="0.242"></testcase>
    <testcase classname="onceproof.replay" name="replay.response" time="1.142"></testcase>
    <testcase classname="onceproof.replay" name="replay.marker" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `replay.marker`)."/><system-out>The ietf contract has no such rule (see `replay.marker`).</system-out></testcase>
    <testcase classname="onceproof.replay" name="replay.queued" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `queued`)."/><system-out>The ietf contract has no such rule (see `queued`).</system-out></testcase>
    <testcase classname="onceproof.replay" name="replay.bytes" time="0.166"></testcase>
    <testcase classname="onceproof.body" name="body.different" time="0.240"></testcase>
    <testcase classname="onceproof.body" name="body.field-order" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `equality.fieldOrder`)."/><system-out>The ietf contract has no such rule (see `equality.fieldOrder`).</system-out></testcase>
    <testcase classname="onceproof.body" name="body.spelling" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `equality`)."/><system-out>The ietf contract has no such rule (see `equality`).</system-out></testcase>
    <testcase classname="onceproof.body" name="body.list-order" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `equality.listOrder`)."/><system-out>The ietf contract has no such rule (see `equality.listOrder`).</system-out></testcase>
    <testcase classname="onceproof.flight" name="flight.race" time="0.269"></testcase>
    <testcase classname="onceproof.flight" name="flight.wait" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `inFlight.waitSeconds`)."/><system-out>The ietf contract has no such rule (see `inFlight.waitSeconds`).</system-out></testcase>
    <testcase classname="onceproof.flight" name="flight.timeout" time="0.224"></testcase>
    <testcase classname="onceproof.flight" name="flight.different" time="0.188"></testcase>
    <testcase classname="onceproof.flight" name="flight.lost-response" time="0.894"></testcase>
    <testcase classname="onceproof.expiry" name="expiry.kept" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `retention.seconds`)."/><system-out>The ietf contract has no such rule (see `retention.seconds`).</system-out></testcase>
    <testcase classname="onceproof.expiry" name="expiry.freed" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `retention.bound`)."/><system-out>The ietf contract has no such rule (see `retention.bound`).</system-out></testcase>
    <testcase classname="onceproof.scope" name="scope.app" time="0.000"><skipped message="untested: There is only one app. Add a second to `apps`."/><system-out>There is only one app. Add a second to `apps`.</system-out></testcase>
    <testcase classname="onceproof.scope" name="scope.auth" time="0.197"></testcase>
    <testcase classname="onceproof.scope" name="scope.endpoint" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `scope.endpoint`)."/><system-out>The ietf contract has no such rule (see `scope.endpoint`).</system-out></testcase>
    <testcase classname="onceproof.limit" name="limit.repeat" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `rateLimit`)."/><system-out>The ietf contract has no such rule (see `rateLimit`).</system-out></testcase>
    <testcase classname="onceproof.key" name="key.valid" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.maxLength`)."/><system-out>The ietf contract has no such rule (see `key.maxLength`).</system-out></testcase>
    <testcase classname="onceproof.key" name="key.length" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.invalid`)."/><system-out>The ietf contract has no such rule (see `key.invalid`).</system-out></testcase>
    <testcase classname="onceproof.key" name="key.charset" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.characters`)."/><system-out>The ietf contract has no such rule (see `key.characters`).</system-out></testcase>
    <testcase classname="onceproof.key" name="key.type" time="0.000"><skipped message="not-applicable: The ietf contract has no such rule (see `key.notString`)."/><system-out>The ietf contract has no such rule (see `key.notString`).</system-out></testcase>
    <testcase classname="onceproof.key" name="key.distinct" time="0.225"></testcase>
    <testcase classname="onceproof.key" name="key.case" time="0.229"></testcase>
    <testcase classname="onceproof.durable" name="durable.replicas" time="0.000"><skipped message="not-applicable: There is one URL. List each replica in `url` to test this."/><system-out>There is one URL. List each replica in `url` to test this.</system-out></testcase>
    <testcase classname="onceproof.durable" name="durable.restart" time="0.000"><skipped message="not-applicable: The target may not be restarted. Set `restart` to test this."/><system-out>The target may not be restarted. Set `restart` to test this.</system-out></testcase>
  </testsuite>
</testsuites>
