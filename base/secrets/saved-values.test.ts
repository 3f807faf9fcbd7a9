import { expect, test } from "vitest";
import { Secrets } from "./secrets.ts";

const MASK = ["$", "{CODE}"].join("");

function createSecrets(value) {
  const secrets = new Secrets();
  secrets.addSaved("code", value);
  return secrets;
}

test.for(
  ["48213", "0042", "201", "A7K2", "482-913"].flatMap((value) =>
    ["@", '{"echo":@}', '{"echo": "@"}', "/o/@/a?b=@&c=1", "a%3D@%26b", "<a>@</a>", "Your code is @."].map(
      (template) => [value, template],
    ),
  ),
)("the saved value %s is masked in %s, and is restored", ([value, template]) => {
  const secrets = createSecrets(value);
  const text = template.replaceAll("@", value);
  expect(secrets.hide(text)).toBe(template.replaceAll("@", () => MASK));
  expect(secrets.restore(secrets.hideToRestore(text))).toBe(text);
});

test.for(["otp-48213", "sms_48213", String.raw`code:\n48213`, "[1,48213,2]", "user1:48213"])(
  "a saved value is masked next to a separator: %s",
  (text) => expect(createSecrets("48213").hide(text)).toBe(text.replace("48213", () => MASK)),
);

test.for([
  ["48213", "http://127.0.0.1:48213/orders"],
  ["48213", '{"created":1748213000,"total":48213,"elapsed_ms":48213,"rate":0.48213,"id":"a48213"}'],
  ["48213", "took 48213 ms, at 17:00:01.48213Z"],
  ["2027", "2027-01-08T17:00:00Z, or Fri, 08 Jan 2027 17:00:00 GMT"],
  ["4821", "3f2b8c1e-9a4d-4821-b6a1-5c0d9e8f7a6b"],
  ["201", '201 {"status":201}, expected 201 or 200'],
])("the saved value %s leaves statuses, counts and times intact: %s", ([value, text]) => {
  expect(createSecrets(value).hide(text)).toBe(text);
});

test("a header's name decides whether its number is a saved value", () => {
  const secrets = createSecrets("4821");
  expect([secrets.hideNamed("content-length", "4821"), secrets.hideNamed("x-echo", "4821")]).toEqual(["4821", MASK]);
});

test("a contract's numbers are not taken for saved values", () => {
  const document = { responses: { 409: { minimum: 409 } } };
  expect(createSecrets("409").hideIn(document)).toEqual(document);
});

test("each of many saved values has its own variable, in each of its writings", () => {
  const secrets = new Secrets();
  const values = Array.from({ length: 2000 }, (_, index) => `a/${index}x"+`);
  for (const value of values) secrets.addSaved("code", value);
  const text = `${JSON.stringify(values)} ${values.map(encodeURIComponent).join(" ")}`;
  const masked = secrets.hideToRestore(text);
  expect(masked).not.toContain("x");
  expect(secrets.restore(masked)).toBe(text);
});
