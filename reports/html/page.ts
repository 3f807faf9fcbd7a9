import { hash } from "node:crypto";
import type { RuleResult } from "../../runner/verdict/report.ts";
import { familyOf } from "../../spec/rules/rule.ts";
import { failuresOf } from "../failures.ts";
import type { GatedReport } from "../gate.ts";
import { counted, facts } from "../wording.ts";
import { gaps } from "./gaps.ts";
import { header } from "./header.ts";
import { html, Markup } from "./markup.ts";
import { bullets, prose, ruleLink, terms } from "./parts.ts";
import { rule, standingOf } from "./rule.ts";
import { SCRIPT } from "./script.ts";
import { stepsByFaults } from "./steps.ts";
import { STYLE } from "./style.ts";
import { rulesByOperations } from "./tables.ts";

const POLICY = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash("sha256", SCRIPT, "base64")}'`;

const SHOWN_FAILURES = 3;

const COMMANDS = html`<h2 id="commands">How to run the commands</h2><p>Each curl command sends the same bytes as its request did, from a POSIX shell.
First export each variable that it names, with the credential that the run had. A variable for a signature takes a new signature of that body.
Run a scenario's commands in order, against a target at the same address that has not seen their keys, and that has any resource that they name.
A command makes a real send.</p>`;

/** The first failure, and beside it the other failures by name and what the run left open. */
function firstScreen(report: GatedReport, [first, ...others]: RuleResult[]): Markup {
  if (!first) return gaps(report, false);
  const links = others.map((one) => html`${ruleLink(one)} (${one.level}, ${standingOf(report, one)})`);
  return html`<div class="first"><section><h2 class="unseen">The first failure</h2>${rule(report, first)}</section>
<aside>${gaps(report, true)}${links.length > 0 && html`<h2>Also failed</h2>${bullets(links, SHOWN_FAILURES)}`}</aside></div>`;
}

/** The rules that did not fail: by family, or by operation, where each list is folded since the table leads into it. */
function otherRules(report: GatedReport): Markup[] {
  const rules = report.rules.filter(({ status }) => status !== "fail");
  const groupOf = ({ id, operation }: RuleResult): string => operation ?? familyOf(id);
  return [...new Set(rules.map(groupOf))].map((name) => {
    const own = rules.filter((one) => groupOf(one) === name).map((one) => rule(report, one));
    return report.operations
      ? html`<section><h2>${name}</h2><details><summary>${counted(own.length, "rule")} that did not fail</summary>${own}</details></section>`
      : html`<section><h2>${name}</h2>${own}</section>`;
  });
}

/** One file that needs no network. Whatever it shows from a target is escaped, and its policy runs no other script. */
export function page(report: GatedReport): string {
  const { kind, verdict, notes, gate } = report;
  const failures = failuresOf(report);
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>onceproof: ${gate.exitCode === 1 ? "fail" : verdict}</title><style>${new Markup(STYLE)}</style></head>
<body>${header(report)}<main>${firstScreen(report, failures)}${rulesByOperations(report)}${stepsByFaults(report)}
${failures.length > 1 && html`<section><h2>The other failures</h2>${failures.slice(1).map((one) => rule(report, one))}</section>`}
<h2>The run</h2>${terms(facts(report).map(([name, text]) => [name, html`${text}`]))}${otherRules(report)}
${notes.length > 0 && html`<h2>Notes</h2>${bullets(notes.map((note) => prose(note)))}`}${kind === "server" && COMMANDS}</main>
<script>${new Markup(SCRIPT)}</script></body></html>
`.source;
}
