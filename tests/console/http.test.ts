// The HTTP listener, as curl and other clients meet it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ADMIN_KEY, faceInput, facePath, run, Server, train } from "./server.ts";
import { trickle, UPLOAD_HEAD } from "./trickle.ts";

const model = ["--model", train("fisherfaces")];
let server: Server;
before(async () => {
  server = await Server.start(...model);
});
after(() => server.stop());

function curl(path: string, ...words: string[]) {
  return JSON.parse(
    run("curl", "-sS", "-H", `Authorization: Bearer ${ADMIN_KEY}`, server.url + path, ...words),
  );
}

async function assertRefused(
  answer: Promise<Response>,
  status: number,
  reason: string,
  words = /./,
): Promise<Headers> {
  const response = await answer;
  const { error } = await response.json();
  assert.deepEqual([response.status, error.reason], [status, reason], error.message);
  assert.match(error.message, words);
  return response.headers;
}

test("a form, a plain upload and JSON give the same answer", () => {
  const name = 'Zoë "Z" <b>&=+';
  curl(
    "/v1/Enroll",
    "-F",
    `image=@${facePath(1, 1)}`,
    "--form-string",
    `subject=${name}`,
    "-F",
    "metadata.a.b=c",
    "-F",
    "metadata.none=",
  );
  curl("/v1/Enroll?subject=Bo%20b&mode=new-subject", "--data-binary", `@${facePath(2, 1)}`);
  const file = `@${facePath(1, 2)}`;
  const json = curl(
    "/v1/Identify",
    "-d",
    JSON.stringify({ input: faceInput(1, 2), topK: 2, thresholds: { falseMatchRate: 0.2 } }),
  );
  const [first, second] = json.faces[0].candidates;
  assert.deepEqual(
    [first.subject, first.metadata, second.subject],
    [name, { "a.b": "c", none: "" }, "Bo b"],
  );
  assert.deepEqual(
    curl("/v1/Identify", "-F", `image=${file}`, "-F", "top_k=2", "-F", "falseMatchRate=0.2"),
    json,
  );
  const query = "/v1/Identify?topK=2&thresholds.false_match_rate=0.2&face=largest";
  assert.deepEqual(curl(query, "--data-binary", file, "-H", "Transfer-Encoding: chunked"), json);
  assert.equal(
    curl("/v1/Compare", "-F", `first=${file}`, "-F", `second=${file}`).verdict,
    "VERDICT_MATCH",
  );
  assert.equal(curl("/v1/ActivateModel", "--data-binary", `@${model[1]}`).modelId, json.modelId);
});

test("a body may be marked as not encoded", async () => {
  const response = await server.post("/v1/GetStatus", "{}", { "Content-Encoding": "identity" });
  assert.equal(response.status, 200);
});

test("errors have fitting statuses and name their cause", async () => {
  const post = server.post.bind(server);
  const enrolment = JSON.stringify({
    subject: "Twice",
    input: faceInput(3, 1),
    mode: "ENROLL_MODE_NEW_SUBJECT",
  });
  await post("/v1/Enroll", enrolment);
  await assertRefused(post("/v1/Enroll", enrolment), 409, "SUBJECT_EXISTS");
  await assertRefused(post("/v1/GetSubject", '{"subject":"Nobody"}'), 404, "SUBJECT_NOT_FOUND");
  await assertRefused(post("/v1/Identify", "plain text"), 415, "IMAGE_FORMAT_UNSUPPORTED");
  await assertRefused(post("/v1/Identify", ""), 400, "IMAGE_EMPTY");
  await assertRefused(post("/v1/Identify", '{"topk":1}'), 400, "INVALID_REQUEST", /topk/);
  await assertRefused(
    post("/v1/Identify", `{"input":${"[".repeat(100_000)}`),
    400,
    "INVALID_REQUEST",
  );
  await assertRefused(
    post("/v1/Identify?topK=many", ""),
    400,
    "INVALID_REQUEST",
    /topK is not a valid int32/,
  );
  await assertRefused(post("/v1/Identify?image=a", "b"), 400, "INVALID_REQUEST", /twice/);
  await assertRefused(post("/v1/GetSubject?subject=%FF", ""), 400, "INVALID_REQUEST", /UTF-8/);
  await assertRefused(
    post("/v1/Identify", "x", { "Content-Encoding": "gzip" }),
    400,
    "INVALID_REQUEST",
    /compressed/,
  );
  const cutShort = '--b\r\nContent-Disposition: form-data; name="image"\r\n\r\nhalf a picture';
  await assertRefused(
    post("/v1/Identify", cutShort, { "Content-Type": "multipart/form-data; boundary=b" }),
    400,
    "INVALID_REQUEST",
    /cut short/,
  );
  await assertRefused(post("/v1/Identify", Buffer.alloc(33 << 20, 1)), 413, "IMAGE_TOO_LARGE");
  await assertRefused(
    post("/v1/ListSubjects", "", { "X-Timeout-Ms": "0" }),
    504,
    "DEADLINE_PASSED",
  );
  await assertRefused(post("/v1/Backup", ""), 501, "INVALID_REQUEST", /gRPC/);
  await assertRefused(post("/v1/Guess", ""), 404, "INVALID_REQUEST");
  await assertRefused(fetch(`${server.url}/v1/GetStatus`), 405, "INVALID_REQUEST", /POST/);
  // The body never comes, so only a refusal that does not wait for it can answer.
  assert.equal(
    curl("/v1/Identify", "-H", "Content-Length: 9999999999", "-d", "x").error.reason,
    "LIMIT_EXCEEDED",
  );
});

test("forms that are mangled at random get an answer or a clear refusal", async () => {
  let seed = 6;
  const below = (limit: number) => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % limit;
  };
  const words =
    "image input box x weights values face topK filter thresholds items pixels data 1 nan -1 é".split(
      " ",
    );
  const path = () =>
    Array.from({ length: 1 + below(3) }, () => words[below(words.length)]).join(".");
  const part = () => `--b\r\nContent-Disposition: form-data; name="${path()}"\r\n\r\n${path()}\r\n`;
  for (let round = 0; round < 500; round++) {
    const form = Buffer.from(`${part()}${part()}--b--\r\n`);
    for (let flips = below(3); flips > 0; flips--) form[below(form.length)] = below(256);
    const method = ["Identify", "IdentifyStream", "Compare"][below(3)];
    const response = await server.post(`/v1/${method}`, form, {
      "Content-Type": "multipart/form-data; boundary=b",
    });
    const { error } = await response.json();
    assert.ok(response.ok || (response.status < 500 && error.message), form.toString());
  }
});

test("every call needs a key, which counts only in its header", async () => {
  const { paths } = await (await fetch(`${server.url}/openapi.json`)).json();
  assert.ok(Object.keys(paths).length > 30);
  for (const path of Object.keys(paths)) {
    await assertRefused(
      fetch(`${server.url}${path}?key=${ADMIN_KEY}`, { method: "POST" }),
      401,
      "KEY_MISSING",
    );
  }
  await assertRefused(fetch(`${server.url}/metrics`), 401, "KEY_MISSING");
  await assertRefused(
    server.post("/v1/Identify", Buffer.alloc(8 << 20), { Authorization: "Bearer wrong" }),
    401,
    "KEY_INVALID",
  );
  for (const path of ["/", "/healthz", "/readyz"])
    assert.equal((await fetch(server.url + path)).status, 200);

  const { key } = await server.call("CreateKey", {
    name: "door",
    role: "ROLE_RECOGNISE",
    callsPerSecond: 0.001,
  });
  const headers = { Authorization: `Bearer ${key}` };
  await assertRefused(server.post("/v1/ListSubjects", "", headers), 403, "ROLE_TOO_LOW");
  assert.match(
    await (await fetch(`${server.url}/metrics`, { headers })).text(),
    /^facespace_calls_total/m,
  );
  const limited = await assertRefused(
    server.post("/v1/GetStatus", "", headers),
    429,
    "RATE_LIMITED",
  );
  assert.equal(limited.get("Retry-After"), "1");
});

test("other origins are given nothing, and the page may load nothing from them", async () => {
  const headers = { Origin: "http://127.0.0.1:1", "Access-Control-Request-Method": "POST" };
  const preflight = await fetch(`${server.url}/v1/GetStatus`, { method: "OPTIONS", headers });
  assert.equal(preflight.status, 405);
  for (const response of [
    preflight,
    await server.post("/v1/GetStatus", "", headers),
    await fetch(server.url),
  ]) {
    assert.doesNotMatch([...response.headers.keys()].join(), /access-control/);
    const policy = response.headers.get("Content-Security-Policy") ?? "";
    assert.match(policy, /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
    assert.doesNotMatch(policy, /unsafe|\*/);
  }
});

test("the OpenAPI file has the protos' comments, and every type that it refers to", async () => {
  const text = await (await fetch(`${server.url}/openapi.json`)).text();
  const { paths, components } = JSON.parse(text);
  for (const [, kind = "", name = ""] of text.matchAll(/"#\/components\/(\w+)\/([\w.]+)"/g)) {
    assert.ok(components[kind][name], name);
  }
  const { description, requestBody } = paths["/v1/Identify"].post;
  assert.match(description, /Role: recognise/);
  assert.equal(requestBody.content["multipart/form-data"].schema.properties.image.format, "binary");
  assert.equal(components.schemas.IdentifyRequest.properties.topK.type, "integer");
});

test("200 trickling uploads hold up no other call, and each is cut off", async (t) => {
  const seconds = 5;
  const slow = await Server.start(...model, "--http-timeout", `${seconds}`, "--threads", "1");
  t.after(() => slow.stop());
  const starts = [...Array(200).fill(UPLOAD_HEAD), "", "GET / HTTP/1.1\r\nX-Endless: "];
  const peers = await Promise.all(starts.map((start) => trickle(slow, start)));
  await slow.call("Identify", { input: faceInput(1, 1) });
  assert.ok(peers.every(({ isOpen }) => isOpen()));
  const lasted = await Promise.all(peers.map((peer) => peer.seconds));
  assert.ok(Math.min(...lasted) >= seconds && Math.max(...lasted) < 10 * seconds);
  assert.match(await slow.metrics(), /method="Identify",result="DEADLINE_PASSED"} 200/);
});

test("an upload that is abandoned is let go of before its deadline", async () => {
  // Paused, so that it finds the data and the hang-up together.
  server.child.kill("SIGSTOP");
  const socket = connect(Number(new URL(server.url).port), "127.0.0.1");
  await once(socket.resume().end(`${UPLOAD_HEAD}half`), "finish");
  server.child.kill("SIGCONT");
  const dropped = /method="Identify",result="DEADLINE_PASSED"} 1/;
  for (let i = 0; i < 100 && !dropped.test(await server.metrics()); i++) await sleep(100);
  assert.match(await server.metrics(), dropped);
});

test("a stop under load answers or refuses each call, and exits cleanly", async () => {
  const busy = await Server.start(...model);
  const body = readFileSync(facePath(1, 1));
  const calls = Array.from({ length: 100 }, (_, i) =>
    busy.post(`/v1/Enroll?subject=${i}`, body).then(
      ({ status }) => status,
      () => "closed",
    ),
  );
  assert.equal(await Promise.race(calls), 200);
  assert.equal(await busy.stop(), 0);
  for (const outcome of await Promise.all(calls)) assert.match(`${outcome}`, /^(200|503|closed)$/);
});

test("mutual TLS admits only the authority's clients, and follows its files", async (t) => {
  const issue = (name: string) =>
    run(
      "openssl",
      ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1".split(
        " ",
      ),
      "-subj",
      `/CN=${name}`,
      "-out",
      `${name}.pem`,
      "-keyout",
      `${name}.key`,
    );
  for (const name of ["server", "caller", "stranger"]) issue(name);
  run("cp", "caller.pem", "trusted.pem");
  const files = ["server.pem", "server.key", "trusted.pem"].map((name) =>
    run("realpath", name).trim(),
  );
  const secure = await Server.start(
    ...model,
    ...["--tls-cert", "--tls-key", "--tls-client-ca"].flatMap((flag, i) => [flag, files[i] ?? ""]),
  );
  t.after(() => secure.stop());
  const get = (...words: string[]) =>
    run("curl", "-sS", "--cacert", "server.pem", `${secure.url}/healthz`, ...words);
  const as = (name: string) => ["--cert", `${name}.pem`, "--key", `${name}.key`];
  assert.equal(get(...as("caller")), "ok\n");
  assert.equal(get(...as("caller"), "--tls-max", "1.2"), "ok\n");
  assert.throws(() => get());
  assert.throws(() => get("--tls-max", "1.2"));
  assert.throws(() => get(...as("stranger")));
  assert.throws(() => run("curl", "-fsS", `${secure.url.replace("https", "http")}/healthz`));

  issue("server");
  run("cp", "stranger.pem", "trusted.pem");
  await sleep(1100);
  assert.equal(get(...as("stranger")), "ok\n");
  assert.throws(() => get(...as("caller")));
});

test("the server refuses an address that is taken, or unprotected", () => {
  const start = (address: string) => () =>
    run(
      "timeout",
      "20",
      "facespace-server",
      "--data",
      "unused",
      "--listen",
      "127.0.0.1:0",
      "--http-listen",
      address,
    );
  assert.throws(start(new URL(server.url).host), /already in use.*--http-listen/);
  assert.throws(start("0.0.0.0:0"), /--http-listen 0.0.0.0:0 would send faces and keys/);
});
