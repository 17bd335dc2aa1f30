// The console's one way to enrol a face.

import { call } from "./api";
import type { Responses } from "./messages";

export interface Enrolment {
  gallery: string;
  subject: string;
  /** The user chose a stored person, who must not be created again if they were deleted since. */
  exists: boolean;
  input: object;
  /** The file's name or path. */
  source: string;
}

/** Never creates a gallery, nor a person whose name differs from another's only in case. */
export function enrolFace({ exists, ...request }: Enrolment): Promise<Responses["Enroll"]> {
  return call("Enroll", {
    ...request,
    requireGallery: true,
    ignoreCase: !exists,
    mode: exists ? "ENROLL_MODE_EXISTING_SUBJECT" : "ENROLL_MODE_UNSPECIFIED",
  });
}
