import fc from "fast-check";
import { expect } from "vitest";
import { decodeExport } from "../base/read-text.ts";
import { payout, test } from "../testing/payer-bank.ts";
import { parsePayouts } from "./input.ts";
import { createIdKey } from "./keys.ts";

const HEAD = "id,supplier,invoice,amount,currency";
const PAYOUTS = [
  { id: "po_1", supplier: "Müller, Söhne", invoice: "0042", amount: 4200, currency: "EUR" },
  { id: "1001", supplier: "s2", invoice: "7", amount: 5, currency: "GBP", iban: "GB02" },
];
const table = (separator) =>
  ["id|supplier|invoice|iban|amount|currency", 'po_1|"Müller, Söhne"|0042||4200|EUR', "1001|s2|7|GB02|5|GBP", ""]
    .join("\r\n")
    .replaceAll("|", separator);
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const json = (field, written) => JSON.stringify(payout(1, { [field]: "@" })).replace('"@"', written);

test.for([
  ["CSV with a BOM", `\uFEFF${table(",")}`],
  ["semicolons, with a bare comma in a cell", table(";").replaceAll('"', "")],
  ["UTF-16 with tabs", utf16(table("\t"))],
  ["big-endian UTF-16", utf16(table(",")).swap16()],
  ["a sep= line", `sep=;\r\n${table(";")}`],
  ["a header in capitals and spaces", table(", ").replace(/^.*/, (head) => ` ${head.toUpperCase()} `)],
  ["blank lines, empty rows and an empty column", `\n${table(",").replaceAll("\r\n", ",\r\r,,,,,,\r")}`],
  ["a JSON array in UTF-16", utf16(JSON.stringify(PAYOUTS, null, 2))],
  [
    "JSON lines with numbers for ids",
    PAYOUTS.map((one) => JSON.stringify(one).replace(/"(1001|7)"/g, "$1")).join("\n"),
  ],
])("%s gives the same payouts", ([, saved]) => {
  expect(parsePayouts(decodeExport(Buffer.from(saved), "The input"))).toEqual(PAYOUTS);
});

test.for(["42.00", "42,00", "1,200", "1.200", "1 200", "4.2e3", "£42", "-5", "0", "0x10", "9007199254740993"])(
  "the amount %s is refused",
  (amount) => {
    expect(() => parsePayouts(`${HEAD}\n\npo-1,s,i,"${amount}",GBP`)).toThrow(/line 3: amount: .* minor units/);
  },
);

test.for([
  [json("amount", "42.00"), 'line 1: amount: "42.00"'],
  [`[${json("amount", "1")},${json("amount", "4.2e3")}]`, 'item 2: amount: "4.2e3"'],
  [json("amount", '1,"amount":2'), "line 1 is not JSON: Duplicate key"],
  [`[\n${json("amount", "1")}\n{}]`, "line 3 is not JSON"],
  [json("id", "1.2e11"), "a spreadsheet has rounded"],
  [json("id", "1001.0"), "saved with decimals"],
  [`${HEAD}\n1.2E+11,s,i,1,GBP`, 'line 2: id: "1.2E+11"'],
  [`${HEAD},account\npo-1,s,i,1,GBP,1.23457E+15`, "line 2: account"],
  [`${HEAD}\npo-1,s,i,1,200,GBP`, "line 2 has 6 cells"],
  [`${HEAD},\npo-1,s,i,1,GBP,x`, "a column with no name"],
  [`${HEAD}\npo-1,,i,1,GBP`, "line 2: supplier: missing"],
  [`${HEAD}\npo-1,"s,i,1,GBP`, "not valid CSV"],
  [`${HEAD},Amount\n`, 'two columns named "amount"'],
  [`${HEAD},reference\npo-1,s,i,1,GBP,May`, "line 2: reference"],
  ["id,supplier,sum,currency", "no column named invoice, amount"],
])("%j is refused with its place", ([text, message]) => {
  expect(() => parsePayouts(text)).toThrow(message);
});

test("a long JSON number keeps its digits", () => {
  expect(parsePayouts(json("id", "12345678901234567891"))[0].id).toBe("12345678901234567891");
});

test("an id of letters, digits and dashes keeps its key, and every key leads back to one id", () => {
  const options = { seed: 1, numRuns: 300 };
  fc.assert(
    fc.property(fc.stringMatching(/^[A-Za-z0-9-]{1,200}$/), (id) => createIdKey(id) === `payout-${id}`),
    options,
  );
  const isReversible = (id) => /^[!-~]+$/.test(createIdKey(id)) && decodeURIComponent(createIdKey(id).slice(7)) === id;
  fc.assert(fc.property(fc.oneof(fc.string(), fc.string({ unit: "grapheme" })), isReversible), options);
});

test("further fields reach the provider, last through a replay, and must match in a repeat", async ({
  bank,
  payer,
  payerCli,
  file,
}) => {
  bank.onPost = () => [400, {}];
  expect((await payerCli(["send", file("payouts.txt", utf16(table("\t")))])).code).toBe(1);
  bank.onPost = (pay) => [201, pay()];
  expect((await payer().replay()).paid).toEqual(["po_1", "1001"]);
  expect(bank.payments.map(({ metadata }) => metadata)).toContainEqual({
    reference: "1001",
    invoice: "7",
    iban: "GB02",
  });
  await expect(payer().send([{ ...PAYOUTS[1], iban: "GB99" }])).rejects.toThrow("with another iban");
});
