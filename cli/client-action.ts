import { type DrillOptions, drill, drillContract } from "../api/drill.ts";
import { version } from "../api/version.ts";
import { clearedFolder, conclude } from "./conclude.ts";
import type { ReportFlags } from "./options.ts";

export async function clientAction(command: string[], flags: ReportFlags & DrillOptions): Promise<void> {
  const folder = clearedFolder(flags);
  const contract = await drillContract(flags.provider);
  await conclude(flags, folder, { kind: "client", version, contract }, (onProgress) =>
    drill({ ...flags, command, onProgress }),
  );
}
