import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { expect } from "vitest";
import { verify } from "../api/verify.ts";
import { BIN, test as base, exec, ROOT } from "../testing/machine.ts";
import { freePort } from "../testing/ports.ts";

const STORED = `${ROOT}testing/stored/certificate-1`;
const REPORTS = ["junit.xml", "report.html", "report.json", "report.md"];
const QUICK = ["run", "--only", "key.distinct"];
const FAULTY = [...QUICK, "--fault", "stored-64"];
const contents = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(`${folder}/${name}`, "utf8")]));

const test = base.extend({
  /** The folder `out`, with the reports that release 0.1.0 wrote of a pass. */
  out({ folder }, use) {
    for (const name of REPORTS) cpSync(`${STORED}/${name}`, `${folder}/out/${name}`);
    return use(`${folder}/out`);
  },
  /** The command line, where no file may grow past so many blocks of 512 bytes. */
  cramped: ({ folder }, use) =>
    use((blocks, args) =>
      exec("sh", ["-c", `ulimit -f ${blocks}; exec "$@"`, "sh", process.execPath, BIN, ...args], { cwd: folder }),
    ),
});

test.concurrent.for(REPORTS)(
  "the user's own %s is neither removed nor overwritten",
  async (name, { cli, file, out }) => {
    const own = '# onceproof: pass\n{ "format": 1, "verdict": "pass" } is what we want to see.\n';
    file(`out/${name}`, own);
    for (const args of [["run", `http://127.0.0.1:${await freePort()}`], QUICK]) {
      expect(await cli([...args, "--out", "out"])).toMatchObject({
        code: 2,
        stdout: "",
        stderr: expect.stringContaining(`${name} is not a report of onceproof's`),
      });
      expect(contents(out)).toEqual({ [name]: own });
    }
  },
);

test.concurrent("reports of 0.1.0 and of this release are replaced", async ({ cli, out }) => {
  expect([(await cli([...FAULTY, "--out", "out"])).code, (await cli([...QUICK, "--out", "out"])).code]).toEqual([1, 0]);
  expect(Object.keys(contents(out))).toEqual(REPORTS);
  expect(JSON.parse(contents(out)["report.json"]).verdict).toBe("partial");
});

test.concurrent("a certificate is left whole when --out names its folder", async ({ cli, folder }) => {
  cpSync(STORED, `${folder}/bundle`, { recursive: true });
  expect((await cli([...QUICK, "--out", "bundle"])).stderr).toContain("holds a certificate");
  expect((await cli(["run", "--config", "none.yaml", "--out", "bundle"])).code).toBe(2);
  expect(verify(`${folder}/bundle`).problems).toEqual([]);
});

test.concurrent.for([
  "run --config none.yaml",
  "run --baseline none.json",
  "run --only nonsense",
  "client --baseline none.json",
  "client --fault nonsense",
])("`%s` leaves no earlier verdict", async (words, { cli, out }) => {
  expect((await cli([...words.split(" "), "--out", "out"])).code).toBe(2);
  expect(readdirSync(out)).toEqual([]);
});

test.concurrent.for(["SIGINT", "SIGTERM", "SIGKILL"])("%s leaves no earlier verdict", async (signal, { cli, out }) => {
  await cli(["run", "--out", "out"], { onStart: (child) => child.stdout.once("data", () => child.kill(signal)) });
  expect(readdirSync(out)).toEqual(signal === "SIGKILL" ? REPORTS.map((name) => `${name}.onceproof-earlier`) : []);
  await cli([...QUICK, "--out", "out"]);
  expect(readdirSync(out)).toEqual(REPORTS);
});

test.concurrent("--dry-run leaves the reports alone", async ({ cli, out }) => {
  const before = contents(out);
  expect((await cli(["run", "--dry-run", "--out", "out"])).code).toBe(0);
  expect((await cli(["run", "--dry-run", "--config", "none.yaml", "--out", "out"])).code).toBe(2);
  expect(contents(out)).toEqual(before);
});

test.concurrent("reports that cannot be written leave the old ones whole, and in place only if they agree", async ({
  cli,
  cramped,
  folder,
}) => {
  await cli([...QUICK, "--out", "out"]);
  const before = contents(`${folder}/out`);
  expect(await cramped(20, [...QUICK, "--out", "out"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/EFBIG.*earlier run with the same verdict/),
  });
  expect(contents(`${folder}/out`)).toEqual(before);

  expect(await cramped(20, [...FAULTY, "--out", "out"])).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("Verdict: fail"),
  });
  expect(contents(`${folder}/out`)).toEqual(
    Object.fromEntries(REPORTS.map((name) => [`${name}.onceproof-earlier`, before[name]])),
  );
});

test.concurrent("a file of planted keys that cannot be written stays whole", async ({ cramped, folder }) => {
  cpSync(`${ROOT}testing/stored/planted-1.json`, `${folder}/keys/keys.json`);
  const before = contents(`${folder}/keys`);
  expect(await cramped(1, ["run", "--planted", "keys/keys.json"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Cannot write the file of planted keys"),
  });
  expect(contents(`${folder}/keys`)).toEqual(before);
});

test.concurrent("a file of planted keys keeps its mode, and its link", async ({ cli, folder }) => {
  await exec("sh", ["-c", 'echo \'{"format":1,"beds":[]}\' > real.json; chmod 600 real.json'], { cwd: folder });
  symlinkSync("real.json", `${folder}/keys.json`);
  await cli(["run", "--planted", "keys.json", "--only", "expiry"]);
  expect(JSON.parse(readFileSync(`${folder}/real.json`, "utf8")).beds).toHaveLength(1);
  expect(statSync(`${folder}/real.json`).mode & 0o777).toBe(0o600);
});

test.concurrent("a config that `init` cannot write in full is not left half written", async ({ cramped, folder }) => {
  const init = ["init", `${ROOT}spec/xulo.openapi.yaml`, "--operation", "POST /api/v1/notifications"];
  expect(await cramped(0, init)).toMatchObject({ code: 2, stderr: expect.stringContaining("EFBIG") });
  expect(readdirSync(folder)).toEqual([]);
});

test
  .skipIf(!existsSync("/proc/self"))
  .for([
    "run --out /proc/x/y",
    "run --out /proc",
    "client --out /proc/x",
    "run --planted /proc/x/keys.json",
    "run --contract generic --suggest /proc/x/contract.yaml",
    "certify --config config.json --out /proc/x/y",
  ])("`%s` is an error before the run", async (words, { cli, file }) => {
  file("config.json", { contract: "generic", start: "exit 1" });
  expect(await cli(words.split(" "))).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("Cannot write"),
  });
});

test.concurrent.for([
  ["d/report.json", "d"],
  ["./d/../d/report.json", "link"],
  ["baseline.json", "d/"],
])("the baseline %s is never overwritten or removed by --out %s", async ([baseline, out], { cli, folder }) => {
  mkdirSync(`${folder}/d`);
  symlinkSync("d", `${folder}/link`);
  symlinkSync("d/report.json", `${folder}/baseline.json`);
  await cli([...QUICK, "--out", "d"]);
  const before = contents(`${folder}/d`)["report.json"];
  const flags = ["--baseline", baseline, "--out", out];

  for (const _ of [1, 2]) {
    expect(await cli([...FAULTY, ...flags])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("this run's is report.new.json"),
    });
  }
  expect(JSON.parse(contents(`${folder}/d`)["report.new.json"]).verdict).toBe("fail");
  expect((await cli(["run", "--config", "none.yaml", ...flags])).code).toBe(2);
  expect(contents(`${folder}/d`)).toEqual({ "report.json": before });
});

test.concurrent("a file of planted keys that outgrows its limit during the run stays whole", async ({
  cramped,
  folder,
}) => {
  expect((await cramped(1, ["run", "--only", "expiry", "--planted", "keys/keys.json"])).code).toBe(2);
  expect(Object.values(contents(`${folder}/keys`)).map((text) => JSON.parse(text).format)).toEqual([1]);
});
