import { nameOf, type Report, type Status } from "../runner/verdict/report.ts";

export interface OperationTable {
  operations: string[];
  rows: { id: string; statuses: Status[] }[];
}

/** The rules by the operations, less the rules that none of them has. */
export function operationTable({ operations, rules }: Report): OperationTable | undefined {
  if (!operations) return undefined;
  const statuses = new Map(rules.map((rule) => [nameOf(rule), rule.status]));
  const rows = [...new Set(rules.map(({ id }) => id))].map((id) => ({
    id,
    statuses: operations.map(({ name }) => statuses.get(nameOf({ id, operation: name })) ?? "not-applicable"),
  }));
  return {
    operations: operations.map(({ name }) => name),
    rows: rows.filter(({ statuses }) => statuses.some((status) => status !== "not-applicable")),
  };
}

/** Why rules were not tested. Each reason stands once, with the rule and the operations that it holds for. */
export function untestedRows({
  rules,
  operations = [],
}: Report): { id: string; about: string; level: string; reason: string }[] {
  const rows = new Map<string, { id: string; names: string[]; level: string; reason: string }>();
  for (const { id, operation, level, status, reason = "" } of rules) {
    if (status !== "untested") continue;
    const row = rows.get(`${id} ${level} ${reason}`) ?? { id, names: [], level, reason };
    rows.set(`${id} ${level} ${reason}`, row);
    if (operation) row.names.push(operation);
  }
  return [...rows.values()].map(({ names, ...row }) => ({
    ...row,
    about: names.join() === operations.map(({ name }) => name).join() ? row.id : `${row.id} (${names.join(", ")})`,
  }));
}
