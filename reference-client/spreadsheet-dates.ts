/** The tokens of text that a spreadsheet reads as a date, as in `CellForms`. All are empty for other text. */
export interface DateForms {
  outputs: string[];
  conversions: string[];
  /** What the cell shows once its date format is removed. */
  serialNumbers: number[];
}

interface CalendarDate {
  year?: number;
  month: number;
  day: number;
}

/** Names and abbreviations in English, German, French, Spanish, Italian, Portuguese and Dutch. */
const MONTH_NAMES = [
  /^(?:jan(?:uary?|uari|v|vier|eiro)?|jän|ene(?:ro)?|gen(?:naio)?)$/,
  /^(?:feb(?:ruary?|ruari|rero|braio)?|f[ée]v(?:r|rier|ereiro)?)$/,
  /^(?:mar(?:ch|s|zo|ço)?|märz?|mrz|mrt|maart)$/,
  /^(?:apr(?:il|ile)?|avr(?:il)?|abr(?:il)?)$/,
  /^(?:ma[yi]o?|mag(?:gio)?|mei)$/,
  /^(?:jun(?:e|i|io|ho)?|juin|giu(?:gno)?)$/,
  /^(?:jul(?:y|i|io|ho)?|juil(?:let)?|lug(?:lio)?)$/,
  /^(?:aug(?:ust|ustus)?|août|ago(?:sto)?)$/,
  /^(?:sep(?:t|tember|tembre|tiembre)?|set(?:tembre|embro)?)$/,
  /^(?:o[ck]t(?:ober|obre|ubre)?|ott(?:obre)?|out(?:ubro)?)$/,
  /^nov(?:ember|embre|iembre|embro)?$/,
  /^(?:de[cz](?:ember|embro)?|déc(?:embre)?|dic(?:embre|iembre)?)$/,
];

/** For each shape of text, in which `n` is a number and `m` a month name, the field orders that some locale reads it in. */
const FIELD_ORDERS: Record<string, string[]> = {
  nn: ["dm", "md", "my", "ym"],
  nm: ["dm", "ym"],
  mn: ["md", "my"],
  nnn: ["dmy", "mdy", "ymd"],
  nmn: ["dmy", "ymd"],
  mnn: ["mdy"],
};

const SERIAL_EPOCH_MS = Date.UTC(1899, 11, 30);
const DAY_MS = 86_400_000;
const NO_DATE: DateForms = { outputs: [], conversions: [], serialNumbers: [] };

const parseMonthName = (field: string): number => MONTH_NAMES.findIndex((pattern) => pattern.test(field)) + 1;

/** Excel reads the two-digit years 00 to 29 as 2000 to 2029, and the rest as 1930 to 1999. */
function parseYear(field: string): number {
  if (field.length <= 2) return Number(field) + (Number(field) < 30 ? 2000 : 1900);
  return /^(?:19|[2-9]\d)\d\d$/.test(field) ? Number(field) : Number.NaN;
}

function parseDate(fields: string[], order: string): CalendarDate[] {
  const getField = (letter: string): string | undefined => fields[order.indexOf(letter)];
  const parseTwoDigits = (field: string): number => (field.length <= 2 ? Number(field) : 0);
  const yearField = getField("y");
  const monthField = getField("m") ?? "";
  const year = yearField === undefined ? undefined : parseYear(yearField);
  const month = parseMonthName(monthField) || parseTwoDigits(monthField);
  const day = parseTwoDigits(getField("d") ?? "1");
  const isValid = !Number.isNaN(year) && month >= 1 && month <= 12 && day >= 1 && day <= 31;
  return isValid ? [{ year, month, day }] : [];
}

/** A two-digit year is not read first next to only a month number: `24-01` is a day and a month. */
function listDates(fields: string[], shape: string): CalendarDate[] {
  const orders = (FIELD_ORDERS[shape] ?? []).filter((order) => order !== "ym" || fields[0]?.length === 4);
  const dates = orders.flatMap((order) => parseDate(fields, order));
  return [...new Map(dates.map((date) => [JSON.stringify(date), date])).values()];
}

const formatDayToken = ({ month, day }: CalendarDate): string => `day:${month}-${day}`;
const formatDateToken = (date: CalendarDate): string =>
  date.year === undefined ? formatDayToken(date) : `date:${date.year}-${date.month}-${date.day}`;
const formatUnambiguousToken = (date: CalendarDate): string => `unambiguous-${formatDateToken(date)}`;
const formatFieldsToken = (fields: (string | number)[]): string => `fields:${fields.map(Number).join("-")}`;

/**
 * A round trip keeps the locale, so it never swaps day and month: `01/02/2024` may come back as `1/2/24` or
 * `2024-02-01`, but not as `02/01/2024`.
 */
function listAmbiguousConversions(fields: string[], dates: CalendarDate[]): string[] {
  const [first = "", second = "", third = ""] = fields;
  const reordered = parseDate(fields, "ymd").flatMap(({ year = 0, month, day }) => [
    [year, month, day],
    [day, month, year],
    [month, day, year],
  ]);
  return [
    ...dates.map(formatUnambiguousToken),
    ...[fields, [first, second, parseYear(third)], ...reordered].map(formatFieldsToken),
  ];
}

/** `value` is folded text: lower case, with no spaces. */
export function parseDateForms(value: string): DateForms {
  const dateText = value.replace(/t?(?:00:00(?::00)?|12:00(?::00)?am)$/, "");
  if (dateText.length > 24 || !/^[\d\p{L}][\d\p{L}/.,-]*$/u.test(dateText)) return NO_DATE;
  const fields = dateText.match(/\d+|\p{L}+/gu) ?? [];
  const shape = fields.map((field) => (/\d/.test(field) ? "n" : parseMonthName(field) ? "m" : "?")).join("");
  const dates = listDates(fields, shape);
  if (dates.length === 0) return NO_DATE;

  const serialNumbers = dates.flatMap(({ year, month, day }) =>
    year === undefined ? [] : (Date.UTC(year, month - 1, day) - SERIAL_EPOCH_MS) / DAY_MS,
  );
  const dateTokens = dates.map(formatDateToken);
  if (shape === "nn") {
    // A spreadsheet writes a date with a month name or with three numbers, or it keeps the typed order.
    const fieldTokens = /[.,]/.test(dateText) ? [] : [formatFieldsToken(fields)];
    return { outputs: fieldTokens, conversions: [...dateTokens, ...fieldTokens], serialNumbers };
  }
  // A date that was typed without a year is given the current one.
  const outputs = [...dateTokens, ...(fields.length === 3 ? dates.map(formatDayToken) : [])];
  if (shape === "nnn") outputs.push(formatFieldsToken(fields));
  if (shape === "nnn" && dates.length > 1) {
    return { outputs, conversions: listAmbiguousConversions(fields, dates), serialNumbers };
  }
  return { outputs: [...outputs, ...dates.map(formatUnambiguousToken)], conversions: dateTokens, serialNumbers };
}
