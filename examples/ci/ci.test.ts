import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { serve } from "../../api/serve.ts";
import { exec, ROOT, test } from "../../testing/machine.ts";

const read = (path) => readFileSync(ROOT + path, "utf8");

test("the GitHub workflows, and their use of the action's inputs, pass actionlint", async ({ needs, folder }) => {
  mkdirSync(`${folder}/.github/workflows`, { recursive: true });
  await exec("git", ["init", "--quiet"], { cwd: folder });
  copyFileSync(`${ROOT}action.yml`, `${folder}/action.yml`);
  for (const name of ["github.yml", "github-planted.yml"]) {
    writeFileSync(
      `${folder}/.github/workflows/${name}`,
      read(`examples/ci/${name}`).replace("OWNER/onceproof@main", "./"),
    );
  }
  expect(await exec(needs("actionlint"), [], { cwd: folder })).toMatchObject({ code: 0, output: "" });
});

test.for([
  ["vendor.github-actions", "action.yml"],
  ["vendor.gitlab-ci", "examples/ci/gitlab.yml"],
])("the schema %s accepts %s", async ([schema, file], { needs }) => {
  const { code, output } = await exec(needs("check-jsonschema"), ["--builtin-schema", schema, ROOT + file]);
  expect(code, output).toBe(0);
});

test.for([
  [undefined, {}, 0, "partial"],
  [undefined, { INPUT_COMPLETE: "true" }, 1, "partial"],
  ["limit-81", {}, 1, "fail"],
])(
  "the action's script, on the fault %s with %j, exits %i with the verdict %s",
  async ([fault, inputs, code, verdict], { keep, folder }) => {
    const step = parse(read("action.yml")).runs.steps.find(({ id }) => id === "run");
    const { url } = await keep(serve({ fault }));
    const env = {
      ...inputs,
      INPUT_URL: url,
      INPUT_OUT: "out $(touch run)",
      GITHUB_ACTION_PATH: ROOT,
      GITHUB_OUTPUT: `${folder}/output`,
    };
    const result = await exec("bash", ["-eo", "pipefail", "-c", step.run], { cwd: folder, env });
    expect([result.code, readFileSync(`${folder}/output`, "utf8")]).toEqual([code, `verdict=${verdict}\n`]);
  },
);
