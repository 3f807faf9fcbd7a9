import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { faker } from "@faker-js/faker/locale/en";
import { readContract, type Spec } from "../spec/read-contract.ts";

const SUFFIX = ".openapi.yaml";

function contracts(): Record<string, Spec> {
  const files = readdirSync("spec").filter((file) => file.endsWith(SUFFIX));
  return Object.fromEntries(files.map((file) => [basename(file, SUFFIX), readContract(`spec/${file}`)]));
}

function texts(): string[] {
  faker.seed(1);
  return Array.from({ length: 100 }, () => `Test: your ${faker.commerce.productName()} has shipped`);
}

/** What `built` in base/on-demand.ts reads. */
export const builtData = (): Record<string, unknown> => ({ contracts: contracts(), texts: texts() });
