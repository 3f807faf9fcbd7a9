// One full run, with the contract's real wait, against one of the correct servers: steady-case.js N
import { correctServers } from "../testing/correct-servers.ts";
import { correctServices } from "../testing/correct-services.ts";
import { findingsOf, having, runReplaced, runService } from "../testing/targets.ts";

const all = [...correctServers, ...correctServices];
const { name, replace, basePath, app, config, only } = all[Number(process.argv[2]) % all.length];
const report = await (app
  ? runService(app, config, { only })
  : runReplaced(replace, { override: undefined }, { basePath }));
console.log(`A server that ${name}:\n${findingsOf(report).join("\n")}`);
process.exitCode = having(report, "fail", "must").length;
