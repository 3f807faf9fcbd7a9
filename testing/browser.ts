import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { gate } from "../reports/gate.ts";
import { page as pageOf } from "../reports/html/page.ts";
import { test as base } from "./machine.ts";

/** Tests that look at report.html in Chromium. One browser serves all the tests of a file. */
export const test = base.extend({
  browser: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      let started: Promise<Browser> | undefined;
      const args = ["--disable-background-networking", "--disable-component-update"];
      await use((executablePath) => {
        started ??= chromium.launch({ executablePath, args });
        return started;
      });
      await (await started)?.close();
    },
    { scope: "file" },
  ],
  /** Opens a report's page at 1280 by 800. The page's `requested` lists all that it loaded. */
  async open({ browser, needs, file, keep }, use) {
    const running = await browser(needs("chromium"));
    let pages = 0;
    await use(async (report, { hash = "", ...options } = {}) => {
      const context = await running.newContext({
        viewport: { width: 1280, height: 800 },
        permissions: ["clipboard-read", "clipboard-write"],
        ...options,
      });
      await keep({ stop: () => context.close() });
      const page = Object.assign(await context.newPage(), { requested: [] });
      page.setDefaultTimeout(10_000);
      page.on("request", (request) => page.requested.push(request.url()));
      await page.goto(pathToFileURL(file(`${++pages}.html`, pageOf(gate(report)))).href + hash);
      return page;
    });
  },
});

/** A run that is made once, by the first test that needs it. */
export function shared(make) {
  let made: Promise<unknown> | undefined;
  return () => {
    made ??= make();
    return made;
  };
}
