import { type SdkOptions, sdk, sdkContract } from "../api/sdk.ts";
import { version } from "../api/version.ts";
import { clearedFolder, conclude } from "./conclude.ts";
import type { ReportFlags } from "./options.ts";

export async function sdkAction(command: string[], flags: ReportFlags & Omit<SdkOptions, "command">): Promise<void> {
  await conclude(flags, clearedFolder(flags), { kind: "sdk", version, contract: sdkContract(flags) }, (onProgress) =>
    sdk({ ...flags, command, onProgress }),
  );
}
