import { buffer } from "node:stream/consumers";
import { expect } from "vitest";
import { run } from "../../api/run.ts";
import { serve } from "../../api/serve.ts";
import { DEMO_APPS } from "../../reference-server/apps.ts";
import { test } from "../../testing/browser.ts";
import { exec } from "../../testing/machine.ts";
import { curl } from "../curl.ts";

const variable = (name) => `\${${name}}`;

test("every curl command of a run gets its recorded status, from a new server", async ({ open, keep, needs, file }) => {
  needs("curl");
  const first = await serve({ rateLimit: false });
  const report = await run({ url: first.url, config: { apps: DEMO_APPS } }).finally(first.stop);
  await keep(serve({ rateLimit: false, port: Number(new URL(first.url).port) }));

  const page = await open(report);
  const shown = await page.locator(".events .command").evaluateAll((all) =>
    all.map((one) => ({
      command: one.querySelector("pre").textContent,
      status: one.nextElementSibling.textContent.slice(0, 3),
      variables: [...one.closest(".events").querySelectorAll(".soft code")].map((name) => name.textContent),
    })),
  );
  const requests = report.rules.flatMap(({ scenarios }) => scenarios.flatMap(({ events }) => events));
  expect(shown).toHaveLength(requests.filter(({ inexact }) => !inexact).length);
  expect(shown.length).toBeGreaterThan(100);

  const values = { ONCEPROOF_APP_KEY: DEMO_APPS[0].key, ONCEPROOF_APP_2_KEY: DEMO_APPS[1].key };
  const script = shown.map(({ command, variables }) => {
    const exports = variables.map((name) => `export ${name}=${values[name]};`).join(" ");
    return `(set -u; ${exports} ${command} -s -o /dev/null -w '%{http_code}\\n')`;
  });
  const { stdout, stderr } = await exec("sh", [file("commands.sh", script.join("\n"))]);
  const got = stdout.trim().split("\n");
  expect([stderr, shown.filter(({ status }, at) => status !== got[at])]).toEqual(["", []]);
});

const BODIES = {
  "what a shell would expand": `{"a":"it's $(id) \`id\` $HOME \\n é"}`,
  "white space and controls": '{\r\n\t"a": "\0\x1b\x7f\u00a0\u2028\u202e1 100%s \\r"\r\n}\n\n',
  "a multipart form with a secret": `--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n${variable("KEY")}\r\n--b--\r\n`,
  "half a character": "@file \ud83d",
  "more than an argument holds": "語".repeat(60_000),
};

test.for(Object.entries(BODIES))(
  "a curl command sends the very bytes of %s",
  async ([, body], { host, needs, file }) => {
    needs("curl");
    const KEY = "sk/%s\\n'$x";
    const seen = [];
    const url = await host(async (request, response) => {
      seen.push({ url: request.url, headers: request.headers, body: (await buffer(request)).toString("hex") });
      response.end();
    });
    const headers = { authorization: `Key ${variable("KEY")}`, "idempotency-key": "", "x-key": "é\tb" };
    const command = curl({ request: { method: "POST", url: `${url}/a b?b[]=1&c`, headers, body } });
    expect(command).not.toMatch(/[^\n\P{C}]/u);
    await exec("sh", [file("command.sh", command)], { env: { KEY } });
    expect(seen).toEqual([
      {
        url: "/a%20b?b[]=1&c",
        headers: expect.objectContaining({ ...headers, authorization: `Key ${KEY}` }),
        body: Buffer.from(body.replace(variable("KEY"), () => KEY)).toString("hex"),
      },
    ]);
  },
);
