import type { Contract } from "../contract.ts";
import { describeReply, onlyAcknowledges } from "../terms.ts";
import { rules } from "./rule.ts";

const comparesBodies = ({ otherBody }: Contract): boolean => otherBody !== "replay";

export const bodyRules = rules([
  {
    id: "body.different",
    needs: ["body"],
    level: "must",
    statedBy: ["otherBody", "equality.types", "equality.nullAndAbsent", "equality.bigIntegers"],
    clause: "otherBody",
    statement: (contract) =>
      contract.otherBody === "replay"
        ? `${onlyAcknowledges(contract) ? "treats a call with a used key as a repeat" : "replays the first reply"} whatever the body; sends nothing`
        : `answers ${describeReply(contract.otherBody)} to any other body, however slight the change; sends nothing; ` +
          "still replays the original",
    applies: ({ otherBody }) => otherBody !== undefined || "noted",
    covers: "refusal of another body",
    cost: "A caller that reuses a key by mistake is told that its new content went out, when it never did.",
    cause:
      "The body's hash (its fingerprint) is not compared, or it leaves out, normalises or truncates part of the body.",
  },
  {
    id: "body.field-order",
    needs: ["body"],
    level: "must",
    statedBy: ["equality.fieldOrder"],
    clause: "equality.fieldOrder",
    statement: "replays whatever the order of fields, at any depth",
    // The order of elements is part of an XML document.
    applies: ({ equality }, { encoding }) =>
      encoding !== "xml" && (equality.fieldOrder === undefined ? "noted" : equality.fieldOrder === "ignored"),
    cost: "A retry from a client with unordered maps is refused, and its caller falls back on a new key.",
    cause: "The body's hash is taken from the raw bytes, or sorts only the top level.",
  },
  {
    id: "body.spelling",
    needs: ["body"],
    level: "should",
    clause: "equality",
    statement: "replays whatever the white space and JSON escapes",
    applies: ({ equality }, { encoding }) => encoding === "json" && equality.fieldOrder === "ignored",
    cost: "A retry through a queue or proxy that re-serialises the JSON is refused.",
    cause: "The body's hash is taken from the text, not from the parsed value.",
  },
  {
    id: "body.numbers",
    needs: ["body"],
    level: "must",
    statedBy: ["equality.numberSpelling"],
    clause: "equality.numberSpelling",
    statement: ({ equality }) =>
      equality.numberSpelling === "significant"
        ? "treats 1.0 in place of 1 as a different body"
        : "replays a repeat that has 1.0 in place of 1",
    applies: (contract, { encoding }) =>
      encoding === "json" &&
      (contract.equality.numberSpelling === "ignored" ||
        (contract.equality.numberSpelling === "significant" && comparesBodies(contract))),
    cost: "A retry from a client that writes numbers another way is not answered as the contract promises.",
    cause: "The body's hash is taken from a number's text or type where its value counts, or the other way round.",
  },
  {
    id: "body.list-order",
    needs: ["body"],
    level: "must",
    statedBy: ["equality.listOrder"],
    clause: "equality.listOrder",
    statement: ({ equality }) =>
      equality.listOrder === "ignored"
        ? "replays whatever the order of list items"
        : "treats another order of list items as a different body",
    applies: (contract) => comparesBodies(contract) && (contract.equality.listOrder !== undefined || "noted"),
    cost: "A call is answered with the reply to another that means something else.",
    cause: "Lists are sorted along with fields when the body is made canonical.",
  },
]);
