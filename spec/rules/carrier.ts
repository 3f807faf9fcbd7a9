import { carriersOf } from "../carriers.ts";
import type { Contract } from "../contract.ts";
import { describeReply } from "../terms.ts";
import { rules } from "./rule.ts";

const hasBoth = (contract: Contract): boolean => carriersOf(contract).length === 2;

export const carrierRules = rules([
  {
    id: "carrier.header",
    level: "must",
    clause: "key.header",
    statement: ({ key }) => `honours the key in ${key.header ? `the ${key.header}` : "a"} header`,
    applies: ({ key }) => key.header !== undefined,
    isBasic: true,
    role: "shows that keys are honoured",
    explains: ["key in header"],
    cost: "Every retry that carries its key in the header is a second send.",
    cause: "The header is not read, is read under another name, or is dropped by a proxy.",
  },
  {
    id: "carrier.body",
    level: "must",
    clause: "key.field",
    statement: ({ key }) => `honours the key in ${key.field ? `the ${key.field}` : "a"} body field`,
    applies: ({ key }) => key.field !== undefined,
    isBasic: true,
    role: "shows that keys are honoured",
    explains: ["key in body"],
    cost: "Every retry that carries its key in the body is a second send.",
    cause: "The idempotency layer runs before the body is parsed, or reads only the header.",
  },
  {
    id: "carrier.both",
    level: "must",
    clause: "key",
    statement: "accepts a call with the same key in both carriers",
    applies: hasBoth,
    cost: "SDKs that fill both carriers cannot send at all.",
    cause: "Any call with two keys is refused, without comparing them.",
  },
  {
    id: "carrier.differ",
    level: "must",
    statedBy: ["key.differ"],
    clause: "key.differ",
    statement: ({ key }) => `answers ${describeReply(key.differ)} when the two carriers differ; sends nothing`,
    applies: (contract) => hasBoth(contract) && contract.key.differ !== undefined,
    explains: ["two keys"],
    cost: "A client whose layers disagree on the key is protected by only one of them, and never finds out.",
    cause: "One carrier silently wins.",
  },
  {
    id: "carrier.switch",
    level: "must",
    clause: "key",
    statement: "does not send again when a retry moves the key between header and body",
    applies: hasBoth,
    cost: "A retry made by another SDK, queue or proxy is a second send.",
    cause: "Each carrier has its own key space.",
  },
  {
    id: "carrier.switch-replays",
    level: "should",
    clause: "key",
    statement: "replays a retry that moves the key between header and body",
    applies: hasBoth,
    cost: "The retry is refused, so its caller never learns that the first call went out.",
    cause: "The key field is part of the body's fingerprint.",
  },
]);
