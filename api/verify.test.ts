import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { expect } from "vitest";
import { ROOT, test } from "../testing/machine.ts";
import { digestLine, digestOf } from "./bundle.ts";
import { verify } from "./verify.ts";

const STORED = `${ROOT}testing/stored/certificate-1`;
const STORED_KEY = `${ROOT}testing/stored/certificate-1.pub.pem`;

test("a bundle of format 1 still verifies", () => {
  expect(verify(STORED, { key: STORED_KEY }).problems).toEqual([]);
});

test("any changed, missing or added file is found", ({ folder }) => {
  const problemsAfter = (tamper, key) => {
    const copy = `${folder}/copy`;
    rmSync(copy, { recursive: true, force: true });
    cpSync(STORED, copy, { recursive: true });
    tamper(copy);
    return verify(copy, { key }).problems.join(" ");
  };
  for (const name of readdirSync(STORED)) {
    expect(problemsAfter((copy) => appendFileSync(`${copy}/${name}`, " "))).toContain(name);
    expect(problemsAfter((copy) => rmSync(`${copy}/${name}`))).toContain(`${name} is missing`);
    const relink = (copy) => rmSync(`${copy}/${name}`) ?? symlinkSync(`${STORED}/${name}`, `${copy}/${name}`);
    expect(problemsAfter(relink)).not.toBe("");
  }
  expect(problemsAfter((copy) => mkdirSync(`${copy}/.extra`))).toBe(".extra was added.");

  const forge = (copy) => {
    const manifest = JSON.parse(readFileSync(`${copy}/manifest.json`, "utf8"));
    const text = JSON.stringify({ ...manifest, files: { ...manifest.files, "report.md": digestOf("forged") } });
    for (const [name, content] of [
      ["report.md", "forged"],
      ["manifest.json", text],
      ["manifest.sha256", digestLine(text)],
    ])
      writeFileSync(`${copy}/${name}`, content);
  };
  expect(problemsAfter(forge, STORED_KEY)).toContain("is not a signature");
});
