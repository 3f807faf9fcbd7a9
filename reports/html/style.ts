const PAGE = `
:root { color-scheme: light dark; --page: #fff; --panel: #f4f5f7; --ink: #1b1f24; --soft: #59616c; --line: #cdd2d9;
  --pass: #17693a; --fail: #b91c28; --untested: #7d5400; --call: #2b62c4; --fail-wash: #fdecec; --fault-wash: #fff3d6; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #12151a; --panel: #1c2128; --ink: #e6eaf0; --soft: #9fa9b6; --line: #3d4653;
    --pass: #5ccf85; --fail: #ff8389; --untested: #e6b84f; --call: #79aaff; --fail-wash: #3a1a1e; --fault-wash: #332a12; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 1rem 1rem 4rem; max-width: 78rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.7rem; line-height: 1.2; } h2 { margin: 1.8rem 0 .4rem; font-size: 1.15rem; }
h3 { margin: 1rem 0 .3rem; font-size: 1rem; } p, dl, ul { margin: .4rem 0; } ul { padding-left: 1.1rem; } a { color: inherit; }
code, pre { font-family: ui-monospace, Menlo, Consolas, monospace; font-size: .87em; }
pre { margin: .4rem 0; padding: .6rem; background: var(--panel); border-radius: 6px; white-space: pre-wrap; }
.flag { white-space: nowrap; } :focus-visible { outline: 2px solid var(--call); outline-offset: 2px; }
summary { cursor: pointer; padding: .25rem 0; } dt, time, .soft, .self { color: var(--soft); }
dl { display: grid; grid-template-columns: 7rem 1fr; gap: .2rem .75rem; } dd { margin: 0; min-width: 0; }
.unseen, .diagram i { position: absolute; width: 1px; height: 1px; margin: 0; overflow: hidden; clip-path: inset(50%); }
.pass { --tone: var(--pass); } .fail { --tone: var(--fail); } .untested, .partial { --tone: var(--untested); } .not-applicable { --tone: var(--soft); }
header { margin-bottom: .8rem; padding-left: .9rem; border-left: 6px solid var(--tone); } header p { margin: .15rem 0; }
h1 span, .status, .figures .fail { color: var(--tone); } .figures b { font-size: 1.25rem; } .status { font-weight: 700; }
.first aside { font-size: 14px; } .first aside h2 { margin-top: 1rem; font-size: 1rem; }
.rule { border-top: 1px solid var(--line); } .rule > div { padding: 0 0 1rem 1rem; } .rule > summary > code { font-weight: 700; }
.rule > summary { padding: .4rem 0 .4rem 1rem; text-indent: -1rem; } .self { padding: .25rem .4rem; }
.sentence { margin: 0; font-size: 1.15rem; line-height: 1.3; } .sentence + p { margin: .15rem 0; font-size: 14px; }
.failure + .failure { margin-top: 1.5rem; }
.finding { grid-template-columns: 5rem 1fr; padding: .5rem .75rem; background: var(--panel); border-left: 3px solid var(--fail); font-size: 14px; }
.command { display: flex; gap: .5rem; align-items: flex-start; } .command pre { flex: 1; min-width: 0; } dd pre, dd button { margin-top: 0; }
button { margin-top: .4rem; padding: .25rem .7rem; font: inherit; color: inherit; background: var(--panel); border: 1px solid var(--line); border-radius: 6px; cursor: pointer; }
.events { font-size: 14px; } details.events > :not(summary) { margin: 0 0 0 1rem; } .events > p:not(.soft) { padding: .25rem 0 .25rem 1rem; }
.events b { color: var(--fail); } .blamed { margin: .5rem 0; padding-left: .6rem; border-left: 3px solid var(--fail); }
.scroll { overflow-x: auto; } table { border-collapse: collapse; font-size: 14px; overflow-wrap: normal; }
th, td { padding: .25rem 1rem .25rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line); }
td { white-space: nowrap; } th[scope=col] { color: var(--soft); }
th[scope=row] { min-width: 9rem; max-width: 36rem; font-weight: 400; overflow-wrap: anywhere; }
`;

/** A lane is `100% / --gaps` from the next. An arrow starts `--from` lanes in, and is `--span` lanes long. */
const DIAGRAM = `
.diagram { --time: 5rem; margin: .6rem 0; font-size: 13px; line-height: 1.3; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
.diagram ol { margin: 0; padding: 0; list-style: none; }
.lanes { display: flex; margin-left: var(--time); padding-bottom: .15rem; border-bottom: 2px solid var(--soft); text-align: center; align-items: end; }
.lanes b { flex: 2; } .lanes b:first-child { flex: 1; text-align: left; } .lanes b:last-child { flex: 1; text-align: right; }
.diagram > ol { position: relative; padding-bottom: .4rem; }
.diagram > ol::before { content: ""; position: absolute; inset: 0 0 0 var(--time);
  background: linear-gradient(to right, var(--line) 2px, transparent 2px) 0 0 / calc((100% - 2px) / var(--gaps)) 100%; }
.diagram li { position: relative; padding-top: .2rem; } .diagram li:not(.fold) { display: grid; grid-template-columns: var(--time) minmax(0, 1fr); }
.diagram time { align-self: end; padding-right: .5rem; text-align: right; font-size: 12px; }
.diagram p { --lane: calc(100% / var(--gaps)); position: relative; margin: 0; }
.diagram p[style] { padding: 0 .5rem 8px calc(var(--from) * var(--lane) + .7rem); } .diagram p span { background: var(--page); }
.diagram p[style]::before, .diagram p[style]::after { content: ""; position: absolute; }
.diagram p[style]::before { left: calc(var(--from) * var(--lane) + 2px); width: calc(var(--span) * var(--lane) - 6px); bottom: 4px; border-top: var(--stroke) var(--mark); }
.diagram p[style]::after { left: calc((var(--from) + var(--span)) * var(--lane) - 11px); bottom: 0; width: 10px; height: 10px; background: var(--mark); clip-path: polygon(0 0, 100% 50%, 0 100%); }
.diagram .back p[style]::after { left: calc(var(--from) * var(--lane) + 1px); scale: -1 1; }
.request { --stroke: 2px solid; --mark: var(--call); } .reply { --stroke: 2px dashed; --mark: var(--soft); }
.send { --stroke: 4px double; --mark: var(--ink); } .diagram .send p[style]::before { bottom: 3px; }
.note p { padding: .1rem .5rem; background: var(--wash, var(--panel)); border: 1px solid var(--mark, var(--line)); border-radius: 4px; text-align: center; }
.fault { --mark: var(--untested); --wash: var(--fault-wash); } .wrong { --mark: var(--fail); --wash: var(--fail-wash); }
.fault, .wrong { color: var(--mark); font-weight: 700; } .diagram :is(.fault, .wrong) p span { background: var(--wash); } .diagram time { font-weight: 400; }
.fold summary { width: fit-content; margin-left: calc(var(--time) + .7rem); padding: .15rem .3rem .15rem 0; color: var(--soft); background: var(--page); }
figcaption { padding-left: var(--time); color: var(--soft); font-size: 12px; } figcaption span { margin-right: .6rem; white-space: nowrap; }
figcaption :is(.request, .reply, .send)::before { content: ""; display: inline-block; width: 1.4rem; margin-right: .3rem; vertical-align: middle; border-top: var(--stroke) var(--mark); }
`;

const MEDIA = `
@media screen and (min-width: 64rem) {
  .first { display: grid; grid-template-columns: minmax(0, 1fr) 21rem; gap: 2rem; }
  .first aside { border-top: 1px solid var(--line); } .first aside h2:first-child { margin-top: .45rem; }
}
@media screen and (max-width: 44rem) {
  body { padding-inline: .6rem; } dl, .finding { grid-template-columns: 1fr; } .rule > div, figcaption { padding-left: 0; }
  .diagram { --time: 3.2rem; font-size: 12px; } .lanes, .diagram time { font-size: 10px; } .lanes b { font-weight: 400; } .command { display: block; } button { margin-top: 0; }
}
@media (scripting: none) { button { display: none; } details:target::details-content { content-visibility: visible; } }
@media print {
  body { max-width: none; font-size: 12px; } button, .self, .broken, details.events:not([open]) { display: none; }
  .diagram, .finding, .blamed, tr { break-inside: avoid; } h2, h3, summary { break-after: avoid; } .scroll { overflow: visible; } td { white-space: normal; }
  :is(.rule.fail, .more)::details-content { content-visibility: visible; }
}
`;

export const STYLE = PAGE + DIAGRAM + MEDIA;
