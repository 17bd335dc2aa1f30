// Slow clients that send one byte per second.

import { once } from "node:events";
import { connect } from "node:net";
import { ADMIN_KEY, type Server } from "./server.ts";

export const UPLOAD_HEAD = `POST /v1/Identify HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer ${ADMIN_KEY}\r\nContent-Length: 100000\r\n\r\n`;

export interface Trickle {
  isOpen(): boolean;
  /** How long it lasted, once the server has cut it off. */
  seconds: Promise<number>;
}

/** Resolves once `start` has been sent. */
export async function trickle(server: Server, start: string): Promise<Trickle> {
  const startTime = performance.now();
  const socket = connect(Number(new URL(server.url).port), "127.0.0.1");
  await once(socket, "connect");
  socket
    .on("error", () => socket.destroy())
    .resume()
    .write(start);
  const timer = setInterval(() => socket.write("x"), 1000);
  const seconds = new Promise<number>((resolve) =>
    socket.on("close", () => {
      clearInterval(timer);
      resolve((performance.now() - startTime) / 1000);
    }),
  );
  return { isOpen: () => !socket.closed, seconds };
}
