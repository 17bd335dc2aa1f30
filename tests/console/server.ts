// A real facespace-server on ephemeral ports, and rendered faces to send to it.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Responses } from "../../server/console/src/lib/messages.ts";

export const ADMIN_KEY = "the-admin-key-of-the-console-tests";
export const scratch = mkdtempSync(join(tmpdir(), "facespace-console-"));
const FRAMES_PER_EVENT = 5;
const running = new Set<ChildProcess>();

process.on("exit", () => {
  for (const server of running) server.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});

export function run(program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd: scratch, encoding: "utf8", stdio: "pipe" });
}

run("facespace-model", "render", "people", "--people", "12", "--images", "6");

export function facePath(person: number, take: number): string {
  return join(scratch, "people", `person-${`${person}`.padStart(2, "0")}`, `${take}.png`);
}

export function faceInput(person: number, take: number): { image: string } {
  return { image: readFileSync(facePath(person, take), "base64") };
}

/** Returns the model's file. */
export function train(method: string, ...flags: string[]): string {
  run(
    "facespace-model",
    "train",
    "people",
    "--out",
    `${method}.model`,
    "--method",
    method,
    ...flags,
  );
  return join(scratch, `${method}.model`);
}

export class Server {
  readonly url: string;
  readonly grpcAddress: string;
  readonly child: ChildProcess;

  private constructor(url: string, grpcAddress: string, child: ChildProcess) {
    this.url = url;
    this.grpcAddress = grpcAddress;
    this.child = child;
  }

  static async start(...flags: string[]): Promise<Server> {
    const addressFlags = [
      "--data",
      mkdtempSync(join(scratch, "data-")),
      "--listen",
      "127.0.0.1:0",
      "--http-listen",
      "127.0.0.1:0",
    ];
    const inherited = Object.entries(process.env).filter(([name]) =>
      /^(PATH|\w+SAN_OPTIONS)$/.test(name),
    );
    const child = spawn("facespace-server", [...addressFlags, "--log-level", "error", ...flags], {
      env: { ...Object.fromEntries(inherited), FACESPACE_ADMIN_KEY: ADMIN_KEY },
      stdio: ["ignore", "pipe", "inherit"],
    });
    running.add(child);
    let grpcAddress = "";
    for await (const line of createInterface(child.stdout)) {
      grpcAddress ||= /^ +gRPC +(\S+)/.exec(line)?.[1] ?? "";
      const [, url] = /^ +console +(\S+)/.exec(line) ?? [];
      if (url) return new Server(url, grpcAddress, child);
    }
    throw new Error("the server did not start");
  }

  /** Returns the exit code. */
  async stop(): Promise<number> {
    if (running.delete(this.child) && this.child.kill()) await once(this.child, "exit");
    return this.child.exitCode ?? -1;
  }

  post(path: string, body: BodyInit, headers: Record<string, string> = {}): Promise<Response> {
    return fetch(this.url + path, {
      method: "POST",
      body,
      headers: { Authorization: `Bearer ${ADMIN_KEY}`, ...headers },
    });
  }

  async call<Method extends keyof Responses>(
    method: Method,
    request: object = {},
  ): Promise<Responses[Method]> {
    const response = await this.post(`/v1/${method}`, JSON.stringify(request));
    if (!response.ok) throw new Error(`${method}: ${await response.text()}`);
    return response.json();
  }

  async metrics(): Promise<string> {
    const headers = { Authorization: `Bearer ${ADMIN_KEY}` };
    return (await fetch(`${this.url}/metrics`, { headers })).text();
  }

  async enrol(gallery: string, subject: string, person: number, takes: number[]): Promise<void> {
    for (const take of takes)
      await this.call("Enroll", { gallery, subject, input: faceInput(person, take) });
  }

  /** Enrols three faces each of "Other 4" to "Other 12". */
  async enrolOthers(gallery: string): Promise<void> {
    for (let person = 4; person <= 12; person++)
      await this.enrol(gallery, `Other ${person}`, person, [1, 2, 3]);
  }

  /** Sends frames of the image at `path` to Track. The result closes the stream, and waits. */
  connectCamera(gallery: string, camera: string, path: string): () => Promise<void> {
    const flags = ["--server", this.grpcAddress, "--gallery", gallery];
    const child = spawn("facespace", [...flags, "track", "--camera", camera, "-"], {
      env: { ...process.env, FACESPACE_API_KEY: ADMIN_KEY },
      stdio: ["pipe", "ignore", "inherit"],
    });
    running.add(child);
    const exit = once(child, "exit");
    for (let frame = 0; frame < FRAMES_PER_EVENT; frame++) child.stdin.write(readFileSync(path));
    return async () => {
      child.stdin.end();
      const [code] = await exit;
      if (code !== 0) throw new Error(`facespace track exited with ${code}`);
    };
  }

  /** Stores one event. */
  passCamera(gallery: string, camera: string, path: string): Promise<void> {
    return this.connectCamera(gallery, camera, path)();
  }

  async subjects(gallery: string): Promise<string[]> {
    return (await this.call("ListSubjects", { gallery })).subjects.map(({ subject }) => subject);
  }

  /** Enrols "Person 1" and so on in the gallery "crowd", each with made-up weights. */
  async enrolCrowd(people: number): Promise<void> {
    const { modelId, dimensions } = (await this.call("GetStatus")).model;
    const item = (number: number) => {
      const values = Array.from({ length: dimensions }, (_, i) =>
        Math.round(99 * Math.sin(number * (i + 1.1) ** 2)),
      );
      return {
        gallery: "crowd",
        subject: `Person ${number}`,
        input: { weights: { modelId, values } },
      };
    };
    for (let done = 0; done < people; done += 5000) {
      const items = Array.from({ length: Math.min(5000, people - done) }, (_, i) =>
        item(done + i + 1),
      );
      const response = await this.post(
        "/v1/EnrollStream",
        JSON.stringify({ items, allOrNothing: true }),
      );
      const text = await response.text();
      if (!response.ok) throw new Error(text);
    }
  }
}
