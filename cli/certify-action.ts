import { SELF_ATTESTED } from "../api/bundle.ts";
import { type CertifyOptions, certify } from "../api/certify.ts";
import { show } from "./conclude.ts";
import { say } from "./print.ts";
import { withProgress } from "./progress.ts";

export async function certifyAction(options: CertifyOptions & { verbose?: boolean }): Promise<void> {
  const report = await withProgress((onProgress) => certify({ ...options, onProgress }));
  show(report, options.verbose);
  if (report.verdict === "pass") {
    return say(`The ${options.sign ? "signed" : "unsigned"} bundle is in ${options.out}\n${SELF_ATTESTED}`);
  }
  say(`No bundle was issued, since a must rule ${report.verdict === "fail" ? "failed" : "is untested"}. See above.`);
}
