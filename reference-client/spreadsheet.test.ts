import fc from "fast-check";
import { expect } from "vitest";
import { payout, test } from "../testing/payer-bank.ts";
import { parsePayouts } from "./input.ts";
import { InvoiceIndex } from "./invoice-index.ts";
import { isProbablySameCell } from "./spreadsheet.ts";

const HEADER = "id,supplier,invoice,amount,currency";

/** Returns whether the index matches the two values: as invoices and as suppliers, each in both orders. */
function listMatches(first, second) {
  const isFound = (stored, searched) => {
    const index = new InvoiceIndex();
    index.addValue(payout(1, stored), true);
    return index.findValues(payout(1, searched)).length > 0;
  };
  return ["invoice", "supplier"].flatMap((field) => [
    isFound({ [field]: first }, { [field]: second }),
    isFound({ [field]: second }, { [field]: first }),
  ]);
}

test.for([
  ["0042", "42"],
  ["000", "0"],
  ["+4412", "4412"],
  ["42", "42.0"],
  ["1.10", "1.1"],
  ["1,10", "1,1"],
  [".50", "0.5"],
  ["1,234", "1234"],
  ["1.234.000", "1234000"],
  ["(42)", "-42"],
  ["12E3", "12000"],
  ["1E-5", "0.00001"],
  ["12345678901234567891", "12345678901234500000"],
  ["12345678901234567891", "12345678901234600000"],
  ["0012345678901234567", "12345678901234500"],
  ["20240105.123456789", "20240105.1234567"],
  ["123456789012", "1.23457E+11"],
  ["'0042", "42"],
  ['="0042"', "0042"],
  ["'INV-7", " inv-7 "],
  ["true", "TRUE"],
  ["3-4", "04-Mar"],
  ["3/4", "3-Apr"],
  ["3-4", "03/04/2027"],
  ["1.10", "01. Okt"],
  ["MAR1", "01-Mar"],
  ["SEPT2", "2-Sep"],
  ["2024-01", "Jan-24"],
  ["2024-01", "01/01/2024"],
  ["1/2024", "Jan-24"],
  ["12-45", "Dec-45"],
  ["2024-01-05", "05/01/2024"],
  ["2024-01-05", "1/5/24"],
  ["2024-01-05", "05.01.2024"],
  ["2024-01-05", "5-Jan-24"],
  ["2024-01-05", "45296"],
  ["2024-01-05", "2024-01-05 00:00:00"],
  ["01/02/2024", "1/2/24"],
  ["24-01-05", "05/01/2024"],
  ["1.2.3", "01.02.2003"],
  ["13:30", "1:30:00 PM"],
  ["5%", "5.00%"],
])("%s and %s are one value before and after a spreadsheet", ([original, saved]) => {
  expect(listMatches(original, saved)).toEqual([true, true, true, true]);
});

test.for([
  ["42", "420"],
  ["42", "-42"],
  ["1.1", "1.01"],
  ["1.1", "11"],
  ["INV-0042", "INV-42"],
  ["INV-1.10", "INV-1.1"],
  ["0E12", "0E13"],
  ["12E3", "120E2"],
  ["12345678901234567891", "12345678901234567892"],
  ["123456789012345", "123456789012340"],
  ["123456789012", "123457000000"],
  ["3-4", "4-3"],
  ["2024-01", "2024-02"],
  ["2024-01", "2025-01"],
  ["2024-001", "2024-1"],
  ["Jan-24", "Jan-25"],
  ["2024-01-02", "2024-02-01"],
  ["01/02/2024", "02/01/2024"],
  ["05/01/2024", "05/01/2025"],
  ["24-01-25", "25-01-24"],
  ["market-1", "01-Mar"],
])("%s and %s are different", ([first, second]) => {
  expect(listMatches(first, second)).toEqual([false, false, false, false]);
});

test("no two invoices of a numbering scheme match", () => {
  const pad = (number, length) => String(number).padStart(length, "0");
  const schemes = [
    (n) => pad(n, 5),
    (n) => `2024-${pad(n, 2)}`,
    (n) => `${n}/2024`,
    (n) => `24-${n}`,
    (n) => `${1 + (n % 12)}-${Math.floor(n / 12)}`,
    (n) => `24-${pad(1 + (n % 12), 2)}-${pad(1 + Math.floor(n / 12), 2)}`,
    (n) => new Date(Date.UTC(2024, 0, n)).toISOString().slice(0, 10),
    (n) => new Date(Date.UTC(2024, 0, n)).toLocaleDateString("en-GB", { timeZone: "UTC" }),
    (n) => `123456789012345${pad(n, 4)}`,
  ];
  for (const createInvoice of schemes) {
    const index = new InvoiceIndex();
    for (let n = 1; n <= 360; n++) {
      const invoice = { supplier: "acme", invoice: createInvoice(n) };
      expect([invoice.invoice, ...index.findValues(invoice)]).toEqual([invoice.invoice]);
      index.addValue(invoice, invoice.invoice);
    }
  }
});

test("any text matches itself, and the index agrees with the pairwise comparison", () => {
  const text = fc.oneof(fc.string(), fc.stringMatching(/^[0-2]{1,2}([-./][0-2]{1,2}|-jan){0,2}$/));
  const property = fc.property(text, text, (first, second) => {
    expect(listMatches(first, first)).toEqual([true, true, true, true]);
    expect(listMatches(first, second)).toEqual(Array(4).fill(isProbablySameCell(first, second)));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a file that a spreadsheet has saved again is refused, and is paid only with --again", async ({
  bank,
  payerCli,
}) => {
  expect((await payerCli(["send"], { input: `${HEADER}\n0007,acme,0042,100,GBP` })).code).toBe(0);
  const input = `${HEADER}\n7,acme,42,100,GBP`;
  expect(await payerCli(["send"], { input })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/line 2: .*"42".* probable duplicate.*"0042".* paid, as 0007.*--again 7/),
  });
  expect(bank.paid()).toEqual(["0007"]);
  expect((await payerCli(["send", "--again", "7"], { input })).code).toBe(0);
  expect(bank.paid()).toEqual(["0007", "7"]);
});

test("a respelled invoice is refused within a file, and held if only the provider has it", async ({ bank, payer }) => {
  const original = payout(1, { supplier: "007", invoice: "2024-01" });
  const saved = payout(2, { supplier: "7", invoice: "Jan-24" });
  await expect(payer().send([saved, original])).rejects.toThrow(/Payout 2: .*probable duplicate.* in this batch/);
  bank.add(original);
  expect((await payer().send([saved])).unfinished).toMatchObject([{ reason: expect.stringMatching(/^duplicate/) }]);
  expect(bank.posts).toEqual([]);
});

test("a canceled payout is not paid under its respelled id", async ({ bank, payer }) => {
  bank.isLookupDown = true;
  await payer().send([payout(1, { id: "0007" })]);
  await payer().cancel("0007");
  bank.isLookupDown = false;
  await expect(payer().send([payout(1, { id: "7" })])).rejects.toThrow("canceled, as 0007");
  expect((await payer().send([payout(1, { id: "8" }), payout(2, { id: "7" })])).paid).toEqual(["8", "7"]);
});

const ERROR_VALUES = [
  ...["#REF!", "#N/A", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!", "#GETTING_DATA"],
  ...["Err:502", "########", "#BEZUG!", "#NV", "#N/D", "#¿NOMBRE?", "#Н/Д", "#n/a", "'#REF!", "=#REF!*2", "#N/A N/A"],
];

test.for(ERROR_VALUES)("the error value %s is refused in every column", (errorValue) => {
  for (const [index, column] of `${HEADER},iban`.split(",").entries()) {
    const row = ["po-2", "acme", "i2", "100", "GBP", "GB02"].with(index, errorValue);
    expect(() => parsePayouts(`${HEADER},iban\npo-1,acme,i1,100,GBP,GB01\n${row}`)).toThrow(
      `line 3: ${column}: "${errorValue}" is a spreadsheet error value`,
    );
  }
});

test.for(["#1042", "#INV-7", "#ABC", "#N/A-7", "#A/1", "Yahoo!", "'t Hooft"])("%s is no error value", (invoice) => {
  expect(parsePayouts(`${HEADER}\npo-1,acme,${invoice},100,GBP`)).toMatchObject([{ invoice }]);
});

test.for([
  ["", "The input is empty"],
  ["\uFEFF\r\n", "The input is empty"],
  [`${HEADER}\n,,,,\n`, "The input has no payouts"],
  ["[]", "The input has no payouts"],
  [`${HEADER},#REF!\npo-1,a,i,1,GBP,x`, "line 1 has the spreadsheet error value"],
  [JSON.stringify(payout(1, { bank: { iban: "#N/A" } })), 'line 1: bank: "#N/A"'],
  [`${HEADER}\npo-1,=B7,i,1,GBP`, 'line 2: supplier: "=B7" is a spreadsheet formula'],
  [`${HEADER}\npo-1,\u200b,i,1,GBP`, "line 2: supplier: empty"],
  [`${HEADER}\npo-1,"a\nb",i,1,GBP`, "has a line break"],
  [`${HEADER}\npo-1,"acme,i1,100,GBP\npo-2,beta",i2,200,GBP`, "line 2 has a quote that is not closed until line 3"],
  [
    `${HEADER}\r\npo-1,a,"i1,1,GBP\r\n\r\npo-2,b,i2,2,GBP\r\npo-3,c",i3,3,GBP`,
    "line 2 has a quote that is not closed until line 5",
  ],
  [`${HEADER},note\npo-1,a,i1,1,GBP,"x\npo-2,b,i2,2,GBP,y"`, "line 2 has a quote"],
  [`${HEADER},note\npo-1,a,i1,1,GBP,"x\npo-2,b,i2,2,GBP"`, "line 2 has a quote"],
  [`${HEADER},note\npo-1,a,i1,1,GBP,"x\npo-2,b,i2,2,GBP,y"`.replaceAll(",", ";"), "line 2 has a quote"],
  [`${HEADER},"note\npo-1,a,i1,1,GBP,x"\npo-2,b,i2,2,GBP,y`, "line 1 has a quote"],
])("%j is refused with its cause", ([text, message]) => {
  expect(() => parsePayouts(text)).toThrow(message);
});

test("a multi-line address is no merged row", () => {
  const address = "Flat 2, 1 High St,\nSpringfield, IL, USA";
  expect(parsePayouts(`${HEADER},address\npo-1,acme,i1,100,GBP,"${address}"`)).toMatchObject([{ address }]);
});

test.for(["", `${HEADER}\npo-1,acme,i1,100,GBP\npo-2,#REF!,i2,100,GBP`])(
  "the command exits 2 for %j, and pays nothing",
  async (input, { bank, payerCli }) => {
    expect(await payerCli(["send"], { input })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Nothing was paid"),
    });
    expect(bank.posts).toEqual([]);
  },
);
