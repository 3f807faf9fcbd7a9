import { describeSeconds } from "../../base/time.ts";
import { describeReply } from "../terms.ts";
import { rules } from "./rule.ts";

export const flightRules = rules([
  {
    id: "flight.race",
    level: "must",
    clause: "inFlight",
    statement: "sends once when many equal calls arrive together",
    cost: "A double click, or two workers with one job, sends twice.",
    cause: "The key is checked and then set in two steps. The claim must be one atomic write.",
  },
  {
    id: "flight.wait",
    level: "must",
    statedBy: ["inFlight.waitSeconds"],
    clause: "inFlight.waitSeconds",
    statement: ({ inFlight }) =>
      inFlight
        ? "makes a repeat wait while the first call runs, however far that has got, and then replays with the replay header"
        : "makes a repeat wait, or refuses it, while the first call runs; sends nothing; replays afterwards",
    needs: ["hold"],
    applies: ({ inFlight }) => inFlight === undefined || inFlight.waitSeconds !== undefined,
    cost: "A retry after a client timeout, the commonest retry of all, sends twice or fails for no reason.",
    cause: "The key is stored only when the call ends, its lock expires too soon, or a waiting repeat is never woken.",
  },
  {
    id: "flight.timeout",
    level: "must",
    statedBy: ["inFlight"],
    clause: "inFlight.reply",
    statement: ({ inFlight }) =>
      inFlight?.waitSeconds
        ? `makes a repeat of a slow call wait ${describeSeconds(inFlight.waitSeconds)}, then answers ${describeReply(inFlight.reply)}; sends nothing; ` +
          "a further retry waits too, and replays once the first call ends"
        : `answers ${describeReply(inFlight?.reply)} while the first call runs; sends nothing; replays once it ends`,
    needs: ["hold"],
    applies: ({ inFlight }) => inFlight !== undefined,
    covers: "refusal in flight",
    cost: "When a send is slow, retries hang, give up too soon, or send it again.",
    cause:
      "The repeat waits too long or not long enough, or on giving up it frees or takes over the first call's lock on the key.",
  },
  {
    id: "flight.different",
    level: "must",
    statedBy: ["otherBody"],
    clause: "otherBody",
    statement:
      "neither replays nor sends a call that has another body and the key of a call in flight, even if that call ends meanwhile",
    needs: ["body", "hold"],
    applies: ({ otherBody }) => otherBody !== undefined && otherBody !== "replay",
    cost: "A caller is given the reply to another body, or two bodies go out under one key.",
    cause: "The body's hash is stored only with the reply, or is not compared after a wait.",
  },
  {
    id: "flight.lost-response",
    level: "must",
    clause: "replay",
    statement: "replays, and sends no more, after the caller hung up mid-send",
    needs: ["hold"],
    cost: "The very case that keys exist for, a lost reply, ends in a second send or a key that is stuck.",
    cause: "Saving the reply depends on the connection: a cancelled context, or a hook on the response's end.",
  },
  {
    id: "flight.clean",
    level: "should",
    clause: "inFlight",
    statement: "answers a repeat in flight without a 500",
    applies: ({ inFlight }) => ![inFlight?.reply.status].flat().includes(500),
    cost: "The caller takes a call that is going through for a failed one, and may make it again under a new key.",
    cause: "The repeat's claim breaks a unique constraint, or times out on a lock, and nothing catches that error.",
  },
  {
    id: "flight.overtaken",
    level: "must",
    clause: "inFlight",
    statement: "sends once when the first call stalls at any step, and a repeat runs meanwhile",
    needs: ["dependencies", "count"],
    cost: "A retry that arrives while the database is slow sends twice.",
    cause: "The key is checked and claimed in two steps, or a call frees a claim that is not its own.",
  },
]);
