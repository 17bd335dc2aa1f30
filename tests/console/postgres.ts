// A PostgreSQL cluster on a Unix socket, for a test with replicas.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export async function startPostgres(): Promise<{ url: string; stop(): Promise<void> }> {
  const [binDirectory] = globSync("/usr/lib/postgresql/*/bin");
  if (!binDirectory) throw new Error("the package postgresql is not installed");
  const directory = mkdtempSync(join(tmpdir(), "facespace-postgres-"));
  // PostgreSQL's programs refuse to run as root.
  const isRoot = process.geteuid?.() === 0;
  if (isRoot) execFileSync("chown", ["postgres", directory]);
  const userFlags = isRoot ? ["--reuid=postgres", "--regid=postgres", "--clear-groups"] : [];
  const makeArguments = (program: string, ...flags: string[]) => [
    "--pdeathsig=QUIT",
    ...userFlags,
    join(binDirectory, program),
    `-D${join(directory, "cluster")}`,
    ...flags,
  ];
  const initFlags = "--no-sync --auth=trust --username=postgres --locale=C --encoding=UTF8";
  execFileSync("setpriv", makeArguments("initdb", ...initFlags.split(" ")), { cwd: "/" });
  const child = spawn(
    "setpriv",
    makeArguments("postgres", "-k", directory, "-h", "", "--fsync=off"),
    { cwd: "/", stdio: ["ignore", "ignore", "pipe"] },
  );
  const stop = async () => {
    if (child.kill("SIGQUIT")) await once(child, "exit");
    rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  };
  for await (const line of createInterface(child.stderr)) {
    if (line.includes("ready to accept connections")) {
      return { url: `postgresql://postgres@/postgres?host=${directory}`, stop };
    }
  }
  throw new Error("PostgreSQL did not start");
}
