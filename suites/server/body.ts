import { writeJson } from "../../base/json-text.ts";
import { fieldOrders } from "../../runner/bodies/orders.ts";
import { escaped, numbersIn, type Spelling, spaced, withDecimal } from "../../runner/bodies/spellings.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import { beginDetailed, refusalOf, refusesEach, replaysEach, respelt } from "./body-steps.ts";
import { each, patternOf, perCarrier } from "./steps.ts";

export const otherBody: Scenario = {
  rule: "body.different",
  title: "a used key with another body sends nothing, and keeps its reply",
  sends: perCarrier(1),
  run: ({ newCall, begin, check, contract, saw, learnt }) =>
    each(learnt.carriers, async (carrier) => {
      const call = newCall({ via: [carrier] });
      const first = await begin(call);
      const other = call.withOtherBody();
      const reply = await other.send("another body");
      if (contract.otherBody === "replay") check(reply).replays(first);
      else if (check(reply).matches(refusalOf(contract))) saw({ otherBody: patternOf(reply) });
      check(other).sentNothing();
      check(await call.send("the original again")).replays(first);
      check(call).sentOnce();
    }),
};

const slightChanges: Scenario = {
  rule: "body.different",
  title: "even the smallest change counts as another body",
  when: ({ contract }) => contract.otherBody !== "replay",
  standsOn: [otherBody],
  sends: ({ contract, thorough }) => (contract.equality.types ? 10 : 3) * (thorough ? 2 : 1),
  async run(stage) {
    const first = await beginDetailed(stage);
    await refusesEach(stage, first, stage.changesTo(first.call));
  },
};

const fieldOrder: Scenario = {
  rule: "body.field-order",
  title: "a repeat with its fields reordered, at each depth, is replayed",
  async run(stage) {
    const first = await beginDetailed(stage);
    const orders = fieldOrders(first.call.body).slice(0, stage.thorough ? 200 : 20);
    if (orders.length === 0) throw new Untested("The body has no two fields to reorder. Add one to `request.body`.");
    await replaysEach(stage, first, orders);
    stage.saw({ equality: { fieldOrder: "ignored" } });
  },
};

const spelling: Scenario = {
  rule: "body.spelling",
  title: "a repeat that is spelt another way is replayed",
  standsOn: [fieldOrder],
  async run(stage) {
    const { check, hasSecret } = stage;
    const first = await beginDetailed(stage);
    const replies = await respelt(stage, first, [
      ["more white space", spaced],
      ["letters as \\u escapes", escaped(first.call.marker, hasSecret)],
    ]);
    for (const reply of replies) check(reply).replays(first);
    check(first.call).sentOnce();
  },
};

const numbers: Scenario = {
  rule: "body.numbers",
  title: "a repeat with 1.0 for 1",
  standsOn: [fieldOrder],
  async run(stage) {
    const { check, contract } = stage;
    const first = await beginDetailed(stage);
    const found = numbersIn(writeJson(first.call.body)).slice(0, 5);
    if (found.length === 0) throw new Untested("The body has no whole number. Add one to `request.body`.");
    const spellings = found.map((digits, at): [string, Spelling] => [`${digits}.0 for ${digits}`, withDecimal(at)]);
    for (const reply of await respelt(stage, first, spellings)) {
      if (contract.equality.numberSpelling === "ignored") check(reply).replays(first);
      else check(reply).matches(refusalOf(contract));
    }
    check(first.call).sentOnce();
  },
};

const listOrder: Scenario = {
  rule: "body.list-order",
  title: "a repeat with its list items reordered",
  standsOn: [otherBody],
  async run(stage) {
    const { contract, listOrdersOf, thorough, saw } = stage;
    const first = await beginDetailed(stage);
    const orders = listOrdersOf(first.call).slice(0, thorough ? 100 : 10);
    if (orders.length === 0) {
      const advice = stage.addressing.advice.list ?? "Add one to `request.body`, and to `request.vary`.";
      throw new Untested(`The body has no list of two different items that may be reordered. ${advice}`);
    }
    await (contract.equality.listOrder === "ignored" ? replaysEach : refusesEach)(stage, first, orders);
    saw({ equality: { listOrder: "significant" } });
  },
};

export const bodyScenarios: Scenario[] = [otherBody, slightChanges, fieldOrder, spelling, numbers, listOrder];
