import { expect, test } from "vitest";
import { isSetUpStatement, statementName } from "./statement.ts";

test.for([
  ["select * from t1\n where a = 'it''s' and b=-1.5e+3;", "select * from t1 where a = ? and b= ?"],
  [String.raw`select E'a\'b', 'c\', $x$ d's $x$, $$e$$, x'ff'`, "select ?"],
  ['/* trace 7f */ update "Order 2" set paid = true -- why\n', 'update "Order 2" set paid = ?'],
  ["insert into t values ($1, $2), ($3, null)", "insert into t values (?)"],
  ['RELEASE SAVEPOINT "s14_x1"', "RELEASE SAVEPOINT ?"],
  ['notify "job_k3j2h1g0f9e8d7c6"', "notify ?"],
  ["set local app.tenant to acme; select 1", "set local app.tenant to ?; select ?"],
  ["select 'never closed", "select ?"],
])("%s is named %s", ([sql, name]) => {
  expect(statementName(sql)).toBe(name);
});

test("only statements that do no work are set-up", () => {
  const isSetUp = (sql) => isSetUpStatement(statementName(sql));
  expect(["SELECT 1", ";", "set timezone = 'UTC'; show all"].filter((sql) => !isSetUp(sql))).toEqual([]);
  expect(["select 1 from keys", "select pg_advisory_lock(1)", "set a = 1; delete from t"].filter(isSetUp)).toEqual([]);
});
