/**
 * Every allowance for time and size. A busy machine makes things later and never earlier, so a reply that is too early
 * fails at once, and one that is too late is tried once more, alone.
 */
export const tolerances = {
  // Replies

  /** Time for a whole reply, on top of any wait that the contract allows. */
  replyMs: 10_000,
  /** The same, for as long as the target answers nothing at all. */
  silentReplyMs: 1000,
  /** A refusal may come at this share of the contract's wait. */
  earlyShare: 0.95,
  /** A refusal may come this long after the wait. */
  lateMs: 1500,
  /** Where a contract states no wait, a target may still make a repeat wait this long before it refuses it. */
  unstatedWaitMs: 7000,
  /** Another app's call may take this long, or the contract's wait, before it counts as waiting for the first. */
  otherAppMs: 2000,
  /** How long "in progress" is waited out before it counts as the answer, and the same where it may well be one. */
  stuckMs: 3000,
  briefStuckMs: 200,
  /** The first pause before asking again. Each later one is twice as long. */
  askAgainMs: 25,
  /** After this long, a time in whole seconds has changed. */
  nextSecondMs: 1020,

  // Holds and races

  /** Time for a call to reach the target's handler, on top of two round trips. */
  dwellMs: 400,
  /** The same where it adds to the length of the run, on top of one call that is really made. */
  briefDwellMs: 30,
  /** A claim must outlast this hold, which outlasts a lock of this length. The long one outlasts a lock of a minute. */
  holdMs: 5500,
  lockMs: 5000,
  longHoldMs: 65_000,
  /** Just short of the usual timeouts. A target that gives up on its downstream then is still tested up to that point. */
  holdProbesMs: [2500, 4500, 9000, 14_000, 19_000, 29_000, 59_000],
  /** A rate limit may keep a repeat from going out for this long, before the hold is ended and tried again. */
  limitedHoldMs: 3000,
  /** A held call's own request is given up after this. */
  heldReplyMs: 600_000,
  /** The calls that one operation has in flight at most, and the most that are held to see what the target has room for. */
  heldPerOperation: 10,
  mostHeld: 60,
  /** What the holds leave of that room, for all other calls. */
  spareConnections: 2,
  /** How long the slow scenarios have the target to themselves. */
  headStartMs: 30,
  /** How long the first of a race's connections waits for the others, and then for the target to read them all. */
  gatherMs: 1500,
  readHeadsMs: 2,
  /** Calls that leave further apart, as when this process loses the CPU between them, miss a race window of 1 ms. */
  releaseGapMs: 1,
  /** A target whose round trip is longer than this gets several races at a time. */
  slowRoundTripMs: 40,

  // Sends

  /** How long deliveries get to arrive after the short scenarios, and after all of them under --thorough. */
  settleMs: 2000,
  thoroughSettleMs: 10_000,
  /** How long a delivery that is due may take. */
  deliveryMs: 5000,
  /** On top of twice the lag that the control call's delivery had. */
  lagMarginMs: 250,
  countPollMs: 100,
  /** A queued send's stats are read after each of these pauses. Without them, it gets this long to finish. */
  statsPausesMs: [100, 200, 400, 800, 1600],
  queuedMs: 500,

  // Load

  /** How long a rate limit may hold the run up at a stretch. */
  limitedMs: 130_000,
  /** The pauses after a 429 that names none. Even one that says 0 gets the shortest rest. */
  limitBackoff: { firstMs: 500, longestMs: 8000 },
  shortestRestMs: 100,
  /** A call is counted against the limit when it arrives, which is surely within this time. */
  arrivalMs: 1000,
  /** How long a call is tried again while the target answers 503, and the pauses between. */
  overloadMs: 8000,
  overloadBackoff: { firstMs: 50, longestMs: 600 },
  /** Ordinary calls in the air at once, per app. */
  concurrency: 16,
  /** The same once a connection has broken, and how far apart the connections of a race are then opened. */
  gentleConcurrency: 3,
  gentleConnectMs: 15,
  /** Operations whose opening calls are made at once. */
  openingOperations: 3,
  /** How long an unused connection is kept. Servers often close theirs after 2 or 5 s. */
  idleMs: 1500,
  /** Further tries that a failing scenario may spend on finding a smaller case. */
  shrinks: 16,

  // Expiry

  /** How far each side of a key's lifetime the clock is put, at most. */
  expiryMarginSeconds: 120,
  /** Where a contract states no lifetime, a key must still outlast a client's retries. */
  leastLifetimeSeconds: 50,
  /** When the other keys that crowd a cache start, and for how long they go on outside --thorough. */
  crowdAfterMs: 1500,
  crowdMs: 8000,
  /** Planted keys prove a lifetime when they were judged within this share of it. */
  plantedShare: 0.1,
  /** What one run proved stands for a week, or for seven lifetimes if that is longer. */
  proofSeconds: 7 * 86_400,
  /** How long a target gets to start under libfaketime, and its Date header to follow a jump. */
  fakedStartMs: 20_000,
  fakedDateMs: 3000,

  // Processes

  /** How long a command may take: a start, a restart, a token, a clock jump. */
  commandMs: 60_000,
  /** How long `ps` or `lsof` may take. */
  processListMs: 10_000,
  /** How long a target that was just started may take to serve a plain call. */
  readyMs: 20_000,
  /** How often a port is tried while a target starts or stops, and how long one try or one stop may take. */
  pollMs: 10,
  graceMs: 1000,
  /** How long an ended command's output is still read, if something that it started keeps that open. */
  outputMs: 200,
  /** A store may write its log this long after it answers. */
  flushMs: 100,
  /** A restart command may return this long before the old process has gone. */
  lingerMs: 2000,

  // Recovery

  recovery: {
    /** How many plain calls show which steps a call always has, and the most steps that are broken. */
    plainCalls: 3,
    maxSteps: 100,
    /** For how many calls the `before` requests are made at a time. */
    stockedCalls: 24,
    /** How often a fault that did not fire is tried, in all. */
    tries: 3,
    /** How often a call's progress is looked at. It has ended, or it waits for another, after this long with no step. */
    lookMs: 1,
    quietMs: 20,
    stallMs: 60,
    /** How long after its send a worker may take a job off its queue, and still be seen to. */
    ackMs: 500,
    /** The longest outage, and that of a dependency which a call was seen to wait for so long. */
    outageMs: 3000,
    briefOutageMs: 150,
    /** How long a target gets to use a dependency again. */
    reconnectMs: 3000,
    /** How far the clock is moved in all, in turn: past the usual leases, and then past an hour. */
    leaseSeconds: [360, 3660],
    /** A Redis key is a lease if it lives less than this share of a finished record's life. */
    leaseShare: 0.9,
  },

  // Clients

  /** A client's timeout: long enough for a busy machine, and a short one for the drill that waits for it. */
  clientTimeoutMs: 5000,
  shortClientTimeoutMs: 1000,
  /** A client with no timeout of its own is kept waiting this much longer. */
  silenceMs: 2000,
  /** The share of the step timeout for which a request is held, if the client does not time out first. */
  clientHoldShare: 0.4,
  /** A client's timers may fire this early. */
  earlyMs: 50,
  /** A client takes the time from ONCEPROOF_NOW, which is up to one step's length behind the provider's. */
  ageSeconds: 300,
  /** After a kill, a step may take this many times as long. BullMQ needs up to 90 s to take back a dead worker's job. */
  stepsAfterKill: 4,
  /** Long enough for an age in whole seconds to grow, if it is taken from the real clock. */
  realAgeMs: 1500,
  /** Two workers get their lines at most this long after they start, so that both have loaded by then. */
  workersLoadMs: 2000,
  /** How long they are raced at most, beyond the first two races. */
  workersRaceMs: 15_000,
  /** One worker's request waits this long for the other's, which may be waiting for a lock. */
  workersMeetMs: 300,
  /** The provider keeps an idle connection for longer than any usual client does. */
  idleConnectionMs: 120_000,

  // Sizes

  replyBytes: 512 * 1024,
  /** A reply may also be this many times as large as its request, which it may echo. */
  echoes: 8,
  /** The text of a large call, and a key that is too large for a column or an index. */
  largeTextBytes: 256 * 1024,
  oversizeKeyBytes: 4096,
  /** A reply with more values or levels than this is compared as text. */
  replyValues: 20_000,
  replyDepth: 200,
  deliveryBytes: 8 * 1024 * 1024,

  // Relays

  /** How long a dependency may take to accept a connection. */
  reachMs: 5000,
  /** In an unknown protocol, what the target sends after this pause is a new turn. */
  turnPauseMs: 50,
  /** The largest request or response that a relay holds. A larger one ends the run. */
  relayedBytes: 64 * 1024 * 1024,
  relayedHeadBytes: 128 * 1024,
  /** How much of a dependency's reply is searched for a marker or a key. */
  searchedReplyBytes: 64 * 1024,
  stepNameCharacters: 200,
  /** The longest Redis key that the run can own. */
  redisKeyBytes: 1024 * 1024,
  /** The most keys in a Redis database that is listed, to recognise the keys that scripts create without declaring them. */
  listedRedisKeys: 100_000,
  /** The keys that one transaction ages, and the attempts for one key that the target keeps writing. */
  redisBatchKeys: 256,
  redisUpdateAttempts: 200,
  /** The connections that the config's own `sql` may take from a database. */
  sqlConnections: 2,

  // SDKs

  sdk: {
    /** An SDK's timeout: long enough for a busy machine, and a short one for the calls that wait for it. */
    timeoutMs: 5000,
    shortTimeoutMs: 1000,
    /** An SDK with no timeout is kept waiting this much longer, and then its connection is reset. */
    silenceMs: 1500,
    /** The mid-reply limit is lower because many SDKs have no timeout on a response body, and so always reach it. */
    holdLimits: { beforeReplyMs: 15_000, midReplyMs: 6000 },
    /** The start of a reply gets this long to be read, since a reset throws away what is unread. */
    readMs: 50,
    /** A slow reply, which shows whether a driver waits for each call. */
    slowReplyMs: 100,
    /** Longer than the usual first back-off, so that no SDK obeys it by chance. */
    retryAfterSeconds: 3,
    /** An SDK's timers may fire this early. */
    earlyMs: 50,
    /** A driver with calls left to make is stopped after this long without a request. */
    quietMs: 30_000,
    /** One that has made them all, and does not exit, is stopped after this long. */
    lingerMs: 2000,
    pollMs: 50,
    /** A driver that makes more requests than this in one process is in a loop. */
    requests: 300,
    bodyBytes: 8 * 1024 * 1024,
    certificateMs: 24 * 3600 * 1000,
  },
} as const;
