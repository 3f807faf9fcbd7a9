import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { drill } from "../../api/drill.ts";
import { sdkWith } from "../../api/sdk.ts";
import { findFault } from "../../api/serve.ts";
import { sdkScenarios } from "../../suites/sdk/all.ts";
import { shared, test } from "../../testing/browser.ts";
import { ROOT } from "../../testing/machine.ts";
import { faultyServices } from "../../testing/recovery/catalogue.ts";
import { SHOP, shopService } from "../../testing/shop-service.ts";
import { ruleOf, runConfig, runReplaced, runService } from "../../testing/targets.ts";
import { gate } from "../gate.ts";
import { page as pageOf } from "./page.ts";

const waiter = shared(() =>
  runReplaced(findFault("waiter-takes-claim").replace, {}, { only: ["flight.timeout", "replay.once"] }),
);
const shop = shared(() =>
  runService((sinkUrl) => shopService(sinkUrl, { ignoresKeyOn: "refund" }), SHOP, {
    only: ["carrier", "recovery.unknown"],
  }),
);

const byId = (page, id) => page.locator(`[id="${id}"]`);
const isOpen = (page, id) => byId(page, id).evaluate((one) => one.open && one.checkVisibility());
const textsOf = (page, selector) => page.locator(selector).allInnerTexts();
const marksOf = (page, within = ".first") =>
  textsOf(
    page,
    `${within} .diagram li:is(.fault, .wrong):visible span, ${within} .diagram .note:is(.fault, .wrong):visible p`,
  );
const lowestOf = (page, selector) =>
  page.locator(selector).evaluateAll((all) => Math.max(...all.map((one) => one.getBoundingClientRect().bottom)));
const FIRST_SCREEN = ".first .failure:first-child :is(.sentence, .diagram > ol > :is(.fault, .wrong)), aside h2";

/** The report with some of its rules changed, by their ids. */
const changed = (report, changes) => ({
  ...report,
  rules: report.rules.map((rule) => ({ ...rule, ...changes[rule.id] })),
});

test("the first screen has the gate, the failure in a sentence and a picture, and what was left open", async ({
  open,
}) => {
  const page = await open(await waiter());
  expect(await page.locator("header").innerText()).toMatch(/fail\s+Exit code 1: .* A must failed: flight.timeout/);
  expect(await textsOf(page, ".sentence")).toEqual([
    "The call was sent again under a used key (2 deliveries, expected 1).",
  ]);
  expect(await textsOf(page, ".first .lanes b")).toEqual(["caller", "target", "sink"]);
  expect(await marksOf(page)).toEqual([
    "✕ #2 repeat during the first call: made the extra send",
    "✕ SECOND SEND, during #2",
    expect.stringMatching(/^✕ #2 200, .*: wrong reply$/),
  ]);
  expect(await textsOf(page, ".first .send:not(.wrong) span")).toEqual([expect.stringMatching(/held .*during #1$/)]);
  expect(await textsOf(page, "aside h2")).toEqual(["Not tested", "Not shown"]);
  expect(await lowestOf(page, FIRST_SCREEN)).toBeLessThan(800);
  expect(await textsOf(page, ".blamed[open] > summary")).toEqual([
    expect.stringMatching(/#2 .* ✕ made the extra send/),
  ]);
  expect(await page.locator("body").textContent()).not.toContain("`sink`");
  expect(await textsOf(page, "aside code")).toContain("sink");
});

test("the top says what the gate did, whatever the verdict is", async () => {
  const failing = await waiter();
  const advised = { ...changed(failing, { "flight.timeout": { level: "should" } }), verdict: "pass" };
  const partial = { ...changed(failing, { "flight.timeout": { status: "untested" } }), verdict: "partial" };
  const topOf = (report, options) => {
    const [, tone, text] = /<header class="(\w+)">(.*)<\/header>/s.exec(pageOf(gate(report, options)));
    return `${tone} | ${text.replace(/<.*?>/g, "").replace(/\s+/g, " ")}`;
  };
  expect(topOf(advised)).toMatch(/^pass .* Exit code 0.* only under --strict: flight.timeout/);
  expect(topOf(advised, { strict: true })).toMatch(/^fail \| onceproof: fail Exit code 1.* under --strict: flight/);
  expect(topOf(partial, { complete: true })).toMatch(/^fail \| onceproof: fail Exit code 1.* --complete/);
  expect(topOf(failing, { baseline: failing })).toMatch(
    /^partial .* known failures only Exit code 0.*: flight.timeout/,
  );
});

test("the first failure closes the gate, is a must, and is a send too many, in that order", async () => {
  const report = await waiter();
  const { scenarios, advice } = ruleOf(report, "flight.timeout");
  const replyOnly = scenarios.map((one) => ({ ...one, findings: one.findings.filter(({ harm }) => !harm) }));
  const both = changed(report, { "replay.once": { status: "fail", advice, scenarios: replyOnly } });
  const firstOf = (one, options) => /class="rule fail" id="(.*?)"/.exec(pageOf(gate(one, options)))[1];
  expect(firstOf(both)).toBe("flight.timeout");
  expect(firstOf(changed(both, { "flight.timeout": { level: "should" } }), { strict: true })).toBe("replay.once");
  expect(firstOf(both, { baseline: report })).toBe("replay.once");
});

test("a link opens its rule on load, on a new hash and on a click, and with scripts off", async ({ open }) => {
  const page = await open(await shop(), { hash: "#charge:carrier.header" });
  expect([await isOpen(page, "charge:carrier.header"), await isOpen(page, "delete:carrier.header")]).toEqual([
    true,
    false,
  ]);
  await page.evaluate("location.hash = 'delete%3Acarrier.header'");
  await expect.poll(() => isOpen(page, "delete:carrier.header")).toBe(true);
  const rule = byId(page, "charge:carrier.header");
  for (const _ of ["from another hash", "from its own"]) {
    await rule.evaluate((one) => one.removeAttribute("open"));
    await rule.getByLabel("Link to charge:carrier.header").click();
    await expect.poll(() => isOpen(page, "charge:carrier.header")).toBe(true);
  }

  const plain = await open(await shop(), { hash: "#charge:carrier.header", javaScriptEnabled: false });
  const shows = (id) =>
    byId(plain, id)
      .locator("h3")
      .first()
      .evaluate((one) => one.checkVisibility());
  expect([await shows("charge:carrier.header"), await shows("delete:carrier.header")]).toEqual([true, false]);
  expect(await plain.locator("button:visible").count()).toBe(0);
});

test("each cell of both tables leads to its own evidence, and no link is dead", async ({ open }) => {
  const page = await open(await shop());
  const cells = await page.locator("td a").evaluateAll((links) =>
    links.map((link) => {
      const [cell, place] = [link.parentElement, document.getElementById(link.hash.slice(1))];
      const column = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
      const row = cell.parentElement.cells[0].textContent;
      return { column, row, id: place.id, says: link.textContent, has: place.querySelector(".status").textContent };
    }),
  );
  expect(cells.filter(({ says, has }) => says !== has)).toEqual([]);
  const isOwn = ({ column, row, id }) =>
    id === `${column}:${row}` || id.endsWith(`:${column}@${Number.parseInt(row, 10)}`);
  expect(cells.filter((cell) => !isOwn(cell))).toEqual([]);
  expect(await page.locator("td:not(:has(a))").count()).toBe(0);
  const dead = await page
    .locator("a")
    .evaluateAll((links) => links.map(({ hash }) => hash.slice(1)).filter((id) => !document.getElementById(id)));
  expect(dead).toEqual([]);

  await page.locator('td a[href="#charge:lost-reply@1"]').click();
  await expect
    .poll(() => marksOf(page, '[id="charge:lost-reply@1"]'))
    .toEqual(
      ["the connection is cut", "answers 500", "answers 502", "answers 503", "answers 504"].map(
        (how) => `▲ FAULT: the sink does the work, and ${how}`,
      ),
    );
});

test("a crash is drawn with each dependency, its fault and its second send", async ({ open, newDatabase }) => {
  const { config } = faultyServices.find(({ name }) => name === "lease-without-key");
  const page = await open(await runConfig(config({ postgres: await newDatabase() }), { only: ["recovery.crash"] }));
  expect(await textsOf(page, ".first .lanes b")).toEqual(["caller", "target", "DATABASE_URL", "sink"]);
  expect(await marksOf(page)).toEqual([
    "▲ FAULT: the target is killed, and started again",
    expect.stringContaining("retry: made the extra send"),
    expect.stringMatching(/^✕ SECOND SEND, during #\d+$/),
  ]);
  expect(await lowestOf(page, FIRST_SCREEN)).toBeLessThan(800);
  const [ok, failed] = await Promise.all(
    ["pass", "fail"].map((status) => page.locator(`td a.${status}`).first().getAttribute("href")),
  );
  expect([
    await page.locator(`[id="${ok.slice(1)}"] li.wrong`).count(),
    await page.locator(`[id="${failed.slice(1)}"] li.send.wrong`).count(),
  ]).toEqual([0, 1]);
});

test("a link is followed and a command is copied by keyboard alone, and the button resets", async ({ open }) => {
  const page = await open(await shop());
  const tabTo = async (selector) => {
    for (let presses = 0; presses < 100; presses++) {
      await page.keyboard.press("Tab");
      if (await page.evaluate((one) => document.activeElement.matches(one), selector)) break;
    }
    await page.keyboard.press("Enter");
  };
  const copied = async () => {
    await page.locator("button:focus", { hasText: "Copied" }).waitFor();
    return page.evaluate("navigator.clipboard.readText()");
  };
  await tabTo("dd button");
  expect(await copied()).toBe(ruleOf(await shop(), "refund:carrier.header").advice.rerun);
  await tabTo('td a[href="#delete:carrier.header"]');
  await page.locator('[id="delete:carrier.header"][open] > summary:focus').waitFor();
  for (const selector of [".events > summary", ".events details > summary", "button"]) await tabTo(selector);
  expect(await copied()).toMatch(/^curl .* DELETE .*\$\{ONCEPROOF_\w+\}/s);
  await expect.poll(() => page.getByText("Copied").count(), { timeout: 5000 }).toBe(0);
});

test("at 320 px nothing but a table scrolls sideways, with everything open", async ({ open }) => {
  const page = await open(await shop(), { viewport: { width: 320, height: 640 } });
  await page.locator("details").evaluateAll((all) => all.map((one) => one.setAttribute("open", "")));
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(320);
});

test("it is dark if asked, and prints light, with a failure's picture and request even if that was closed", async ({
  open,
}) => {
  const page = await open(await waiter(), { colorScheme: "dark" });
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  expect(await background()).toBe("rgb(18, 21, 26)");
  await page.locator(".first .rule > summary > .status").click();
  const shows = () =>
    page
      .locator(".first :is(li.send.wrong, .failure > div > .blamed pre)")
      .evaluateAll((all) => all.map((one) => one.checkVisibility()));
  expect(await shows()).toEqual([false, false, false]);
  await page.emulateMedia({ media: "print" });
  expect([await background(), await shows()]).toEqual(["rgb(255, 255, 255)", [true, true, true]]);
});

test("a target's text stays text, and the page loads nothing", async ({ open }) => {
  const hostile = '</pre><script>window.owned=1</script><img src=x onerror="window.owned=1"> `<b id=owned>` ';
  const text = JSON.stringify({ ...(await shop()) }).replace(
    /"(seen|label|body|reason|target|route)":"/g,
    (start) => start + JSON.stringify(hostile).slice(1, -1),
  );
  const page = await open(JSON.parse(text));
  expect(await page.locator(".first .finding").first().innerText()).toContain("<script>window.owned=1</script>");
  expect([await page.evaluate("window.owned"), await page.locator("img, #owned").count()]).toEqual([undefined, 0]);
  expect([await page.locator("script").count(), page.requested.length]).toEqual([1, 1]);
});

test("a client's report has what was paid twice on top, and draws it after the key expired", async ({ open }) => {
  const page = await open(await drill({ fault: "forgets-in-a-crash", only: ["client.crash"], stepTimeout: 120 }));
  expect(await page.locator("header .figures").innerText()).toMatch(/^[1-6] paid twice of 6 payouts in 2 drills: £/);
  expect((await textsOf(page, ".first .failure:first-child .diagram li")).join(" ")).toMatch(
    /paid for.*no longer keeps it.*✕ PAID AGAIN/s,
  );
  expect(await page.locator(".sentence").first().innerText()).toMatch(
    /^\d payouts? w\w+ paid twice, after the key had expired\.$/,
  );
  expect(await page.locator(".blamed[open]").first().innerText()).toMatch(/✕ paid again\s+POST http/);
  expect(await page.locator(".failure > .events > summary").first().innerText()).toMatch(/^\d+ of \d+ requests$/);
  expect(await lowestOf(page, FIRST_SCREEN)).toBeLessThan(800);
});

test("an SDK's report marks the attempt that was wrong", async ({ open }) => {
  const command = [process.execPath, `${ROOT}testing/sdks/driver.js`, "third-attempt", "form"];
  const scenarios = sdkScenarios.filter(({ title }) => title.includes("three 503s"));
  const page = await open(await sdkWith(scenarios, { command, only: ["sdk.key"] }));
  expect(await textsOf(page, ".first li.wrong:visible span")).toEqual([
    expect.stringMatching(/^✕ #\d+ call 1, attempt 3,/),
  ]);
});

test("a stored report, which has none of the newer fields, still opens", async ({ open }) => {
  const stored = JSON.parse(readFileSync(`${ROOT}testing/stored/certificate-1/report.json`, "utf8"));
  const page = await open(stored, { hash: "#flight.race" });
  expect(await byId(page, "flight.race").textContent()).toMatch(/sink: send.*, of marker \w+/);
  expect(await page.locator("body").textContent()).not.toMatch(/undefined|NaN/);
});
