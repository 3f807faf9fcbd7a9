import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { expect } from "vitest";
import { exec, ROOT, test } from "./machine.ts";
import { blocksIn, examplesIn, misquoted, tokensOf } from "./markdown.ts";

const read = (path) => readFileSync(ROOT + path, "utf8");

function filesUnder(folder) {
  return readdirSync(ROOT + folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (["node_modules", "dist", ".git", "reports/latest"].some((left) => [entry.name, path].includes(left))) return [];
    return entry.isDirectory() ? filesUnder(path) : [path];
  });
}

const docs = filesUnder("docs").filter((path) => path.endsWith(".md"));
const pages = ["README.md", "CHANGELOG.md", ...docs];

function tokensIn(page, ...types) {
  const found = [];
  marked.walkTokens(tokensOf(ROOT + page), (token) => void (types.includes(token.type) && found.push(token)));
  return found;
}

/** GitHub makes a heading's anchor in this way. */
const anchorOf = ({ text }) =>
  text
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");

function resolves(from, link) {
  const [path, anchor] = link.split("#");
  const file = path === "" ? from : join(dirname(from), path);
  return existsSync(ROOT + file) && (!anchor || tokensIn(file, "heading").map(anchorOf).includes(anchor));
}

function expectToResolve(links, atLeast) {
  expect(links.length).toBeGreaterThanOrEqual(atLeast);
  expect(links.filter(({ from, link }) => !resolves(from, link))).toEqual([]);
}

test("a link to a missing file or heading does not resolve", () => {
  const links = ["ci.md#a-gate", "#the-config", "gone.md", "ci.md#gone"];
  expect(links.map((link) => resolves("docs/targets.md", link))).toEqual([true, true, false, false]);
});

test("every relative link in the docs leads to a file, and to a heading in it", () => {
  const links = pages.flatMap((from) => tokensIn(from, "link", "image").map(({ href }) => ({ from, link: href })));
  expectToResolve(
    links.filter(({ link }) => !/^[a-z]+:/.test(link)),
    100,
  );
});

test("every path of this repository that the docs name exists", () => {
  const PATH = /^(api|base|bench|cli|examples|reference-\w+|runner|scripts|spec|suites|testing)\/[a-z\d./-]*$/;
  const paths = docs.flatMap((page) => tokensIn(page, "codespan").filter(({ text }) => PATH.test(text)));
  expectToResolve(
    paths.map(({ text }) => ({ from: "README.md", link: text })),
    40,
  );
});

test("every page and heading of the docs that the source names exists", () => {
  const sources = filesUnder("").filter((path) => /\.(ts|js|ya?ml)$/.test(path));
  const mentions = sources.flatMap((file) => read(file).match(/\bdocs\/[\w-]+\.(md|png)(#[\w-]+)?/g) ?? []);
  expectToResolve(
    mentions.map((link) => ({ from: "README.md", link })),
    5,
  );
});

test("the README links to every page of the docs", () => {
  const linked = tokensIn("README.md", "link").map(({ href }) => href);
  expect(docs.filter((page) => !linked.includes(page))).toEqual([]);
});

test("the code that the tutorial shows is that of its service", () => {
  const [excerpt] = blocksIn(tokensOf(`${ROOT}docs/tutorial.md`), "js");
  expect(misquoted(excerpt, read("examples/tutorial/orders.js"))).toBeUndefined();
});

test("the workflow that the tutorial writes passes actionlint", async ({ needs }) => {
  const [, input] = /idempotency\.yml <<'EOF'\n(.*?\n)EOF/s.exec(read("docs/tutorial.md"));
  expect(await exec(needs("actionlint"), ["-"], { input })).toMatchObject({ code: 0, output: "" });
});

test("the README's bug and its fix are those of two designs in the examples", () => {
  const [[bug], [diff]] = ["js", "diff"].map((lang) => blocksIn(tokensOf(`${ROOT}README.md`), lang));
  const [before, after] = [/(?<=^-).*/gm, /(?<=^\+).*/gm].map((side) => diff.match(side).join("\n"));
  const design = (name) => read(`examples/postgres-service/designs/${name}.js`);
  expect(misquoted(bug, design("save-after-charge"))).toBeUndefined();
  expect(misquoted(before, design("save-after-charge"))).toBeUndefined();
  expect(misquoted(after, design("forwarded-key"))).toBeUndefined();
});

test.for([
  ["3 ms sent\nVerdict: …", undefined],
  ["Verdict: fail.", "Verdict: fail."],
  ["Verdict:", "Verdict:"],
  ["Verdict: pass.\n3 ms sent", "3 ms sent"],
])("of the quotation %j, the line that the output lacks is %j", ([quotation, line]) => {
  expect(misquoted(quotation, "  1.2 s  sent\nnote\nVerdict: pass.")).toBe(line);
});

test("a page's commands are read with the exit code and the output that it gives them", () => {
  const page = "```sh\nfalse\n```\n\nIt exits 1.\n\n```text\nno\n```\n\n```sh\ntrue\n```";
  expect(examplesIn(marked.lexer(page))).toEqual([
    { command: "false", exitCode: 1, quoted: ["no"] },
    { command: "true", exitCode: 0, quoted: [] },
  ]);
});
