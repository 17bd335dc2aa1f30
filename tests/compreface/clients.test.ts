// Every method of @exadel/compreface-js-sdk, unchanged, and Double Take's three requests.
// test_node_clients.py runs this in a directory of photos, with a server's URL and admin key.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createReadStream, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { after, test } from "node:test";
import { CompreFace } from "@exadel/compreface-js-sdk";
import axios from "axios";
import FormData from "form-data";

interface StoredFace {
  image_id: string;
  subject: string;
}

interface Face {
  box: Record<"probability" | "x_min" | "y_min" | "x_max" | "y_max", number>;
  subjects: { subject: string; similarity: number }[];
  similarity: number;
  landmarks?: number[][];
  execution_time?: object;
}

interface Faces {
  result: [Face];
}

// The SDK's declarations give getSubjects another name than its code does.
type Recognition = ReturnType<CompreFace["initFaceRecognitionService"]>;
type ActualRecognition = Recognition & { getSubjects: Recognition["subjectFunctions"] };

// The SDK takes a string for a path only if it starts with a dot.
const getPhoto = (person: number, sample: number) => `./${person}-${sample}.png`;
const readBase64 = (path: string) => readFileSync(path, "base64");

const [serverUrl = "", adminKey] = process.argv.slice(2);
const sdk = new CompreFace("http://127.0.0.1", Number(new URL(serverUrl).port));
const photoServer = createServer((request, response) =>
  response.setHeader("Content-Type", "image/png").end(readFileSync(`.${request.url}`)),
).listen(0, "127.0.0.1");
await once(photoServer, "listening");
const getPhotoUrl = (path: string) =>
  `http://127.0.0.1:${(photoServer.address() as AddressInfo).port}${path.slice(1)}`;
after(() => photoServer.close());

/** Returns a key that is limited to a new gallery. */
async function createKey(role: "ROLE_ENROL" | "ROLE_ADMIN"): Promise<string> {
  const gallery = crypto.randomUUID();
  const options = { headers: { Authorization: `Bearer ${adminKey}` } };
  await axios.post(`${serverUrl}/v1/CreateGallery`, { gallery }, options);
  const request = { name: "test", role, galleries: [gallery] };
  return (await axios.post(`${serverUrl}/v1/CreateKey`, request, options)).data.key;
}

// A collection appends to its URL with each call, so every call takes a new one.
async function createRecognition() {
  const service = sdk.initFaceRecognitionService(await createKey("ROLE_ADMIN"));
  return {
    service,
    getFaces: () => service.getFaceCollection(),
    getSubjects: () => (service as ActualRecognition).getSubjects(),
  };
}

// Without `limit`, the SDK joins these with a second "?".
const MISJOINED = { det_prob_threshold: 0.8, face_plugins: "landmarks,age", status: true } as never;

function assertHasOptions(face: Face): void {
  assert.equal(face.landmarks?.length, 5);
  assert.ok(face.execution_time);
}

test("the SDK adds and recognises a path, base64, a URL and a Buffer", async () => {
  const { service, getFaces } = await createRecognition();
  const added = await getFaces().add<StoredFace>(getPhoto(1, 1), "Ada L?", MISJOINED);
  assert.equal(added.subject, "Ada L?");
  assert.deepEqual((await getFaces().list<{ faces: StoredFace[] }>()).faces, [added]);
  const path = getPhoto(1, 2);
  for (const image of [path, readBase64(path), getPhotoUrl(path), readFileSync(path) as never]) {
    const [face] = (await service.recognize<Faces>(image, MISJOINED)).result;
    assert.equal(face.subjects[0]?.subject, "Ada L?");
    assert.ok(face.subjects[0].similarity >= 0.9);
    assertHasOptions(face);
  }
  await assert.rejects(
    service.recognize("./blank.png", { limit: 0 }),
    (error: { response: { data: { code: number } } }) => error.response.data.code === 28,
  );
});

test("the SDK verifies and deletes faces", async () => {
  const { getFaces } = await createRecognition();
  const add = (person: number, sample: number) =>
    getFaces().add<StoredFace>(getPhoto(person, sample), `Person ${person}`);
  const [first, second] = [await add(1, 1), await add(1, 3)];
  const [same] = (await getFaces().verify<Faces>(getPhoto(1, 2), first.image_id, MISJOINED)).result;
  const [other] = (await getFaces().verify<Faces>(getPhoto(2, 2), first.image_id)).result;
  assert.ok(same.similarity >= 0.9 && other.similarity < 0.4);
  assertHasOptions(same);

  assert.deepEqual(await getFaces().delete(first.image_id), first);
  assert.deepEqual(await getFaces().delete_multiple_images([first.image_id, second.image_id]), [
    second,
  ]);
  for (const sample of [1, 2]) await add(2, sample);
  await add(1, 1);
  assert.deepEqual(await getFaces().delete_all_subject("Person 2"), { deleted: 2 });
  assert.deepEqual(await getFaces().delete_all(), { deleted: 1 });
});

test("the SDK manages subjects", async () => {
  const { getSubjects } = await createRecognition();
  for (const subject of ["Ada", "Grace H", "Mary"]) {
    assert.deepEqual(await getSubjects().add(subject), { subject });
  }
  assert.deepEqual(await getSubjects().rename("grace h", "Grace"), { updated: true });
  assert.deepEqual(await getSubjects().delete("mary"), { subject: "Mary" });
  await assert.rejects(getSubjects().delete(""));
  assert.deepEqual(await getSubjects().list(), { subjects: ["Ada", "Grace"] });
  assert.deepEqual(await getSubjects().deleteAll(), { deleted: 2 });
});

test("the SDK detects, and verifies two images", async () => {
  const key = await createKey("ROLE_ENROL");
  const detected = await sdk.initFaceDetectionService(key).detect<Faces>(getPhoto(1, 1), MISJOINED);
  assertHasOptions(detected.result[0]);
  for (const convert of [(path: string) => path, readBase64, getPhotoUrl]) {
    for (const person of [1, 2]) {
      const { result } = await sdk
        .initFaceVerificationService(key)
        .verify<{ result: [{ source_image_face: Face; face_matches: [Face] }] }>(
          convert(getPhoto(1, 1)),
          convert(getPhoto(person, 2)),
          MISJOINED,
        );
      assertHasOptions(result[0].source_image_face);
      const { similarity } = result[0].face_matches[0];
      assert.ok(person === 1 ? similarity >= 0.9 : similarity < 0.4);
    }
  }
});

test("Double Take trains, recognises and removes", async () => {
  const key = await createKey("ROLE_ENROL");
  const send = (method: string, path: string, params: object, file?: string) => {
    const form = file ? new FormData() : undefined;
    if (file) form?.append("file", createReadStream(file));
    return axios({
      method,
      url: `${serverUrl}/api/v1/recognition/${path}`,
      headers: { ...form?.getHeaders(), "x-api-key": key },
      params,
      data: form,
      validateStatus: () => true,
    });
  };
  const recognize = async (file: string) =>
    (await send("post", "recognize?face_plugins=undefined", { det_prob_threshold: 0.8 }, file))
      .data;

  assert.deepEqual((await recognize(getPhoto(1, 2))).result[0].subjects, []);
  assert.equal((await send("post", "faces", { subject: "Zoë L" }, getPhoto(1, 1))).status, 201);
  const [{ box, subjects }] = ((await recognize(getPhoto(1, 2))) as Faces).result;
  assert.equal(subjects[0]?.subject, "Zoë L");
  // Its default conditions for a match, and for "unknown".
  assert.ok(subjects[0].similarity >= 0.6);
  assert.ok((box.x_max - box.x_min) * (box.y_max - box.y_min) >= 10_000);
  assert.ok((await recognize(getPhoto(2, 2))).result[0].subjects[0].similarity < 0.4);
  assert.equal((await recognize("blank.png")).code, 28);
  for (const deleted of [1, 0]) {
    assert.deepEqual((await send("delete", "faces", { subject: "zoë l" })).data, { deleted });
  }
});
